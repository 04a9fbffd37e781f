/* A process that ends is charged to the one that waits for it, so the sum over a tree loses nothing. */
#include "launcher/background/descendants.h"

#include "common/base/map.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void list_all(const struct descendants *descendants, pid_list *pids)
{
    VEC_EACH (root, &descendants->roots)
        process_tree_list(&(struct process_tree){.root = *root}, pids);
}

static void add_reaped(const pid_list *pids, struct usage *sum)
{
    struct process_stat stat;
    VEC_EACH (pid, pids)
        if (process_stat_read(*pid, &stat))
            usage_add(sum, &stat.children);
}

static bool reset_peak(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/clear_refs", pid);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool reset = write(fd, "5", 1) == 1;
    close(fd);
    return reset;
}

void descendants_begin(struct descendants *descendants)
{
    list_all(descendants, &descendants->first);
    descendants->first_usage = xcalloc(descendants->first.count, sizeof(struct usage));
    descendants->peaks_reset = true;
    for (size_t i = 0; i < descendants->first.count; i++) {
        struct process_stat stat;
        pid_t pid = descendants->first.items[i];
        bool found = process_stat_read(pid, &stat);
        descendants->first_usage[i] = found ? stat.own : usage_unmeasured();
        descendants->peaks_reset &= !found || stat.ended || reset_peak(pid);
    }
    descendants->reaped = usage_unmeasured();
    add_reaped(&descendants->roots, &descendants->reaped);
    add_reaped(&descendants->first, &descendants->reaped);
}

void descendants_free(struct descendants *descendants)
{
    VEC_FREE(&descendants->roots);
    VEC_FREE(&descendants->first);
    free(descendants->first_usage);
}

void descendants_add_others(const struct descendants *descendants, struct usage *usage)
{
    struct usage before = descendants->reaped, after = usage_unmeasured();
    struct process_stat stat;
    struct int_map stayed = {0};
    for (size_t i = 0; i < descendants->first.count; i++) {
        if (process_stat_read(descendants->first.items[i], &stat))
            *int_map_slot(&stayed, (uint64_t)descendants->first.items[i]) = true;
        else
            usage_add(&before, &descendants->first_usage[i]);
    }
    pid_list last = {0};
    list_all(descendants, &last);
    add_reaped(&descendants->roots, &after);
    add_reaped(&last, &after);
    VEC_EACH (pid, &last) {
        if (int_map_find(&stayed, (uint64_t)*pid) || !process_stat_read(*pid, &stat))
            continue;
        process_refine_times(*pid, &stat.own);
        if (descendants->peaks_reset)
            stat.own.of[USAGE_MAX_RSS_BYTES] = process_peak_rss_bytes(*pid);
        usage_add(&after, &stat.own);
    }
    for (size_t field = 0; field < USAGE_FIELDS; field++)
        if (after.of[field] != UNMEASURED && before.of[field] != UNMEASURED)
            after.of[field] -= before.of[field] < after.of[field] ? before.of[field] : after.of[field];
    usage_add(usage, &after);
    VEC_FREE(&last);
    int_map_free(&stayed);
}
