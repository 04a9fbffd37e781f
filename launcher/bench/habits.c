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

static bool lacks_values(const char *value)
{
    return !strchr(value, '=');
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
    {"-S", NULL, false, "is hyperfine's; give --shell=SHELL"},
    {"-N", NULL, false, "is hyperfine's; no shell is the default here"},
    {"-i", is_no_file, true, "names the input; to go on after a failure, give --ignore-failure"},
    {"-L --parameter-list", lacks_values, true, "takes one word, as in -L level=1,6,9"},
    {"-P --parameter-scan", lacks_values, true, "takes one word, as in -P jobs=1..8"},
    {"-D --parameter-step-size", NULL, false, "is hyperfine's; give the step as in -P size=0..100:25"},
    {"-C", NULL, false, "is hyperfine's; give --conclude"},
    {"--command-name", NULL, false, "is hyperfine's; give --name"},
    {"--reference", NULL, false, "is hyperfine's; the first command is the base here"},
    {"--export-json --export-csv --export-markdown --export-asciidoc --export-orgmode", NULL, false,
     "is hyperfine's; give -o FILE and then use 'assay export', or run 'assay hyperfine'"},
};

void habits_warn(int argc, char **argv)
{
    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++) {
        size_t length = strcspn(argv[i], "=");
        bool joined = argv[i][length];
        const char *value = joined ? argv[i] + length + 1 : i + 1 < argc ? argv[i + 1] : NULL;
        for (const struct habit *habit = habits; habit < habits + COUNT_OF(habits); habit++)
            if (length && words_hold(habit->options, argv[i], length) && !(habit->apart && joined) &&
                (!habit->applies || (value && habit->applies(value))))
                warn_user("%.*s %s", (int)length, argv[i], habit->advice);
    }
}
