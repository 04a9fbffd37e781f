/* What is typed to bench and compare: commands, parameters, limits. Seeds: compare/lines/?*.txt */
#include "analyzer/compare/gate.h"
#include "common/base/text.h"
#include "launcher/bench/parameters.h"
#include "launcher/bench/shell_words.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xmemdup(data, size);
    check_words(text);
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
