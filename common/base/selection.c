/* Matches processes against patterns. */
#include "common/base/selection.h"

#include "common/base/pattern.h"
#include "common/base/text.h"

const char *const selection_keys[SELECTION_RULES] = {"only", "skip", "only_command", "skip_command"};

bool selection_add(struct selection *selection, enum selection_rule rule, const char *source,
                   struct error *err)
{
    struct pattern *pattern = pattern_new(source, err);
    if (pattern)
        VEC_PUSH(&selection->patterns, {rule, pattern});
    return pattern != NULL;
}

void selection_free(struct selection *selection)
{
    VEC_EACH (entry, &selection->patterns)
        pattern_free(entry->pattern);
    VEC_FREE(&selection->patterns);
}

static bool matches(const struct selection_pattern *entry, const char *exe, const string_list *argv)
{
    if (entry->rule == SELECT_ONLY || entry->rule == SELECT_SKIP)
        return (exe && pattern_matches(entry->pattern, path_base_name(exe))) ||
               (argv->count && pattern_matches(entry->pattern, path_base_name(argv->items[0])));
    struct buffer line = {0};
    VEC_EACH (word, argv)
        buffer_printf(&line, "%s%s", word == argv->items ? "" : " ", *word);
    bool matched = argv->count && pattern_matches(entry->pattern, buffer_text(&line));
    buffer_free(&line);
    return matched;
}

bool selection_includes(const struct selection *selection, const char *exe, const string_list *argv)
{
    bool asked[SELECTION_RULES] = {0};
    bool matched[SELECTION_RULES] = {0};
    VEC_EACH (entry, &selection->patterns) {
        asked[entry->rule] = true;
        matched[entry->rule] = matched[entry->rule] || matches(entry, exe, argv);
    }
    return asked[SELECT_ONLY] == matched[SELECT_ONLY] &&
           asked[SELECT_ONLY_COMMAND] == matched[SELECT_ONLY_COMMAND] && !matched[SELECT_SKIP] &&
           !matched[SELECT_SKIP_COMMAND];
}
