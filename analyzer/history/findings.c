/* Groups the changes of all benchmarks by where they are. */
#include "analyzer/history/stages.h"

#include <math.h>

static double size_of(const struct history_change *change)
{
    return fabs(log(change->after / change->before));
}

static int size_order(const void *left, const void *right)
{
    const struct history_change *a = *(const struct history_change *const *)left;
    const struct history_change *b = *(const struct history_change *const *)right;
    double sizes[] = {isnan(size_of(a)) ? INFINITY : size_of(a), isnan(size_of(b)) ? INFINITY : size_of(b)};
    return ORDER(sizes[1], sizes[0]) ?: ORDER(a->benchmark, b->benchmark) ?: ORDER(a, b);
}

static int finding_order(const void *left, const void *right)
{
    const struct history_change *a = ((const struct history_finding *)left)->changes.items[0];
    const struct history_change *b = ((const struct history_finding *)right)->changes.items[0];
    return ORDER(a->kind == CHANGE_DRIFT, b->kind == CHANGE_DRIFT)
               ?: history_point_order(a->first->point, b->first->point) ?: ORDER(a->kind, b->kind);
}

/* One cause made them all, so it lies where their ranges overlap. */
static void narrow(struct history_finding *finding, const struct history_change *change)
{
    if (history_point_order(change->old_end->point, finding->old_end) > 0)
        finding->old_end = change->old_end->point;
    if (history_point_order(change->new_end->point, finding->new_end) < 0)
        finding->new_end = change->new_end->point;
}

void history_group_findings(struct history *history)
{
    struct int_map numbers = {0};
    VEC_EACH (benchmark, &history->benchmarks) {
        VEC_EACH (change, &benchmark->changes) {
            /* A drift has no one place, so those of a benchmark are a finding. */
            uint64_t key[] = {change->kind, change->kind == CHANGE_DRIFT ? (uintptr_t)benchmark
                                                                         : change->first->point->place};
            uint64_t *number = int_map_slot(&numbers, hash_bytes(key, sizeof key));
            if (!*number || !history->findings.items) {
                VEC_PUSH(&history->findings, {.old_end = change->old_end->point, change->new_end->point});
                *number = history->findings.count;
            }
            struct history_finding *finding = &history->findings.items[*number - 1];
            VEC_PUSH(&finding->changes, change);
            if (change->kind != CHANGE_DRIFT)
                narrow(finding, change);
            else if (history_point_order(change->new_end->point, finding->new_end) > 0)
                finding->new_end = change->new_end->point;
        }
    }
    VEC_EACH (finding, &history->findings)
        VEC_SORT(&finding->changes, size_order);
    VEC_SORT(&history->findings, finding_order);
    int_map_free(&numbers);
}

size_t history_finding_commits(const struct history_finding *finding)
{
    const struct commit *old = finding->old_end->commit, *new = finding->new_end->commit;
    return old && new && old->rank &&new->rank > old->rank ? new->rank - old->rank : 0;
}
