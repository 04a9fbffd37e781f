/* An interpreter's functions pass a thread's state from one to the next, so its address is somewhere on that
 * thread's native stack. The right one is told from the rest by pointing back into the same stack. */
#include "launcher/sampler/remote_interpreter.h"

#include "common/base/text.h"
#include "common/samples/block.h"
#include "launcher/sampler/module_symbols.h"

#include <gelf.h>
#include <limits.h>
#include <unistd.h>

enum { NEAR_BYTES = 256 << 10, RUBY_CONTEXT_TAG = 24, LOWEST_ADDRESS = 1 << 16 };

static void python_version(struct memory *memory, uint64_t address, struct interpreter_image *image)
{
    uint32_t version = memory_u32(memory, address);
    image->major = version >> 24;
    image->minor = version >> 16 & UINT8_MAX;
}

static void ruby_version(struct memory *memory, uint64_t address, struct interpreter_image *image)
{
    image->major = memory_u32(memory, address);
    image->minor = memory_u32(memory, address + sizeof(int));
}

static const struct interpreter_kind {
    const struct interpreter_reader *reader;
    const char *title, *code, *version; /* the last two are symbols */
    void (*read_version)(struct memory *memory, uint64_t address, struct interpreter_image *image);
} kinds[] = {
    {&python_reader, "Python", "PyEval_EvalFrameEx", "Py_Version", python_version},
    {&ruby_reader, "Ruby", "rb_profile_frames", "ruby_api_version", ruby_version},
};

/* A reader asks for symbols through a function that takes no context, because the shim needs none. */
static const struct code_range *attaching;

static uint64_t exported(const char *name)
{
    uint64_t link_addr = module_symbol_address(attaching->module, name);
    return link_addr ? link_addr + attaching->bias : 0;
}

static void attach(struct remote_frames *reader, struct remote_interpreter *program,
                   const struct code_range *range, struct memory *memory)
{
    const struct interpreter_kind *kind = program->kind;
    struct interpreter_image image = {.symbol = exported};
    attaching = range;
    program->code = exported(kind->code);
    kind->read_version(memory, exported(kind->version), &image);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(unwind_module_elf(range->module), i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_W) {
            image.data_start = range->bias + segment.p_vaddr;
            image.data_end = image.data_start + segment.p_filesz;
        }
    }
    if (kind->reader->attach(&program->interpreter, memory, &image))
        program->interpreter.reader = kind->reader;
    else
        interpreters_note(reader->interpreters,
                          xformat("this %s shows only its C functions: assay reads the frames of %s",
                                  kind->title, kind->reader->versions));
    attaching = NULL;
}

static const struct interpreter_kind *kind_of_file(struct remote_frames *reader,
                                                   const struct code_range *range)
{
    uint64_t *number = int_map_slot(&reader->kind_by_file, range->owner);
    for (size_t i = 0; !*number; i++)
        if (i == COUNT_OF(kinds) || module_symbol_address(range->module, kinds[i].code))
            *number = i + 1;
    return *number <= COUNT_OF(kinds) ? &kinds[*number - 1] : NULL;
}

static bool is_on_stack(const struct snapshot *snapshot, uint64_t address)
{
    return address - snapshot->registers.of[this_machine.sp] < NEAR_BYTES;
}

static enum stack_state walk_if_own(struct remote_frames *reader, const struct interpreter *interpreter,
                                    const struct snapshot *snapshot, struct memory *memory, uint64_t state)
{
    struct interpreted_stack *stack = &reader->walked;
    stack->count = 0;
    if (interpreter->reader->is_thread &&
        !(is_on_stack(snapshot, memory_word(memory, state + RUBY_CONTEXT_TAG)) &&
          interpreter->reader->is_thread(interpreter, memory, state)))
        return STACK_TORN;
    enum stack_state walked = interpreter->reader->walk(interpreter, memory, state, stack);
    if (interpreter->reader->is_thread)
        return stack->count ? walked : STACK_TORN;
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].stack_address)
            return is_on_stack(snapshot, stack->frames[i].stack_address) ? walked : STACK_TORN;
    return walked == STACK_CUT ? walked : STACK_TORN;
}

/* A search reads hundreds of pages, so a thread that has no state is searched ever more seldom. */
static enum stack_state walk(struct remote_frames *reader, const struct interpreter *interpreter,
                             struct remote_thread_state *thread, const struct snapshot *snapshot,
                             struct memory *memory)
{
    enum stack_state walked = walk_if_own(reader, interpreter, snapshot, memory, thread->address);
    bool is_due = !(thread->failures & (thread->failures + 1));
    struct int_map tried = {0};
    for (size_t at = 0; walked == STACK_TORN && is_due && at + sizeof at <= snapshot->stack_bytes;
         at += sizeof at) {
        uint64_t word = word_in(snapshot->stack, at);
        if (word < LOWEST_ADDRESS || word % sizeof word || is_on_stack(snapshot, word) ||
            (*int_map_slot(&tried, word))++)
            continue;
        if ((walked = walk_if_own(reader, interpreter, snapshot, memory, word)) != STACK_TORN)
            thread->address = word;
    }
    int_map_free(&tried);
    thread->failures = walked == STACK_TORN ? thread->failures + 1 : 0;
    return walked;
}

/* A name such as `<string>`, or Ruby's `-e` and `(eval)`, is no path. The caller frees the result. */
static char *absolute_file(uint32_t pid, const char *file)
{
    char link[32], folder[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%u/cwd", pid);
    if (strchr("/<(-", *file) || readlink(link, folder, sizeof folder - 1) <= 0)
        return xstrdup(file);
    return xformat("%s/%s", folder, file + (text_starts_with(file, "./") ? strlen("./") : 0));
}

static const struct known_frame *know_frame(struct remote_frames *reader, struct remote_interpreter *program,
                                            uint32_t pid, struct memory *memory,
                                            const struct interpreted_frame *frame)
{
    uint64_t *number =
        int_map_slot(&program->frame_by_fingerprint, fingerprint_add(frame->fingerprint, frame->position));
    if (*number)
        return &program->frames.items[*number - 1];
    struct function_description text;
    const struct interpreter_reader *language = program->interpreter.reader;
    if (!language->describe(&program->interpreter, memory, frame, &text))
        return NULL;
    char *file = absolute_file(pid, text.file);
    uint64_t key = fingerprint_add(fingerprint_add(hash_bytes(text.name, strlen(text.name)), text.line),
                                   hash_bytes(file, strlen(file)));
    struct named_function function = {language->language, text.name, file, text.line};
    VEC_PUSH(&program->frames, {named_functions_add(&reader->interpreters->functions, key, &function),
                                language->line(&program->interpreter, memory, frame), xstrdup(text.name)});
    free(file);
    *number = program->frames.count;
    return &program->frames.items[*number - 1];
}

const struct named_stack *remote_frames_read(struct remote_frames *reader, struct remote_interpreter *program,
                                             struct remote_thread_state *thread,
                                             const struct process *process, const struct snapshot *snapshot,
                                             struct memory *memory)
{
    if (program->searched_changes != process->space.changes)
        VEC_EACH (range, &process->space.ranges)
            if (!program->kind && range->kind == FRAME_FILE && (program->kind = kind_of_file(reader, range)))
                attach(reader, program, range, memory);
    program->searched_changes = process->space.changes;
    reader->innermost[0] = reader->innermost[1] = NULL;
    if (!program->interpreter.reader)
        return NULL;
    enum stack_state walked = walk(reader, &program->interpreter, thread, snapshot, memory);
    if (walked == STACK_TORN && (!thread->address || !reader->walked.count))
        return NULL;
    reader->frames.count = 0;
    for (size_t i = 0; i < reader->walked.count && walked != STACK_TORN; i++) {
        const struct interpreted_frame *frame = &reader->walked.frames[i];
        const struct known_frame *known = know_frame(reader, program, process->pid, memory, frame);
        if (!known || !known->function) {
            walked = STACK_TORN;
            break;
        }
        enum frame_anchor anchor = frame->stack_address     ? ANCHOR_STACK
                                   : frame->native_function ? ANCHOR_FUNCTION
                                                            : ANCHOR_NONE;
        VEC_PUSH(&reader->frames,
                 {known->function, known->line, anchor, frame->stack_address | frame->native_function});
        if (i < COUNT_OF(reader->innermost))
            reader->innermost[i] = known->name;
    }
    static const uint32_t flags[] = {[STACK_CUT] = SAMPLE_CUT, [STACK_TORN] = SAMPLE_TORN};
    reader->stack =
        (struct named_stack){reader->frames.items, walked == STACK_TORN ? 0 : reader->frames.count,
                             program->code, flags[walked], program->kind->reader == &python_reader};
    return &reader->stack;
}

void remote_interpreter_free(struct remote_interpreter *program)
{
    VEC_EACH (frame, &program->frames)
        free(frame->name);
    VEC_FREE(&program->frames);
    int_map_free(&program->frame_by_fingerprint);
    *program = (struct remote_interpreter){0};
}

void remote_frames_free(struct remote_frames *reader)
{
    int_map_free(&reader->kind_by_file);
    VEC_FREE(&reader->frames);
}
