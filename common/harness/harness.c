/* The table of harnesses. */
#include "common/harness/harness.h"

#include "common/base/text.h"

#include <ctype.h>

const struct harness harnesses[] = {
    {"google-benchmark", "google gbench benchmark googlebenchmark", google_read, "--benchmark_out"},
    {"go", "golang go-test", go_read},
    {"criterion", "cargo libtest rust", criterion_read},
    {"pytest-benchmark", "pytest", pytest_read, "--benchmark-json"},
    {"jmh", "", jmh_read, "-rff"},
    {0},
};

const struct harness *harness_named(const char *name)
{
    char *plain = xstrdup(name);
    for (char *c = plain; *c; c++)
        *c = (char)(*c == '_' || *c == ' ' ? '-' : tolower((unsigned char)*c));
    const struct harness *harness = harnesses;
    while (harness->name && !text_equal(harness->name, plain) &&
           !(*plain && words_hold(harness->aliases, plain, strlen(plain))))
        harness++;
    free(plain);
    return harness->name ? harness : NULL;
}

bool harness_read(const struct harness *only, struct source *source, struct report *report, struct error *err)
{
    bool read = true;
    for (const struct harness *harness = harnesses; read && harness->name; harness++) {
        read = (only && only != harness) || harness->read(source, report, err);
        if (!report->harness && (!read || report->results.count))
            report->harness = harness->name;
    }
    struct error later;
    return report_finish(report, read ? err : &later) && read;
}
