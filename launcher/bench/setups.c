/* Judges setups by their words. */
#include "launcher/bench/setups.h"

#include "common/base/map.h"
#include "common/base/text.h"

static const char *script_of(const struct bench_command *command, enum hook hook)
{
    return command->hooks[hook] ? command->hooks[hook] : "";
}

/* All that is run in the command's turn. The caller frees it. */
static char *turn_text(const struct bench_command *command)
{
    struct buffer text = {0};
    VEC_EACH (word, &command->line.assignments)
        buffer_printf(&text, "%s\n", *word);
    VEC_EACH (word, &command->line.words)
        buffer_printf(&text, "%s\n", *word ? *word : "");
    buffer_puts(&text, script_of(command, HOOK_PREPARE));
    return buffer_take(&text);
}

bool setups_alone_differ(const bench_command_list *commands)
{
    struct string_pool turns = {0};
    VEC(const char *) setups = {0}; /* of the first command with each turn */
    bool differ = false;
    VEC_EACH (command, commands) {
        char *turn = turn_text(command);
        uint32_t id = string_pool_add(&turns, turn, strlen(turn));
        free(turn);
        if (id >= setups.count)
            VEC_PUSH(&setups, script_of(command, HOOK_SETUP));
        else
            differ |= !text_equal(setups.items[id], script_of(command, HOOK_SETUP));
    }
    string_pool_free(&turns);
    VEC_FREE(&setups);
    return differ;
}

#define SEPARATORS " \t\n'\"<>|&;()="

static bool has_word(const char *script, const char *word)
{
    for (const char *at = script; (at = strstr(at, word)); at++)
        if ((at == script || strchr(SEPARATORS, at[-1])) && strchr(SEPARATORS, at[strlen(word)]))
            return true;
    return false;
}

static bool names_own_file(const struct bench_command *command, const char *other_setup)
{
    char *turn = turn_text(command), *words = xstrdup(script_of(command, HOOK_SETUP));
    bool found = false;
    for (char *rest = words, *word; !found && (word = strsep(&rest, SEPARATORS));)
        found = *word && !has_word(other_setup, word) && strstr(turn, word) && access(word, F_OK) == 0;
    free(turn);
    free(words);
    return found;
}

bool setups_may_clash(const bench_command_list *commands)
{
    const char *last = script_of(&commands->items[commands->count - 1], HOOK_SETUP);
    VEC_EACH (command, commands)
        if (command->hooks[HOOK_SETUP] && *last && !text_equal(command->hooks[HOOK_SETUP], last) &&
            !names_own_file(command, last))
            return true;
    return false;
}
