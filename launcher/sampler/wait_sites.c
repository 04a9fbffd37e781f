/* A wait's stack ends with a named frame, such as "[lock]", so that every report shows what it was for. */
#include "launcher/sampler/wait_sites.h"

#include "common/base/file.h"
#include "launcher/sampler/frame_pointer.h"
#include "launcher/sampler/module_symbols.h"
#include "launcher/sampler/remote_memory.h"
#include "launcher/sampler/wait_hints.h"

#include <elf.h>
#include <errno.h>

/* How many times a program's mappings are read again in each doubling of its age, at most. */
enum { REREADS = 8, MOST_AUXV_BYTES = 4096 };

struct wait_sites {
    struct collector *collector;
    struct unwinder *unwinder;
    struct wait_reasons reasons;
    struct remote_frames interpreted;
    bool native_only;
    struct string_pool sites;
    VEC(struct wait_site *) aligned; /* copies of those */
    struct buffer site;

    /* The thread in hand. */
    struct blocked_thread blocked;
    struct snapshot snapshot;
    uint64_t t;
    struct remote_memory memory;
    size_t stack_capacity;
    char stack[];
};

struct wait_sites *wait_sites_new(struct collector *collector, const struct watched_tasks *tasks,
                                  size_t stack_bytes, bool native_only)
{
    struct wait_sites *sites = xcalloc(1, sizeof *sites + stack_bytes);
    sites->collector = collector;
    sites->unwinder = unwinder_new(UNWIND_CACHED);
    sites->reasons.tasks = tasks;
    sites->interpreted.interpreters = collector_interpreters(collector);
    sites->native_only = native_only;
    sites->stack_capacity = stack_bytes;
    return sites;
}

void wait_sites_free(struct wait_sites *sites)
{
    unwinder_free(sites->unwinder);
    wait_reasons_free(&sites->reasons);
    remote_frames_free(&sites->interpreted);
    string_pool_free(&sites->sites);
    VEC_FREE_ALL(&sites->aligned, free);
    buffer_free(&sites->site);
    free(sites);
}

static uint64_t random_word_of(const struct watched_thread *thread)
{
    uint64_t word = 0;
    remote_memory_copy(thread->tid, thread->process->random_addr, &word, sizeof word);
    return word;
}

static void begin_program(struct tasks *tasks, const struct watched_thread *thread, uint64_t t)
{
    struct watched_process *process = thread->process;
    char path[32];
    struct buffer auxv = {0};
    struct error ignored;
    snprintf(path, sizeof path, "/proc/%d/auxv", thread->tid);
    if (file_read(path, MOST_AUXV_BYTES, &auxv, &ignored))
        for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= auxv.size; at += sizeof(Elf64_auxv_t))
            if (word_in(auxv.data, at) == AT_RANDOM)
                process->random_addr = word_in(auxv.data, at + offsetof(Elf64_auxv_t, a_un));
    buffer_free(&auxv);
    process->random_word = random_word_of(thread);
    process->exec_t = t;
    watched_process_forget_program(process);
    tasks_exec(tasks, (uint32_t)process->pid);
    /* An empty name is looked up again. */
    if (thread->tid == process->pid)
        tasks_rename(tasks, (uint32_t)process->pid, (uint32_t)process->pid, "");
}

static struct unwound unwind(struct wait_sites *sites, struct watched_process *watched,
                             struct process *process)
{
    struct tasks *tasks = collector_tasks(sites->collector);
    for (bool may_reread = true;; may_reread = false) {
        struct unwound native = unwind_without_frame_pointer(
            sites->unwinder, &process->space, &sites->snapshot, &sites->memory.memory, &watched->known_fps);
        if (!may_reread ||
            (native.frames[0].range && native.end != UNWIND_UNMAPPED && native.end != UNWIND_SWITCHED))
            return native;
        /* A young program maps library after library. */
        if (sites->t - process->reread_t >= (sites->t - watched->exec_t) / REREADS)
            process->reread_t = 0;
        if (!tasks_reread(tasks, process, sites->t))
            return native;
        int_map_free(&watched->known_fps);
    }
}

bool wait_sites_read(struct wait_sites *sites, struct watched_thread *thread, const struct blocked_call *call,
                     uint64_t t)
{
    struct watched_process *watched = thread->process;
    struct tasks *tasks = collector_tasks(sites->collector);
    errno = 0;
    sites->snapshot = (struct snapshot){
        .stack = sites->stack,
        .stack_bytes = remote_memory_copy(thread->tid, call->sp, sites->stack, sites->stack_capacity)};
    if (!sites->snapshot.stack_bytes && errno != EFAULT)
        return false;
    sites->t = t;
    sites->blocked = (struct blocked_thread){thread, call, .innermost = sites->interpreted.innermost};
    sites->snapshot.registers.of[this_machine.sp] = call->sp;
    sites->snapshot.registers.of[this_machine.pc] = call->pc;
    if (!watched->exec_t || random_word_of(thread) != watched->random_word)
        begin_program(tasks, thread, t);
    struct process *process = tasks_process(tasks, (uint32_t)watched->pid);
    struct memory *memory = remote_memory_of(&sites->memory, thread->tid);
    sites->blocked.native = unwind(sites, watched, process);
    if (!sites->native_only)
        sites->blocked.named =
            remote_frames_read(&sites->interpreted, &watched->interpreter, &thread->interpreter_state,
                               process, &sites->snapshot, memory);
    return true;
}

/* `range` is the code of Go's scheduler. */
static void seek_goroutines(struct goroutines *goroutines, const struct code_range *range, uint64_t t)
{
    if (goroutines->were_sought || !range || !range->module)
        return;
    goroutines->were_sought = true;
    uint64_t list_bytes, list = module_local_symbol(range->module, "runtime.allgs", &list_bytes);
    uint64_t park = module_local_symbol(range->module, "runtime.gopark", &goroutines->park_bytes);
    goroutines->list_addr = list && park ? list + range->bias : 0;
    goroutines->park_start = park + range->bias;
    goroutines->look_t = t;
}

struct wait_reason wait_sites_reason(struct wait_sites *sites)
{
    struct wait_reason reason = wait_reason_of(&sites->reasons, &sites->blocked);
    struct goroutines *goroutines = &sites->blocked.thread->process->goroutines;
    const struct unwound *native = &sites->blocked.native;
    if (wait_hint_of_frames(&sites->reasons.hint_by_address, native)->class != WAIT_SCHEDULER)
        return reason;
    seek_goroutines(goroutines, native->frames[0].range, sites->t);
    if (!goroutines->list_addr || reason.class == WAIT_SCHEDULER)
        return reason;
    /* The scheduler polls on behalf of goroutines, which have that wait as their own. */
    bool is_known = reason.class == WAIT_SOCKET && !reason.is_one_of_several;
    snprintf(goroutines->socket, sizeof goroutines->socket, "%.79s", is_known ? reason.text : "");
    return (struct wait_reason){WAIT_SCHEDULER, .text = "goroutines"};
}

struct wait_reason wait_sites_goroutine_reason(struct wait_sites *sites)
{
    const struct wait_hint *hint =
        wait_hint_of_goroutine(&sites->reasons.hint_by_address, &sites->blocked.native);
    struct wait_reason reason = {hint->class};
    const char *socket = sites->blocked.thread->process->goroutines.socket;
    snprintf(reason.text, sizeof reason.text, "%s",
             hint->class == WAIT_SOCKET && *socket ? socket : hint->word);
    return reason;
}

static uint32_t add_site(struct wait_sites *sites, const struct wait_reason *reason, uint32_t flags,
                         const struct stored_frame *frames, size_t count)
{
    char name[sizeof reason->text + 2];
    size_t size = (size_t)snprintf(name, sizeof name, "[%s]", reason->text);
    uint32_t function =
        named_functions_add(&sites->interpreted.interpreters->functions, hash_bytes(name, size),
                            &(struct named_function){WAIT_LANGUAGE, name});
    buffer_truncate(&sites->site, 0);
    buffer_append(&sites->site, &(struct wait_site){reason->class, flags}, sizeof(struct wait_site));
    if (count)
        buffer_append(&sites->site, frames, count * sizeof *frames);
    buffer_append(&sites->site, &(struct stored_frame){FRAME_NAMED, function}, sizeof *frames);
    uint32_t number = string_pool_add(&sites->sites, sites->site.data, sites->site.size);
    if (number == sites->aligned.count)
        VEC_PUSH(&sites->aligned, (void *)xmemdup(sites->site.data, sites->site.size));
    return number;
}

static void name_java_frames(struct wait_sites *sites, struct stored_frame *frames)
{
    struct watched_process *watched = sites->blocked.thread->process;
    const struct process *process = tasks_process(collector_tasks(sites->collector), (uint32_t)watched->pid);
    if (process->ran_jit_code && !watched->has_run_jit_code)
        watched->hotspot = hotspot_attach(process, &sites->memory.memory);
    watched->has_run_jit_code = process->ran_jit_code;
    if (watched->hotspot)
        hotspot_name_frames(watched->hotspot, &sites->snapshot, &sites->blocked.native, &sites->memory.memory,
                            &sites->interpreted.interpreters->functions, frames);
}

/* Reading takes some microseconds, and to drop each wait that ends meanwhile would be unfair to short ones.
 * It is taken to be like the last that had the same pc and depth. */
uint32_t wait_sites_number(struct wait_sites *sites, const struct wait_reason *reason, bool has_run)
{
    const struct blocked_thread *blocked = &sites->blocked;
    struct watched_process *process = blocked->thread->process;
    const uint64_t place[] = {blocked->call->pc, blocked->call->sp};
    uint64_t *last = int_map_slot(&process->site_by_place, hash_bytes(place, sizeof place));
    if (has_run && *last)
        return (uint32_t)*last - 1;
    /* The collector may read the mappings again, after which the ranges of `native` are not to be followed.
     */
    struct raw_sample raw = {.t = sites->t,
                             .pid = (uint32_t)process->pid,
                             .tid = (uint32_t)blocked->thread->tid,
                             .user = &sites->snapshot,
                             .named = blocked->named};
    struct stored_sample sample;
    size_t count;
    struct stored_frame *frames = collector_frames(sites->collector, &raw, &sample, &count);
    if (!sites->native_only && count == blocked->native.count && !blocked->named)
        name_java_frames(sites, frames);
    uint32_t site = add_site(sites, reason, sample.flags, frames, count);
    if (!has_run)
        *last = site + 1;
    return site;
}

uint32_t wait_sites_unreadable(struct wait_sites *sites)
{
    return add_site(sites, &(struct wait_reason){WAIT_EVENT, .text = "unreadable"}, SAMPLE_BROKEN, NULL, 0);
}

const struct wait_site *wait_sites_at(const struct wait_sites *sites, uint32_t number, size_t *frame_count)
{
    *frame_count =
        (sites->sites.strings.items[number].size - sizeof(struct wait_site)) / sizeof(struct stored_frame);
    return sites->aligned.items[number];
}
