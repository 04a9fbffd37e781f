/* Builds the contenders. */
#include "launcher/bench/command_list.h"

#include "common/base/map.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/bench/parameters.h"

static bool check_counts(const struct lineup *lineup, size_t commands, struct error *err)
{
    if (lineup->names.count > commands)
        return fail(err, "there are more names (%zu) than commands (%zu)", lineup->names.count, commands);
    VEC_EACH (name, &lineup->names)
        if (!**name)
            return fail(err, "a name cannot be empty");
    for (enum hook hook = 0; hook < HOOKS; hook++)
        if (lineup->hooks[hook].count > 1 && lineup->hooks[hook].count != commands)
            return fail(err, "give --%s once, or once for each command", hook_name(hook));
    return true;
}

static bool read_parameters(const struct lineup *lineup, parameter_scan *scan, struct error *err)
{
    VEC_EACH (text, &lineup->lists)
        if (!scan_add_list(scan, *text, err))
            return false;
    VEC_EACH (text, &lineup->ranges)
        if (!scan_add_range(scan, *text, err))
            return false;
    return true;
}

/* Runs are grouped by name, so a name shows every parameter, and a repeat is numbered. */
static char *name_for(const char *pattern, const parameter_scan *scan, size_t combination,
                      struct string_pool *taken)
{
    struct buffer name = {0};
    char *filled = scan_substitute(scan, combination, pattern);
    buffer_puts(&name, filled);
    free(filled);
    for (size_t i = 0; i < scan->count; i++) {
        char *placeholder = xformat("{%s}", scan->items[i].name);
        if (!strstr(pattern, placeholder))
            buffer_printf(&name, " (%s=%s)", scan->items[i].name, scan_value(scan, combination, i));
        free(placeholder);
    }
    size_t plain = name.size;
    for (size_t n = 2; string_pool_find(taken, buffer_text(&name), name.size) != STRING_POOL_MISSING; n++) {
        buffer_truncate(&name, plain);
        buffer_printf(&name, " #%zu", n);
    }
    string_pool_add(taken, buffer_text(&name), name.size);
    return buffer_take(&name);
}

static bool fill_in(struct contender *contender, const struct lineup *lineup, const string_list *commands,
                    size_t command, const parameter_scan *scan, size_t combination, struct error *err)
{
    for (enum hook hook = 0; hook < HOOKS; hook++) {
        const string_list *given = &lineup->hooks[hook];
        if (given->count)
            contender->hooks[hook] = scan_substitute(scan, combination, given->items[command % given->count]);
    }
    for (size_t i = 0; i < scan->count; i++)
        VEC_PUSH(&contender->meta,
                 xformat(META_PARAMETER "%s=%s", scan->items[i].name, scan_value(scan, combination, i)));
    char *text = scan_substitute(scan, combination, commands->items[command]);
    const char *shell = lineup->shell && !*lineup->shell ? "/bin/sh" : lineup->shell;
    bool split = shell ? command_line_for_shell(&contender->line, shell, text, err)
                       : command_line_split(&contender->line, text, err);
    VEC_EACH (assignment, &contender->line.assignments)
        VEC_PUSH(&contender->meta, xformat(META_ENV "%s", *assignment));
    if (split && contender->line.shell_syntax && !combination)
        warn_user("no shell runs '%s', so its %c is passed on as it is; add --shell if it needs one", text,
                  contender->line.shell_syntax);
    free(text);
    return split;
}

bool lineup_expand(const struct lineup *lineup, const string_list *commands, contender_list *contenders,
                   struct error *err)
{
    parameter_scan scan = {0};
    struct string_pool taken = {0};
    bool valid = check_counts(lineup, commands->count, err) && read_parameters(lineup, &scan, err);
    for (size_t i = 0; valid && i < scan_combinations(&scan) * commands->count; i++) {
        size_t combination = i / commands->count, command = i % commands->count;
        const string_list *names = command < lineup->names.count ? &lineup->names : commands;
        VEC_PUSH(contenders, {name_for(names->items[command], &scan, combination, &taken)});
        valid = fill_in(&contenders->items[contenders->count - 1], lineup, commands, command, &scan,
                        combination, err);
    }
    string_pool_free(&taken);
    scan_free(&scan);
    return valid;
}
