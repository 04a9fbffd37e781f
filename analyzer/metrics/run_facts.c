/* Reads a run's status and labels. */
#include "analyzer/metrics/run_facts.h"

#include "common/base/text.h"

const char *run_meta(const struct run *run, const char *key)
{
    return property_text(&run->meta, key);
}

bool run_is_of_server(const struct run *run)
{
    const char *role = run_meta(run, META_ROLE);
    return role && text_equal(role, META_ROLE_SERVER);
}

bool run_is_lean(const struct run *run)
{
    return property_find(&run->options, "lean") != NULL;
}

bool run_is_duet(const struct run *run)
{
    return run_meta(run, META_DUET) != NULL;
}

bool run_is_imported(const struct run *run)
{
    return run_meta(run, META_IMPORTED) != NULL;
}

enum run_status run_status_of(const struct run *run)
{
    if (!run->complete)
        return RUN_INCOMPLETE;
    /* A background recording has no command, and so neither a code nor a signal. */
    if (run->timed_out || run->exit.signal > 0 || (run->exit.code > 0 && !run_meta(run, META_ANY_STATUS)))
        return RUN_FAILED;
    const char *role = run_meta(run, META_ROLE);
    return role && text_equal(role, META_ROLE_PROFILE) ? RUN_FOR_PROFILE : RUN_OK;
}

const char *run_status_name(enum run_status status)
{
    static const char *const names[] = {"ok", "profile", "failed", "incomplete"};
    return names[status];
}

property_list run_labels(const struct run *run, struct string_pool *keys)
{
    property_list labels = {0};
    VEC_EACH (entry, &run->meta)
        if (text_starts_with(entry->key, META_PARAMETER))
            VEC_PUSH(&labels, *entry);
    VEC_EACH (label, &labels)
        string_pool_intern(keys, label->key);
    VEC_EACH (tag, &run->tags) {
        VEC_PUSH(&labels, *tag);
        labels.items[labels.count - 1].key = string_pool_take(keys, xformat("tag.%s", tag->key));
    }
    return labels;
}
