/* A thread counts as an interpreter's from the first sample that finds it in the interpreter's code. The
 * others of its process, such as a numeric library's workers, are left to perf events. */
#include "launcher/sampler/interpreters.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <sys/param.h>

/* A thread that has run this long without sampling itself is taken to be unable to. */
#define PATIENCE_NS (200 * NS_PER_MS)
/* With no sample of theirs for this long, other threads are taken to be idle. */
#define QUIET_NS (8 * NS_PER_MS)
enum { LEAST_PATIENCE_SAMPLES = 4, MOST_NOTES = 8 };

static const struct language {
    const char *name, *title;
    const char *files[2]; /* how the names of its program and its library start */
} languages[] = {
    {"python", "Python", {"python", "libpython"}},
    {"ruby", "Ruby", {"ruby", "libruby"}},
};

static const struct language *language_of(const wire_value *body)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (wire_equals(wire_get(body, "language"), languages[i].name))
            return &languages[i];
    return NULL;
}

void interpreters_note(struct interpreters *interpreters, char *note)
{
    bool is_new = interpreters->notes.count < MOST_NOTES;
    VEC_EACH (other, &interpreters->notes)
        is_new = is_new && !text_equal(*other, note);
    if (is_new)
        VEC_PUSH(&interpreters->notes, note);
    else
        free(note);
}

void interpreters_init(struct interpreters *interpreters, struct wire_writer *writer)
{
    *interpreters = (struct interpreters){.functions = {writer}, .splicer = {&interpreters->functions}};
}

void interpreters_free(struct interpreters *interpreters)
{
    named_functions_free(&interpreters->functions);
    splicer_free(&interpreters->splicer);
    VEC_FREE(&interpreters->frames);
    string_list_free(&interpreters->notes);
}

void interpreters_announce(struct interpreters *interpreters, struct tasks *tasks, const wire_value *body)
{
    if (wire_bool(body, "leaving"))
        interpreters->leaving_t = monotonic_ns();
    const struct language *language = language_of(body);
    if (!language)
        return;
    interpreters->announced = true;
    char *readable = wire_string(body, "readable");
    if (readable)
        interpreters_note(interpreters,
                          xformat("this %s %" PRIu64 ".%" PRIu64
                                  " shows only its C functions: assay reads the frames of %.80s",
                                  language->title, wire_u64(body, "major", 0), wire_u64(body, "minor", 0),
                                  readable));
    else if (interpreters->beside_perf)
        tasks_process(tasks, (uint32_t)wire_u64(body, "pid", 0))->interpreter_code =
            wire_u64(body, "code", 0);
    free(readable);
}

static void add_function(struct interpreters *interpreters, const struct language *language,
                         const wire_value *entry)
{
    uint64_t key;
    if (!wire_as_u64(wire_at(entry, 0), &key) || named_functions_find(&interpreters->functions, key))
        return;
    char *name = wire_as_string(wire_at(entry, 1)), *file = wire_as_string(wire_at(entry, 2));
    struct named_function function = {language->name, name, file};
    if (name && wire_as_u64(wire_at(entry, 3), &function.line))
        named_functions_add(&interpreters->functions, key, &function);
    free(name);
    free(file);
}

const struct named_stack *interpreters_read(struct interpreters *interpreters, const wire_value *sample)
{
    const wire_value *body = wire_get(sample, "interpreter"), *functions = wire_get(body, "functions");
    const struct language *language = language_of(body);
    if (!language)
        return NULL;
    for (size_t i = 0; i < wire_count(functions); i++)
        add_function(interpreters, language, wire_at(functions, i));

    size_t size = 0;
    const char *bytes = wire_as_bytes(wire_get(body, "frames"), &size);
    bool torn = wire_bool(body, "torn") || size / sizeof(struct sent_frame) > UNWIND_MAX_FRAMES;
    interpreters->frames.count = 0;
    for (struct sent_frame frame; !torn && size >= sizeof frame;
         size -= sizeof frame, bytes += sizeof frame) {
        memcpy(&frame, bytes, sizeof frame);
        uint32_t function = named_functions_find(&interpreters->functions, frame.function);
        VEC_PUSH(&interpreters->frames, {function, frame.line, frame.anchor, frame.address});
        torn = !function;
    }
    uint32_t flags = torn ? SAMPLE_TORN : wire_bool(body, "cut") ? SAMPLE_CUT : 0;
    interpreters->stack =
        (struct named_stack){interpreters->frames.items, torn ? 0 : interpreters->frames.count,
                             wire_u64(body, "code", 0), flags, text_equal(language->name, "python")};
    return &interpreters->stack;
}

static bool samples_itself(const struct process *process, struct thread *thread, const struct unwound *native)
{
    if (!process->interpreter_code)
        return false;
    const struct code_range *code = code_space_find(&process->space, process->interpreter_code);
    for (size_t i = 0; code && i < native->count && !thread->interpreted; i++)
        thread->interpreted = native->frames[i].range && native->frames[i].range->module == code->module;
    return thread->interpreted;
}

bool interpreters_keep_perf_sample(struct interpreters *interpreters, const struct process *process,
                                   struct thread *thread, const struct unwound *native, bool in_kernel,
                                   struct stored_sample *sample)
{
    if (!samples_itself(process, thread, native)) {
        interpreters->perf_t = sample->t;
        return true;
    }
    /* The timer waits for a system call to return, however long that takes. */
    thread->unanswered += !in_kernel;
    if (thread->unanswered <= LEAST_PATIENCE_SAMPLES + interpreters->rate_hz * PATIENCE_NS / NS_PER_SECOND) {
        thread->withheld_weight += sample->weight;
        return false;
    }
    sample->flags |= SAMPLE_TORN;
    thread->kept_weight += sample->weight;
    return true;
}

bool interpreters_keep_own_sample(struct interpreters *interpreters, const struct process *process,
                                  struct thread *thread, const struct unwound *native,
                                  struct stored_sample *sample)
{
    if (!interpreters->beside_perf)
        return true;
    thread->interpreted |= interpreters->stack.count > 0;
    if (!thread->interpreted && !samples_itself(process, thread, native) && !interpreters->perf_paused)
        return false;
    interpreters->own_t = sample->t;
    if (!interpreters->weighs_ns)
        sample->weight = thread->withheld_weight;
    else
        sample->weight -= sample->weight < thread->kept_weight ? sample->weight : thread->kept_weight;
    thread->unanswered = thread->withheld_weight = thread->kept_weight = 0;
    return sample->weight > 0;
}

bool interpreters_sample_everything(const struct interpreters *interpreters, const struct tasks *tasks,
                                    uint64_t now_t)
{
    if (interpreters->own_t < MAX(interpreters->perf_t, interpreters->leaving_t) + QUIET_NS ||
        now_t > interpreters->own_t + PATIENCE_NS)
        return false;
    for (size_t i = 0; i < tasks->processes.capacity; i++) {
        const struct int_map_entry *entry = &tasks->processes.entries[i];
        if (entry->used && !((const struct process *)(uintptr_t)entry->value)->interpreter_code)
            return false;
    }
    return true;
}

void interpreters_finish(struct interpreters *interpreters, const struct mapped_files *files)
{
    for (size_t i = 0; i < files->by_path.capacity && interpreters->why_unread && !interpreters->announced;
         i++) {
        const struct int_map_entry *entry = &files->by_path.entries[i];
        if (!entry->used || !files->files.items[entry->value].sampled)
            continue;
        const char *name = path_base_name(string_pool_text(&files->paths, (uint32_t)entry->key));
        for (const struct language *language = languages; language < languages + COUNT_OF(languages);
             language++)
            if (text_starts_with(name, language->files[0]) || text_starts_with(name, language->files[1]))
                interpreters_note(interpreters, xformat("%s shows only its C functions: %s", language->title,
                                                        interpreters->why_unread));
    }
}
