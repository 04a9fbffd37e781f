/* What is typed to bench and compare: commands, parameters, limits. Seeds: compare/lines/?*.txt */
#include "analyzer/compare/gate.h"
#include "common/base/text.h"
#include "launcher/bench/parameters.h"
#include "launcher/bench/shell_words.h"
#include "launcher/hyperfine/benchmarks.h"
#include "tests/fuzz/fuzz.h"

/* Quoting the words and splitting them again must give the same words. */
static void check_words(const char *text)
{
    struct error err;
    struct command_line line, again = {0};
    if (command_line_split(&line, text, &err)) {
        char *quoted = text_shell_line(line.words.items), *whole = xformat("program %s", quoted);
        if (!command_line_split(&again, whole, &err) || again.words.count != line.words.count + 1)
            abort();
        for (size_t i = 0; i < line.words.count; i++)
            if (!text_equal(line.words.items[i], again.words.items[i + 1]))
                abort();
        free(quoted);
        free(whole);
    }
    command_line_free(&line);
    command_line_free(&again);
}

static void check_scan(bool (*add)(parameter_scan *, const char *, struct error *), const char *text)
{
    struct error err;
    parameter_scan scan = {0};
    if (add(&scan, text, &err))
        free(scan_substitute(&scan, scan_combinations(&scan) - 1, text));
    scan_free(&scan);
}

/* Each line is a word of hyperfine's parameters. */
static void check_hyperfine(char *text)
{
    struct error err;
    string_list words = {0};
    string_list_split(&words, text, '\n');
    struct hyperfine_options options = {.commands = {words.items, 1}};
    if (words.count >= 3 && words.count <= 5) {
        *(words.count == 4 ? &options.range : &options.lists) =
            (string_list){words.items + 1, words.count - 1};
        options.step = words.count == 4 ? words.items[0] : NULL;
        struct timed_benchmarks benchmarks;
        if (timed_benchmarks_expand(&benchmarks, &options, &err) && !benchmarks.all.count)
            abort();
        timed_benchmarks_free(&benchmarks);
    }
    string_list_free(&words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xmemdup(data, size);
    check_words(text);
    check_hyperfine(text);
    check_scan(scan_add_list, text);
    check_scan(scan_add_range, text);
    struct error err;
    limit_list limits = {0};
    if (limit_list_parse(&limits, text, &err) && !limits.count)
        abort();
    limit_list_free(&limits);
    free(text);
    return 0;
}
