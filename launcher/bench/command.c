/* Copies commands, and runs their hooks. */
#include "launcher/bench/command.h"

#include "common/wire/meta.h"

const char *hook_name(enum hook hook)
{
    static const char *const names[HOOKS] = {"setup", "prepare", "conclude", "cleanup"};
    return names[hook];
}

bool bench_command_run_hook(const struct bench_command *command, enum hook hook, bool show_output,
                            struct error *err)
{
    char *script = command->hooks[hook];
    if (!script)
        return true;
    struct child child = {.words = (char *[]){"/bin/sh", "-c", script, NULL},
                          .directory = command->side ? command->side->directory : NULL};
    struct single_run outcome = {0};
    bool done = single_run_start(&child, show_output ? OUTPUT_SHOW : OUTPUT_KEEP_ERRORS, &outcome, err);
    if (done && outcome.status != 0) {
        char *how = single_run_describe_failure(&outcome);
        done = fail(err, "the %s command '%s' %s", hook_name(hook), script, how);
        free(how);
    }
    single_run_free(&outcome);
    return done;
}

struct bench_command bench_command_copy(const struct bench_command *command, const char *name)
{
    struct bench_command copy = {xstrdup(name)};
    string_list_extend(&copy.line.assignments, &command->line.assignments);
    string_list_add_all(&copy.line.words, command->line.words.items);
    for (size_t hook = 0; hook < HOOKS; hook++)
        copy.hooks[hook] = command->hooks[hook] ? xstrdup(command->hooks[hook]) : NULL;
    string_list_extend(&copy.meta, &command->meta);
    return copy;
}

void bench_commands_take_sides(bench_command_list *commands, const struct side sides[SIDES])
{
    static const char *const names[SIDES] = {META_SIDE_BASE, META_SIDE_HEAD};
    bench_command_list both = {0};
    VEC_EACH (command, commands) {
        for (size_t side = 0; side < SIDES; side++) {
            char *name = xformat("%s (%s)", command->name, names[side]);
            struct bench_command copy = bench_command_copy(command, name);
            free(name);
            copy.side = &sides[side];
            copy.shared_name = xstrdup(command->name);
            copy.is_head = side == SIDE_HEAD;
            string_list_add(&copy.meta, META_SIDE "=%s", names[side]);
            VEC_PUSH(&both, copy);
        }
    }
    bench_command_list_free(commands);
    *commands = both;
}

void bench_command_list_free(bench_command_list *commands)
{
    VEC_EACH (command, commands) {
        free(command->name);
        free(command->shared_name);
        command_line_free(&command->line);
        for (size_t hook = 0; hook < HOOKS; hook++)
            free(command->hooks[hook]);
        string_list_free(&command->meta);
        buffer_free(&command->cache.conditions);
        VEC_FREE(&command->wall_ns);
        VEC_FREE(&command->cpu_ns);
        reported_rounds_free(&command->reported);
        duet_fitness_free(&command->fitness);
        round_figures_free(&command->figures);
        free(command->first_failure);
    }
    VEC_FREE(commands);
}
