/* Describes and compares scopes. */
#include "analyzer/metrics/scope.h"

#include "common/base/selection.h"
#include "common/base/text.h"

bool scopes_alike(struct metric_scope a, struct metric_scope b)
{
    return text_equal(a.text, b.text) || (text_equal(a.method, b.method) && a.left_out == b.left_out);
}

void scope_remark(struct buffer *text, const char *remark)
{
    buffer_puts(text, text->size && *remark ? ", " : "");
    buffer_puts(text, remark);
}

static uint64_t hash_left_out(const struct run *run)
{
    struct int_map seen = {0};
    uint64_t sum = run->removed_processes > 0;
    VEC_EACH (process, &run->processes) {
        uint64_t hash = hash_bytes((*process)->name, strlen((*process)->name));
        if (!(*process)->selected && (*int_map_slot(&seen, hash))++ == 0)
            sum += hash;
    }
    int_map_free(&seen);
    return sum;
}

static void append_rules(struct buffer *text, const struct run *run)
{
    scope_remark(text, "selected by");
    for (int rule = 0; rule < SELECTION_RULES; rule++) {
        const struct property *patterns = property_find(&run->options, selection_keys[rule]);
        if (!patterns || patterns->kind != PROPERTY_TEXTS)
            continue;
        for (char *const *pattern = patterns->texts; *pattern; pattern++) {
            buffer_puts(text, " --");
            for (const char *c = selection_keys[rule]; *c; c++)
                buffer_putc(text, *c == '_' ? '-' : *c);
            buffer_putc(text, ' ');
            text_append_shell_word(text, *pattern);
        }
    }
}

void scope_add_processes(struct metric_scope *scope, const struct run *run, bool added_up,
                         struct string_pool *texts)
{
    bool stripped = added_up && run->removed_processes;
    if (!stripped && !run->cpus.count && !run->has_selection)
        return;
    struct buffer text = {0};
    scope_remark(&text, scope->text);
    scope_remark(&text, stripped ? "without the stripped processes" : "");
    if (run->cpus.count)
        buffer_printf(&text, "%severy process on %zu CPU%s", text.size ? ", " : "", run->cpus.count,
                      run->cpus.count == 1 ? "" : "s");
    scope->method = string_pool_intern(texts, buffer_text(&text));
    if (run->has_selection) {
        append_rules(&text, run);
        scope->left_out = hash_left_out(run);
    }
    scope->text = string_pool_intern(texts, buffer_text(&text));
    buffer_free(&text);
}
