/* Builds the list of commands. */
#include "launcher/bench/command_list.h"

#include "common/base/map.h"
#include "common/base/text.h"
#include "common/wire/meta.h"
#include "launcher/bench/parameters.h"

static bool check_counts(const struct command_options *listed, size_t typed, struct error *err)
{
    if (listed->names.count > typed)
        return fail(err, "there are more names (%zu) than commands (%zu)", listed->names.count, typed);
    VEC_EACH (name, &listed->names)
        if (!**name)
            return fail(err, "a name cannot be empty");
    for (enum hook hook = 0; hook < HOOKS; hook++)
        if (listed->hooks[hook].count > 1 && listed->hooks[hook].count != typed)
            return fail(err, "give --%s once, or once for each command", hook_name(hook));
    return true;
}

static bool read_parameters(const struct command_options *listed, parameter_scan *scan, struct error *err)
{
    VEC_EACH (text, &listed->lists)
        if (!scan_add_list(scan, *text, err))
            return false;
    VEC_EACH (text, &listed->ranges)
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

static bool fill_in(struct bench_command *command, const struct command_options *listed,
                    const string_list *typed, size_t position, const parameter_scan *scan, size_t combination,
                    struct error *err)
{
    for (enum hook hook = 0; hook < HOOKS; hook++) {
        const string_list *given = &listed->hooks[hook];
        if (given->count)
            command->hooks[hook] = scan_substitute(scan, combination, given->items[position % given->count]);
    }
    for (size_t i = 0; i < scan->count; i++)
        string_list_add(&command->meta, META_PARAMETER "%s=%s", scan->items[i].name,
                        scan_value(scan, combination, i));
    char *text = scan_substitute(scan, combination, typed->items[position]);
    const char *shell = listed->shell && !*listed->shell ? "/bin/sh" : listed->shell;
    bool split = shell ? command_line_for_shell(&command->line, shell, text, err)
                       : command_line_split(&command->line, text, err);
    VEC_EACH (assignment, &command->line.assignments)
        string_list_add(&command->meta, META_ENV "%s", *assignment);
    if (split && command->line.shell_syntax && !combination)
        warn_user("no shell runs '%s', so its %c is passed on as it is; add --shell if it needs one", text,
                  command->line.shell_syntax);
    free(text);
    return split;
}

bool bench_commands_expand(const struct command_options *listed, const string_list *typed,
                           bench_command_list *commands, struct error *err)
{
    parameter_scan scan = {0};
    struct string_pool taken = {0};
    bool valid = check_counts(listed, typed->count, err) && read_parameters(listed, &scan, err);
    for (size_t i = 0; valid && i < scan_combinations(&scan) * typed->count; i++) {
        size_t combination = i / typed->count, position = i % typed->count;
        const string_list *names = position < listed->names.count ? &listed->names : typed;
        VEC_PUSH(commands, {name_for(names->items[position], &scan, combination, &taken)});
        valid =
            fill_in(&commands->items[commands->count - 1], listed, typed, position, &scan, combination, err);
    }
    string_pool_free(&taken);
    scan_free(&scan);
    return valid;
}
