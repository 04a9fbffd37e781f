/* Word splitting. */
#include "launcher/bench/shell_words.h"

#include "common/base/text.h"

#include <ctype.h>

#define BLANKS " \t\r\n"

static bool is_assignment(const char *text)
{
    const char *c = text;
    while (*c == '_' || isalnum((unsigned char)*c))
        c++;
    return c > text && *c == '=' && !isdigit((unsigned char)*text);
}

/* `at` follows the opening quote. Returns what follows the closing one, or NULL if there is none. */
static const char *read_quoted(const char *at, char quote, struct buffer *word)
{
    for (; *at != quote; at++) {
        if (!*at)
            return NULL;
        if (quote == '"' && *at == '\\' && at[1] && strchr("\"\\$`", at[1]))
            at++;
        buffer_putc(word, *at);
    }
    return at + 1;
}

/* Returns what follows the word, or NULL if a quote is left open. */
static const char *read_word(const char *at, struct buffer *word, char *shell_syntax)
{
    if (*at == '~' && !*shell_syntax)
        *shell_syntax = *at;
    while (at && *at && !strchr(BLANKS, *at)) {
        char c = *at++;
        if (c == '\'' || c == '"') {
            at = read_quoted(at, c, word);
        } else if (c == '\\' && *at) {
            buffer_putc(word, *at++);
        } else {
            if (!*shell_syntax && strchr("|&;<>$`*", c))
                *shell_syntax = c;
            buffer_putc(word, c);
        }
    }
    return at;
}

bool command_line_split(struct command_line *line, const char *text, struct error *err)
{
    *line = (struct command_line){0};
    for (const char *at = text; *(at += strspn(at, BLANKS));) {
        if (text_starts_with(at, "\\\n")) {
            at += 2;
            continue;
        }
        string_list *list = !line->words.count && is_assignment(at) ? &line->assignments : &line->words;
        struct buffer word = {0};
        at = read_word(at, &word, &line->shell_syntax);
        VEC_PUSH(list, buffer_take(&word));
        if (!at)
            return fail(err, "a quote is not closed in: %s", text);
    }
    string_list_terminate(&line->words);
    return line->words.count || fail(err, "'%s' names no program to run", text);
}

bool command_line_for_shell(struct command_line *line, const char *shell, const char *text, struct error *err)
{
    if (!command_line_split(line, shell, err))
        return false;
    string_list_add_all(&line->words, (char *[]){"-c", (char *)text, NULL});
    return true;
}

void command_line_free(struct command_line *line)
{
    string_list_free(&line->assignments);
    string_list_free(&line->words);
}
