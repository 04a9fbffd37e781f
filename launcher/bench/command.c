/* Runs a command's hooks. */
#include "launcher/bench/command.h"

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
    struct child child = {.words = (char *[]){"/bin/sh", "-c", script, NULL}};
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

void bench_command_list_free(bench_command_list *commands)
{
    VEC_EACH (command, commands) {
        free(command->name);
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
