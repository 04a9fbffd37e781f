/* A stack's caller comes before it, so one pass finds the function that answers for each. */
#include "analyzer/profile/waits.h"

#include <sys/param.h>

enum { MOST_SPLITS = 6 };

char *wait_reason_named(const struct function *function)
{
    size_t length = strlen(function->name);
    bool is_reason = function->language && text_equal(function->language, WAIT_LANGUAGE) && length >= 2;
    return is_reason ? xmemdup(function->name + 1, length - 2) : xstrdup("unknown");
}

static int claim_of(const struct function *function)
{
    static const int by_owner[CODE_OWNERS] = {[OWNER_USER] = 4, [OWNER_DEPENDENCY] = 3, [OWNER_RUNTIME] = 2};
    if (function->kind == CODE_UNKNOWN ||
        (function->language && text_equal(function->language, WAIT_LANGUAGE)))
        return 0;
    /* In a static program, the C library is told from the rest by having no source. */
    return 3 * MAX(by_owner[function->owner], 1) + (function->file ? 2 : !function->nameless);
}

static int longest_first(const void *a, const void *b)
{
    const struct wait_row *x = a, *y = b;
    if (x->time.weight != y->time.weight)
        return ORDER(y->time.weight, x->time.weight);
    int by_reason = strcmp(x->reason, y->reason);
    return by_reason            ? by_reason
           : x->line != y->line ? ORDER(x->line, y->line)
                                : ORDER(x->function, y->function);
}

uint32_t *wait_frames_of(const struct profile *profile)
{
    const struct function *functions = profile->functions.items;
    const struct profile_frame *frames = profile->frames.items;
    uint32_t *waiters = xcalloc(profile->stacks.count, sizeof *waiters);
    VEC_EACH (stack, &profile->stacks) {
        const struct profile_location *location = &profile->locations.items[stack->location];
        uint32_t waiter = stack->caller == PROFILE_NONE ? PROFILE_NONE : waiters[stack->caller];
        for (uint32_t at = location->first_frame; at < location->first_frame + location->frame_count; at++)
            if (claim_of(&functions[frames[at].function]) >=
                (waiter == PROFILE_NONE ? 1 : claim_of(&functions[frames[waiter].function])))
                waiter = at;
        waiters[stack - profile->stacks.items] = waiter;
    }
    return waiters;
}

wait_row_list wait_rows_of(const struct profile *profile)
{
    wait_row_list rows = {0};
    struct string_pool keys = {0};
    const struct function *functions = profile->functions.items;
    uint32_t *waiters = wait_frames_of(profile);
    VEC_EACH (stack, &profile->stacks) {
        uint32_t at = waiters[stack - profile->stacks.items],
                 last = profile_function_at(profile, stack->location);
        const struct profile_frame *waiter = at == PROFILE_NONE ? NULL : &profile->frames.items[at];
        if (!stack->self.samples)
            continue;
        struct profile_frame call = waiter ? *waiter : (struct profile_frame){PROFILE_NONE};
        const uint32_t key[] = {call.function, call.line, last};
        uint32_t index = string_pool_add(&keys, key, sizeof key);
        if (index >= rows.count) {
            VEC_PUSH(&rows, {waiter ? &functions[call.function] : NULL, call.file, call.line,
                             wait_reason_named(&functions[last])});
        }
        tally_add(&rows.items[index].time, stack->self);
    }
    free(waiters);
    string_pool_free(&keys);
    VEC_SORT(&rows, longest_first);
    return rows;
}

void wait_rows_free(wait_row_list *rows)
{
    VEC_EACH (row, rows)
        free(row->reason);
    VEC_FREE(rows);
}

static struct time_split split_of(const struct run *run, const struct thread_time *time,
                                  const struct process *process, uint64_t life_ns)
{
    struct time_split split = {process->name, time->pid, time->tid, life_ns, MIN(time->running_ns, life_ns)};
    split.ready_ns = MIN(time->ready_ns, life_ns - split.running_ns);
    split.blocked_ns = life_ns - split.running_ns - split.ready_ns;
    VEC_EACH (thread, &run->profile.threads)
        if (thread->tid == time->tid && time->tid != time->pid && thread->name)
            split.name = thread->name;
    return split;
}

static int longest_lived_first(const void *a, const void *b)
{
    const struct time_split *x = a, *y = b;
    return ORDER(y->life_ns, x->life_ns) ?: ORDER(x->tid, y->tid);
}

time_split_list run_time_splits(const struct run *run)
{
    time_split_list splits = {0};
    VEC_EACH (time, &run->profile.thread_times) {
        const struct process *process = run_process_at(run, time->pid, time->t - time->life_ns / 2);
        if (!process || run->wall_ns == UNMEASURED)
            continue;
        bool is_command = process->index == 0 && time->tid == time->pid;
        if (is_command || time->life_ns >= run->wall_ns / 2)
            VEC_PUSH(&splits, split_of(run, time, process,
                                       is_command ? run->wall_ns : MIN(time->life_ns, run->wall_ns - 1)));
    }
    VEC_SORT(&splits, longest_lived_first);
    splits.count = MIN(splits.count, MOST_SPLITS);
    return splits;
}
