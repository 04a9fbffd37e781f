/* Looks at the words as typed, since some of them stop the parser. */
#include "launcher/bench/habits.h"

#include "common/base/text.h"

#include <unistd.h>

static bool is_stream(const char *value)
{
    return words_hold("null pipe inherit", value, strlen(value));
}

static bool is_shell(const char *value)
{
    const char *name = path_base_name(value);
    size_t length = strcspn(name, " ");
    /* 'bash script' is a command to time; 'bash --norc' is a shell. */
    return words_hold("sh bash dash zsh ksh fish ash nu pwsh none default", name, length) &&
           (!name[length] || (text_starts_with(name + length, " -") && !strstr(name, " -c")));
}

static bool is_no_file(const char *value)
{
    return access(value, F_OK) != 0;
}

static const struct habit {
    const char *options;
    bool (*applies)(const char *value); /* or NULL for always */
    bool apart;                         /* only if the value is a word of its own */
    const char *advice;
} habits[] = {
    {"--output", is_stream, false, "names the recording; for the commands' output, give --stdout"},
    {"--shell", is_shell, true,
     "takes a shell only as in --shell=bash, so the next word is timed as a command"},
    {"-i", is_no_file, true, "names the input; to go on after a failure, give --ignore-failure"},
    {"--reference", NULL, false, "is hyperfine's; the first command is the base here"},
    {"--export-json --export-csv --export-markdown --export-asciidoc --export-orgmode", NULL, false,
     "is hyperfine's; give -o FILE and then use 'assay export', or run 'assay hyperfine'"},
};

/* What is left of the command line. */
struct cursor {
    char **word, **end;
};

static bool is_option(const char *word, const char *options)
{
    size_t length = strcspn(word, "=");
    return length && words_hold(options, word, length);
}

static void warn_of(const struct cursor *at)
{
    const char *word = *at->word, *joined = strchr(word, '=');
    const char *value = joined ? joined + 1 : at->word + 1 < at->end ? at->word[1] : NULL;
    for (const struct habit *habit = habits; habit < habits + COUNT_OF(habits); habit++)
        if (is_option(word, habit->options) && !(habit->apart && joined) &&
            (!habit->applies || (value && habit->applies(value))))
            warn_user("%.*s %s", (int)strcspn(word, "="), word, habit->advice);
}

/* Moves past one of these options and returns its value; or NULL. */
static const char *take_value(struct cursor *at, const char *options)
{
    const char *joined = strchr(*at->word, '=');
    if (!is_option(*at->word, options) || (!joined && at->word + 1 == at->end))
        return NULL;
    at->word += joined ? 1 : 2;
    return joined ? joined + 1 : at->word[-1];
}

/* Whether a bare name and that many more words follow one of these options. */
static bool has_loose_values(const struct cursor *at, const char *options, int count)
{
    return words_hold(options, *at->word, strlen(*at->word)) && at->end - at->word > count + 1 &&
           !strchr(at->word[1], '=');
}

static const char *find_step(struct cursor at)
{
    for (const char *step; at.word < at.end; at.word++)
        if ((step = take_value(&at, "-D --parameter-step-size")))
            return step;
    return NULL;
}

static bool rename_option(struct cursor *at, string_list *words)
{
    static const char *const names[][2] = {
        {"-S", "--shell"}, {"-C", "--conclude"}, {"--command-name", "--name"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = take_value(at, names[i][0]);
        if (value && !(text_equal(names[i][0], "-S") && text_equal(value, "none")))
            string_list_add(words, "%s=%s", names[i][1], value);
        if (value)
            return true;
    }
    return false;
}

string_list habits_translate(int argc, char **argv)
{
    struct cursor at = {argv + 1, argv + 1};
    while (at.end < argv + argc && !text_equal(*at.end, "--"))
        at.end++;
    const char *step = find_step(at);
    bool has_scan = false;
    for (struct cursor each = at; each.word < each.end; each.word++)
        has_scan |= has_loose_values(&each, "-P --parameter-scan", 2);
    string_list words = {0};
    string_list_add(&words, "%s", argv[0]);
    while (at.word < at.end) {
        char **word = at.word;
        if (has_loose_values(&at, "-L --parameter-list", 1)) {
            string_list_add(&words, "--parameter-list=%s=%s", word[1], word[2]);
            at.word += 3;
        } else if (has_loose_values(&at, "-P --parameter-scan", 2)) {
            string_list_add(&words, "--parameter-scan=%s=%s..%s:%s", word[1], word[2], word[3], step ?: "1");
            at.word += 4;
        } else if (words_hold("-N --shell=none", *word, strlen(*word))) {
            at.word++;
        } else if (!rename_option(&at, &words) &&
                   !(has_scan && take_value(&at, "-D --parameter-step-size"))) {
            warn_of(&at);
            string_list_add(&words, "%s", *at.word++);
        }
    }
    string_list_add_all(&words, at.end);
    string_list_terminate(&words);
    return words;
}
