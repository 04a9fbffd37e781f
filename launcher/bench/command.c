/* Runs a contender's hooks. */
#include "launcher/bench/command.h"

#include "launcher/driver/single_run.h"

const char *hook_name(enum hook hook)
{
    static const char *const names[HOOKS] = {"setup", "prepare", "conclude", "cleanup"};
    return names[hook];
}

bool contender_run_hook(const struct contender *contender, enum hook hook, bool show_output,
                        struct error *err)
{
    char *script = contender->hooks[hook];
    if (!script)
        return true;
    struct child child = {.words = (char *[]){"/bin/sh", "-c", script, NULL}};
    struct trial outcome = {0};
    bool done = trial_start(&child, show_output ? OUTPUT_SHOW : OUTPUT_KEEP_ERRORS, &outcome, err);
    if (done && outcome.status != 0) {
        char *how = trial_describe_failure(&outcome);
        done = fail(err, "the %s command '%s' %s", hook_name(hook), script, how);
        free(how);
    }
    trial_free(&outcome);
    return done;
}

void contender_list_free(contender_list *contenders)
{
    VEC_EACH (contender, contenders) {
        free(contender->name);
        command_line_free(&contender->line);
        for (size_t hook = 0; hook < HOOKS; hook++)
            free(contender->hooks[hook]);
        string_list_free(&contender->meta);
        VEC_FREE(&contender->wall_ns);
        free(contender->first_failure);
    }
    VEC_FREE(contenders);
}
