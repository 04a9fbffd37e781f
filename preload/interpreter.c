/* Finds the interpreter and the calling thread's state in it, and names each frame while the process is
 * still there to be asked. */
#include "preload/interpreter.h"

#include "common/base/error.h"
#include "preload/connection.h"
#include "preload/libc.h"
#include "preload/own_memory.h"
#include "preload/runtimes/detect.h"
#include "preload/shim.h"

#include <dlfcn.h>
#include <pthread.h>

#pragma weak dlsym

extern IF_PRESENT const char Py_GetVersion[], ruby_api_version[];

enum { MOST_THREAD_VARIABLES_BYTES = 1024 };

static struct {
    struct interpreter interpreter;
    uint64_t code, code_start, code_bytes; /* an address in its code, and the segment that holds that */
    void *(*ask_for_thread)(void);
    /* The interpreter's thread-local variables, from pthread_self(), and the one that holds the thread. */
    uintptr_t variables, variables_bytes;
    _Atomic uintptr_t thread_variable;
} found;

static uint64_t exported(const char *name)
{
    return (uintptr_t)dlsym(RTLD_DEFAULT, name);
}

static const char *python_version(void)
{
    return ((const char *(*)(void))exported("Py_GetVersion"))();
}

static const char *ruby_version(void)
{
    return (const char *)exported("ruby_version");
}

static const struct interpreter_kind {
    const struct interpreter_reader *reader;
    const void *marker;           /* NULL unless it is in this process */
    const char *(*version)(void); /* starts with MAJOR.MINOR */
    const char *code;             /* one of its functions, whose address no program takes */
    const char *thread;           /* a function that gives the caller's state, and is safe in a handler */
} kinds[] = {
    {&python_reader, Py_GetVersion, python_version, "PyEval_EvalFrameEx", "PyGILState_GetThisThreadState"},
    {&ruby_reader, ruby_api_version, ruby_version, "rb_profile_frames"},
};

static int inspect_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct interpreter_image *image = context;
    bool is_interpreter = false;
    found.variables_bytes = 0;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        uint64_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && found.code - start < segment->p_memsz) {
            is_interpreter = true;
            found.code_start = start;
            found.code_bytes = segment->p_memsz;
        }
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            image->data_start = start;
            image->data_end = start + segment->p_filesz;
        }
        /* What is loaded with the program has its variables at the same offset in every thread. */
        if (segment->p_type == PT_TLS && segment->p_memsz <= MOST_THREAD_VARIABLES_BYTES) {
            found.variables = (uintptr_t)module->dlpi_tls_data - (uintptr_t)pthread_self();
            found.variables_bytes = segment->p_memsz;
        }
    }
    return is_interpreter;
}

static bool read_directly(struct memory *memory, uint64_t address, void *to, size_t size)
{
    (void)memory;
    return own_memory_copy(to, (const void *)address, size) == size;
}

static const char *parse_number(const char *text, uint32_t *number)
{
    for (; *text >= '0' && *text <= '9'; text++)
        *number = *number * 10 + (uint32_t)(*text - '0');
    return text + (*text == '.');
}

static void attach(const struct interpreter_kind *kind)
{
    struct interpreter_image image = {.symbol = exported};
    parse_number(parse_number(kind->version() ?: "", &image.major), &image.minor);
    found.code = exported(kind->code);
    found.ask_for_thread = kind->thread ? (void *(*)(void))exported(kind->thread) : NULL;
    if (found.code && libc.dl_iterate_phdr(inspect_module, &image) &&
        (found.ask_for_thread || (kind->reader->is_thread && found.variables_bytes)) &&
        kind->reader->attach(&found.interpreter, &(struct memory){read_directly}, &image))
        found.interpreter.reader = kind->reader;

    struct shim_record record;
    struct packer *p = shim_begin(&record, "interpreter");
    pack_string(p, "language", kind->reader->language);
    pack_u64(p, "major", image.major);
    pack_u64(p, "minor", image.minor);
    if (found.interpreter.reader)
        pack_u64(p, "code", found.code);
    else
        pack_string(p, "readable", kind->reader->versions);
    shim_send(&record);
}

bool interpreter_start(void)
{
    static bool searched; /* a forked child must not take the loader's lock */
    for (size_t i = 0; i < COUNT_OF(kinds) && !searched && !found.code; i++)
        if (kinds[i].marker && dlsym)
            attach(&kinds[i]);
    searched = true;
    return found.interpreter.reader != NULL;
}

void interpreter_leaving(void)
{
    if (!found.interpreter.reader || shim.settings.timer_period_ns || !shim.settings.interpreter_period_ns)
        return;
    struct shim_record record;
    pack_bool(shim_begin(&record, "interpreter"), "leaving", true);
    shim_send(&record);
    connection_wake();
}

static uint64_t this_thread(struct memory *memory)
{
    if (found.ask_for_thread)
        return (uintptr_t)found.ask_for_thread();
    uintptr_t self = (uintptr_t)pthread_self();
    for (uintptr_t at = 0; !found.thread_variable && at < found.variables_bytes; at += sizeof at) {
        uint64_t candidate = memory_word(memory, self + found.variables + at);
        if (found.interpreter.reader->is_thread(&found.interpreter, memory, candidate))
            found.thread_variable = found.variables + at;
    }
    return found.thread_variable ? memory_word(memory, self + found.thread_variable) : 0;
}

/* Returns the function's key. A name such as `<string>`, or Ruby's `-e` and `(eval)`, is no path. */
static uint64_t pack_function(struct interpreter_thread *thread, struct packer *p)
{
    const struct function_description *function = &thread->description;
    char first = function->file[0];
    const char *file = function->file;
    if (first && first != '/' && first != '<' && first != '(' && first != '-' &&
        system_absolute_path(thread->folder, sizeof thread->folder, "", 0, file))
        file = thread->folder;
    uint64_t key = fingerprint_add(channel_hash(function->name, strlen(function->name)), function->line);
    key = fingerprint_add(key, channel_hash(file, strlen(file)));
    pack_array(p, NULL);
    pack_u64(p, NULL, key);
    pack_string(p, NULL, function->name);
    pack_string(p, NULL, file);
    pack_u64(p, NULL, function->line);
    pack_close(p);
    return key;
}

/* A fingerprint may be in either entry of a pair. If it is in neither, the older gives way to it. */
static struct known_fact *fact_of(struct interpreter_thread *thread, uint64_t fingerprint)
{
    struct known_fact *pair = &thread->known[fingerprint % (KNOWN_FACTS / 2) * 2];
    if (pair[1].fingerprint == fingerprint)
        return &pair[1];
    if (pair[0].fingerprint != fingerprint)
        pair[1] = pair[0];
    return &pair[0];
}

/* False if one of the frames is none after all. */
static bool name_frames(struct interpreter_thread *thread, struct memory *memory, struct packer *p)
{
    const struct interpreter_reader *reader = thread->interpreter.reader;
    for (size_t i = 0; i < thread->stack.count; i++) {
        const struct interpreted_frame *frame = &thread->stack.frames[i];
        struct known_fact *fact = fact_of(thread, frame->fingerprint);
        if (fact->fingerprint != frame->fingerprint) {
            if (!reader->describe(&thread->interpreter, memory, frame, &thread->description))
                return false;
            *fact = (struct known_fact){frame->fingerprint, pack_function(thread, p)};
        }
        uint64_t function = fact->value, place = fingerprint_add(~frame->fingerprint, frame->position);
        if ((fact = fact_of(thread, place))->fingerprint != place)
            *fact = (struct known_fact){place, reader->line(&thread->interpreter, memory, frame)};
        enum frame_anchor anchor = frame->stack_address     ? ANCHOR_STACK
                                   : frame->native_function ? ANCHOR_FUNCTION
                                                            : ANCHOR_NONE;
        thread->sent[i] = (struct sent_frame){function, frame->stack_address | frame->native_function,
                                              (uint32_t)fact->value, anchor};
    }
    return true;
}

static bool is_own_code(uint64_t address)
{
    return address - found.code_start < found.code_bytes;
}

/* A frame that stands for no C function says nothing of the extensions that it may have called. */
static bool may_be_in_extension(const struct interpreted_stack *stack, uint64_t pc)
{
    for (const struct interpreted_frame *frame = stack->frames; frame < stack->frames + stack->count; frame++)
        if (frame->stack_address || (frame->native_function && !is_own_code(frame->native_function)))
            return true;
    return stack->frames[0].native_function && !is_own_code(pc);
}

bool interpreter_pack_frames(struct interpreter_thread *thread, int tid, uint64_t pc, struct packer *p)
{
    const struct interpreter_reader *reader = found.interpreter.reader;
    if (!reader)
        return true;
    if (!thread->interpreter.reader)
        thread->interpreter = found.interpreter;
    struct memory *memory = memory_cache_refresh(&thread->cache, tid);
    uint64_t own_state = this_thread(memory);
    thread->stack.count = 0;
    enum stack_state state =
        own_state ? reader->walk(&thread->interpreter, memory, own_state, &thread->stack) : STACK_WHOLE;
    thread->cache.learning = false;

    pack_map(p, "interpreter");
    pack_u64(p, "code", found.code);
    pack_string(p, "language", reader->language);
    pack_array(p, "functions");
    bool torn = state == STACK_TORN || !name_frames(thread, memory, p);
    pack_close(p);
    pack_bytes(p, "frames", thread->sent, torn ? 0 : thread->stack.count * sizeof *thread->sent);
    pack_bool(p, "cut", state == STACK_CUT);
    pack_bool(p, "torn", torn);
    pack_close(p);
    return torn || !thread->stack.count || may_be_in_extension(&thread->stack, pc);
}

void interpreter_sample_lost(struct interpreter_thread *thread)
{
    if (thread->interpreter.reader)
        memset(thread->known, 0, sizeof thread->known);
}
