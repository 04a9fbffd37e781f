/* Parses options in the GNU manner, but for abbreviations: a later option would break them. */
#include "common/base/options.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <stdarg.h>

struct parser {
    const struct command_spec *command;
    void *settings;
    char **next, **end;
    struct error *err;
};

/* Finds an option by name, or by letter if `name` is NULL. The command's own hide the shared ones. */
static const struct option_spec *find(const struct parser *p, char letter, const char *name, size_t length,
                                      void **field)
{
    const struct option_spec *tables[] = {p->command->options, p->command->shared_options};
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (const struct option_spec *o = tables[t]; o && (o->letter || o->name); o++) {
            bool named = name && o->name && strlen(o->name) == length && memcmp(o->name, name, length) == 0;
            if (named || (!name && o->letter == letter)) {
                *field = (char *)p->settings + (t ? p->command->shared_offset : 0) + o->offset;
                return o;
            }
        }
    }
    return NULL;
}

/* `value` is what was joined to the option, if anything. */
static bool store(struct parser *p, const struct option_spec *o, void *field, const char *typed, char *value)
{
    if (!value && o->kind != OPTION_FLAG && o->kind != OPTION_OPTIONAL) {
        if (p->next == p->end)
            return fail(p->err, "%s needs a value: %s", typed, o->value_name);
        value = *p->next++;
    }
    switch (o->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return !value || fail(p->err, "%s takes no value", typed);
    case OPTION_TEXT:
    case OPTION_OPTIONAL:
        *(const char **)field = value ? value : "";
        return true;
    case OPTION_LIST:
        VEC_PUSH((string_list *)field, value);
        return true;
    case OPTION_COUNT:
        return text_to_u64(value, field) || fail(p->err, "%s needs a whole number, not '%s'", typed, value);
    case OPTION_NUMBER:
        return text_to_double(value, field) || fail(p->err, "%s needs a number, not '%s'", typed, value);
    }
    return false;
}

static bool parse_long(struct parser *p, char *word)
{
    size_t length = strcspn(word, "=");
    char typed[80];
    snprintf(typed, sizeof typed, "%.*s", (int)length, word);
    void *field;
    const struct option_spec *o = find(p, 0, word + 2, length - 2, &field);
    if (!o)
        return fail(p->err, "unknown option %s", typed);
    return store(p, o, field, typed, word[length] ? word + length + 1 : NULL);
}

static bool parse_letters(struct parser *p, char *word)
{
    for (char *c = word + 1; *c; c++) {
        char typed[] = {'-', *c, '\0'};
        void *field;
        const struct option_spec *o = find(p, *c, NULL, 0, &field);
        if (!o)
            return fail(p->err, "unknown option %s", typed);
        if (o->kind != OPTION_FLAG)
            return store(p, o, field, typed, c[1] ? c + 1 : NULL);
        *(bool *)field = true;
    }
    return true;
}

enum options_result options_parse(const struct command_spec *command, int argc, char **argv, void *settings,
                                  struct operands *operands, struct error *err)
{
    struct parser p = {command, settings, argv + 1, argv + argc, err};
    *operands = (struct operands){0};
    bool only_operands = false;
    while (p.next < p.end) {
        char *word = *p.next++;
        if (only_operands) {
            VEC_PUSH(&operands->words, word);
        } else if (word[0] != '-' || !word[1]) {
            VEC_PUSH(&operands->words, word);
            operands->before_dashes++;
            only_operands = command->options_come_first;
        } else if (text_equal(word, "--")) {
            only_operands = true;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            return OPTIONS_HELP;
        } else if (!(word[1] == '-' ? parse_long(&p, word) : parse_letters(&p, word))) {
            return OPTIONS_WRONG;
        }
    }
    string_list_terminate(&operands->words);
    return OPTIONS_OK;
}

bool options_read(const struct command_spec *command, int argc, char **argv, void *settings,
                  struct operands *operands, int *status)
{
    struct error err;
    enum options_result result = options_parse(command, argc, argv, settings, operands, &err);
    *status = result == OPTIONS_WRONG ? options_wrong(command, "%s", err.message) : STATUS_DONE;
    if (result == OPTIONS_HELP)
        options_print_help(command, stdout);
    return result == OPTIONS_OK;
}

static void free_lists(const struct option_spec *o, char *settings)
{
    for (; o && (o->letter || o->name); o++)
        if (o->kind == OPTION_LIST)
            VEC_FREE((string_list *)(settings + o->offset));
}

void options_free(const struct command_spec *command, void *settings, struct operands *operands)
{
    if (settings) {
        free_lists(command->options, settings);
        free_lists(command->shared_options, (char *)settings + command->shared_offset);
    }
    VEC_FREE(&operands->words);
}

int options_run(const struct command_spec *command, int argc, char **argv, void *settings,
                int (*run)(void *settings, const string_list *operands))
{
    struct operands operands;
    int status;
    if (options_read(command, argc, argv, settings, &operands, &status))
        status = run(settings, &operands.words);
    options_free(command, settings, &operands);
    return status;
}

int options_wrong(const struct command_spec *command, const char *format, ...)
{
    struct error complaint;
    va_list args;
    va_start(args, format);
    vsnprintf(complaint.message, sizeof complaint.message, format, args);
    va_end(args);
    warn_user("%s; see '%s --help'", complaint.message, command->name);
    return STATUS_USAGE;
}

static void push_option(const struct option_spec *o, const char *value, string_list *words)
{
    if (o->name) {
        VEC_PUSH(words, value ? xformat("--%s=%s", o->name, value) : xformat("--%s", o->name));
        return;
    }
    VEC_PUSH(words, xformat("-%c", o->letter));
    if (value)
        VEC_PUSH(words, xstrdup(value));
}

void options_to_words(const struct option_spec *options, const void *settings, string_list *words)
{
    for (const struct option_spec *o = options; o->letter || o->name; o++) {
        const void *field = (const char *)settings + o->offset;
        char number[40];
        if (o->kind == OPTION_FLAG && *(const bool *)field) {
            push_option(o, NULL, words);
        } else if ((o->kind == OPTION_TEXT || o->kind == OPTION_OPTIONAL) && *(char *const *)field) {
            push_option(o, *(char *const *)field, words);
        } else if (o->kind == OPTION_LIST) {
            VEC_EACH (value, (const string_list *)field)
                push_option(o, *value, words);
        } else if (o->kind == OPTION_COUNT && *(const uint64_t *)field) {
            snprintf(number, sizeof number, "%" PRIu64, *(const uint64_t *)field);
            push_option(o, number, words);
        } else if (o->kind == OPTION_NUMBER && *(const double *)field > 0) {
            snprintf(number, sizeof number, "%.17g", *(const double *)field);
            push_option(o, number, words);
        }
    }
}
