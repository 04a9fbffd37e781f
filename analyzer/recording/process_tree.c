/* What each type of event says about its process. A pid names its latest process, until an event shows
 * that one to be over. */
#include "analyzer/recording/process_tree.h"

#include "common/base/text.h"

struct builder {
    struct run *run;
    VEC(struct process_state) states;
    /* Whose the event in hand is. */
    struct process *process;
    struct process_state *state;
};

static struct process *latest_process(const struct run *run, uint32_t pid)
{
    const uint64_t *index = int_map_find(&run->last_with_pid, pid);
    return index ? run->processes.items[*index] : NULL;
}

/* A forked child runs its parent's program. Only an earlier process can be a parent, so there is no cycle. */
static void adopt(struct builder *b, uint32_t ppid, bool inherits_program)
{
    struct process *process = b->process;
    if (process->ppid || !ppid)
        return;
    process->ppid = ppid;
    struct process *parent = latest_process(b->run, ppid);
    process->parent = parent && parent->index < process->index ? parent : NULL;
    if (!process->parent || process->exe || !inherits_program)
        return;
    process_forget_program(process);
    process->exe = parent->exe;
    process->argv = parent->argv;
    process->libc = parent->libc;
    process->runtime = (struct runtime){parent->runtime.name, parent->runtime.version};
    property_set_all(&process->runtime.settings, &parent->runtime.settings);
    property_set_all(&process->runtime.unavailable, &parent->runtime.unavailable);
    b->state->has_shim = b->states.items[parent->index].has_shim;
    VEC_EACH (library, &parent->libraries)
        VEC_PUSH(&process->libraries, *library);
}

static void withdraw_announcement(struct process_state *state)
{
    state->announced_exe = NULL;
    state->announced_argv = (string_list){0};
}

static void begin_program(struct process *process, struct process_state *state, uint64_t t)
{
    if (process->exe && process->exec_t != UNMEASURED)
        VEC_PUSH(&process->earlier_exes, process->exe);
    process_forget_program(process);
    process->exec_t = t;
    process->exe = state->announced_exe;
    process->argv = state->announced_argv;
    withdraw_announcement(state);
    state->has_shim = state->gone = false;
}

/* An announced exec that was never withdrawn took place, though no source could see it. */
static void confirm_announcement(struct process *process, struct process_state *state)
{
    if (!state->announced_exe)
        return;
    begin_program(process, state, state->announced_t);
    state->exec_unseen = true;
}

static void add_library(struct process *process, const struct object *object)
{
    if (!object || object == process->exe || strstr(object->path, "/libexec/assay/") ||
        strstr(object->path, "/assay-shim-"))
        return;
    VEC_EACH (library, &process->libraries)
        if (*library == object)
            return;
    VEC_PUSH(&process->libraries, object);
}

static void on_start(struct builder *b, const struct process_event *event)
{
    b->process->ppid = event->ppid;
}

static void on_fork(struct builder *b, const struct process_event *event)
{
    adopt(b, event->ppid, true);
}

static void on_spawn(struct builder *b, const struct process_event *event)
{
    struct process_state *state = b->state;
    adopt(b, event->ppid, true);
    withdraw_announcement(state);
    if ((state->announced_exe = run_object(b->run, event->program->exe))) {
        state->announced_argv = event->program->argv;
        state->announced_t = event->t;
        state->rss_floor_bytes = event->program->rss_floor_bytes;
        if (!state->first_rss_floor_bytes)
            state->first_rss_floor_bytes = state->rss_floor_bytes;
    }
    free(event->program);
}

static void on_exec(struct builder *b, const struct process_event *event)
{
    if (!b->state->announced_exe)
        b->state->rss_floor_bytes = UNMEASURED;
    begin_program(b->process, b->state, event->t);
    b->state->awaits_exe = true;
    b->process->name = event->name;
}

static void on_map(struct builder *b, const struct process_event *event)
{
    const struct object *object = run_object(b->run, event->object);
    if (b->state->awaits_exe && object)
        b->process->exe = object;
    b->state->awaits_exe = false;
    add_library(b->process, object);
}

static void on_libraries(struct builder *b, const struct process_event *event)
{
    /* Under --simulate, this is the first sign that the exec took place. */
    if (!b->state->has_shim && b->state->announced_exe == run_object(b->run, event->program->exe))
        confirm_announcement(b->process, b->state);
    for (size_t i = 0; i < event->program->library_count; i++)
        add_library(b->process, run_object(b->run, event->program->libraries[i]));
    free(event->program);
}

static void on_image(struct builder *b, const struct process_event *event)
{
    struct process *process = b->process;
    struct process_state *state = b->state;
    adopt(b, event->ppid, false);
    /* Unless the kernel has just reported this exec, the image is the first word of it. */
    if (state->has_shim || state->announced_exe || process->exec_t == UNMEASURED)
        begin_program(process, state, state->announced_exe ? state->announced_t : event->t);
    state->has_shim = true;
    state->gone = false;
    state->rss_floor_bytes = event->program->rss_floor_bytes;
    const struct object *exe = run_object(b->run, event->program->exe);
    /* After `ld.so PROGRAM`, the kernel has reported the program as a library of the loader. */
    if (exe && exe != process->exe) {
        process->exe = exe;
        process->libraries.count = 0;
    }
    process->argv = event->program->argv;
    process->libc = event->program->libc;
    on_libraries(b, event);
}

static void on_runtime(struct builder *b, const struct process_event *event)
{
    struct runtime *runtime = &b->process->runtime, *later = event->runtime;
    /* A Go program loads no shim, so this may be the first sign that its exec took place. */
    if (later->name && text_equal(later->name, "go"))
        confirm_announcement(b->process, b->state);
    runtime->name = later->name ? later->name : runtime->name;
    runtime->version = later->version;
    property_set_all(&runtime->settings, &later->settings);
    /* It restates why something is missing, if that still holds. */
    runtime->unavailable.count = 0;
    property_set_all(&runtime->unavailable, &later->unavailable);
    runtime_clear(later);
    free(later);
}

static void on_arguments(struct builder *b, const struct process_event *event)
{
    if (b->process->argv.count == 0)
        b->process->argv = event->program->argv;
    free(event->program);
}

static void on_gc(struct builder *b, const struct process_event *event)
{
    struct gc *gc = b->process->gc, *later = event->gc;
    if (!gc) {
        b->process->gc = later;
        return;
    }
    for (int field = 0; field < GC_FIGURES; field++) {
        if (later->of[field] == UNMEASURED && !unavailable_reason(&later->unavailable, gc_key(field)))
            continue;
        gc->of[field] = later->of[field];
        property_remove(&gc->unavailable, gc_key(field));
    }
    property_set_all(&gc->native, &later->native);
    property_set_all(&gc->unavailable, &later->unavailable);
    gc_free(later);
}

static void on_counts(struct builder *b, const struct process_event *event)
{
    if (event->type == EVENT_COUNTERS) {
        VEC_FREE(&b->process->counters);
        b->process->counters = event->counts->counters;
    } else {
        VEC_FREE(&event->counts->counters);
    }
    VEC_EACH (reason, &event->counts->unavailable)
        unavailable_note(&b->process->unavailable, reason->key, reason->text);
    VEC_FREE(&event->counts->unavailable);
    free(event->counts);
}

static void on_exit_record(struct builder *b, const struct process_event *event)
{
    adopt(b, event->ppid, true);
    withdraw_announcement(b->state);
    b->state->exited = true;
    b->state->at_exit = event->exit->usage;
    b->state->children = event->exit->children;
    b->process->exit.code = event->exit->status.code;
    b->process->end_t = event->t;
    free(event->exit);
}

static void on_gone(struct builder *b, const struct process_event *event)
{
    b->state->gone = true;
    /* The kernel also says so when an exec makes it stop watching, before anything is mapped. */
    b->state->detached |= b->state->awaits_exe;
    if (!b->state->announced_exe && !b->state->awaits_exe)
        b->process->end_t = event->t;
}

static void on_reaped(struct builder *b, const struct process_event *event)
{
    confirm_announcement(b->process, b->state);
    b->state->reaped = true;
    b->state->reaped_by = event->ppid;
    b->state->when_reaped = event->exit->usage;
    b->process->exit = event->exit->status;
    if (b->process->end_t == UNMEASURED)
        b->process->end_t = event->t;
    if (!b->process->ppid)
        b->process->ppid = event->ppid;
    free(event->exit);
}

static void on_survivor(struct builder *b, const struct process_event *event)
{
    adopt(b, event->ppid, false);
    if (!b->state->exited) {
        confirm_announcement(b->process, b->state);
        b->process->survived = true;
        b->state->at_exit = event->exit->usage;
        if (b->process->argv.count == 0)
            b->process->argv = event->exit->argv;
    }
    free(event->exit);
}

/* How far a process can have come and still have an event of some type: after that, the pid is another's. */
enum stage { UNTIL_GONE, UNTIL_EXITED, UNTIL_REAPED, ALWAYS };

/* Each frees the event's details. */
static const struct {
    void (*apply)(struct builder *b, const struct process_event *event);
    enum stage possible;
} handlers[] = {
    [EVENT_START] = {on_start, UNTIL_GONE},
    [EVENT_FORK] = {on_fork, UNTIL_GONE},
    [EVENT_SPAWN] = {on_spawn, UNTIL_GONE},
    [EVENT_EXEC] = {on_exec, UNTIL_EXITED},
    [EVENT_MAP] = {on_map, ALWAYS},
    [EVENT_IMAGE] = {on_image, UNTIL_EXITED},
    [EVENT_LIBRARIES] = {on_libraries, ALWAYS},
    [EVENT_RUNTIME] = {on_runtime, ALWAYS},
    [EVENT_ARGUMENTS] = {on_arguments, ALWAYS},
    [EVENT_GC] = {on_gc, ALWAYS},
    [EVENT_COUNTERS] = {on_counts, ALWAYS},
    [EVENT_UNAVAILABLE] = {on_counts, ALWAYS},
    [EVENT_EXIT] = {on_exit_record, UNTIL_EXITED},
    [EVENT_GONE] = {on_gone, ALWAYS},
    [EVENT_REAPED] = {on_reaped, UNTIL_REAPED},
    [EVENT_SURVIVOR] = {on_survivor, ALWAYS},
};

static bool is_over(const struct process_state *state, enum stage possible)
{
    return (possible <= UNTIL_REAPED && state->reaped) || (possible <= UNTIL_EXITED && state->exited) ||
           (possible <= UNTIL_GONE && state->gone);
}

static struct process *add_process(struct builder *b, const struct process_event *event)
{
    struct process *process = xcalloc(1, sizeof *process);
    *process = (struct process){.pid = event->pid,
                                .index = b->run->processes.count,
                                .earlier_with_pid = b->process,
                                .start_t = event->t,
                                .exec_t = UNMEASURED,
                                .end_t = UNMEASURED,
                                .exit = {-1, -1},
                                .usage = usage_unmeasured()};
    VEC_PUSH(&b->run->processes, process);
    VEC_PUSH(&b->states,
             {.at_exit = process->usage, .children = process->usage, .when_reaped = process->usage});
    *int_map_slot(&b->run->last_with_pid, event->pid) = process->index;
    return process;
}

static void apply(struct builder *b, const struct process_event *event)
{
    b->process = latest_process(b->run, event->pid);
    /* A program may also wait for a thread, or for a process that it traces. */
    if (!b->process && event->type == EVENT_REAPED && event->exit->usage.of[USAGE_USER_NS] == UNMEASURED) {
        free(event->exit);
        return;
    }
    if (!b->process || is_over(&b->states.items[b->process->index], handlers[event->type].possible))
        b->process = add_process(b, event);
    b->state = &b->states.items[b->process->index];
    handlers[event->type].apply(b, event);
}

static int event_order(const void *left, const void *right)
{
    const struct process_event *a = left, *b = right;
    return a->t != b->t         ? ORDER(a->t, b->t)
           : a->type != b->type ? ORDER(a->type, b->type)
                                : ORDER(a->order, b->order);
}

struct process_state *process_tree_build(struct run *run, process_event_list *events)
{
    struct builder b = {run};
    VEC_RESERVE(&b.states, 1);
    VEC_SORT(events, event_order);
    VEC_EACH (event, events)
        apply(&b, event);
    VEC_FREE(events);
    for (size_t i = 0; i < b.states.count; i++) {
        struct process *process = run->processes.items[i];
        confirm_announcement(process, &b.states.items[i]);
        process->name = process->exe          ? path_base_name(process->exe->path)
                        : process->argv.count ? path_base_name(process->argv.items[0])
                        : process->name       ? process->name
                                              : "unknown";
        if (process->exec_t == UNMEASURED)
            process->exec_t = process->start_t;
    }
    return b.states.items;
}
