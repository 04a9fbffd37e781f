/* Reads a run's status and labels. */
#include "analyzer/metrics/run_facts.h"

#include "common/base/text.h"

const char *run_meta(const struct run *run, const char *key)
{
    return json_string_value(json_object_get(run->meta, key));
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

json_t *run_labels(const struct run *run)
{
    json_t *labels = json_object(), *value;
    const char *key;
    json_object_foreach (run->meta, key, value)
        if (text_starts_with(key, META_PARAMETER))
            json_object_set(labels, key, value);
    json_object_foreach (run->tags, key, value) {
        char *label = xformat("tag.%s", key);
        json_object_set(labels, label, value);
        free(label);
    }
    return labels;
}

char *command_line_of(const string_list *words)
{
    struct buffer line = {0};
    VEC_EACH (word, words) {
        buffer_puts(&line, line.size ? " " : "");
        text_append_shell_word(&line, *word);
    }
    return buffer_take(&line);
}
