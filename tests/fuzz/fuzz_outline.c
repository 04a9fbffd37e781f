/* The input as a source file of each language, as a class file, as an assembly, and as a stored outline.
 * Seeds: size-seeds/referrers.msgpack outline/?* sampler/nested.?* sampler/?*.cc runtimes/churn.?* */
#include "analyzer/outline/assembly.h"
#include "analyzer/outline/class_file.h"
#include "analyzer/outline/source_file.h"
#include "analyzer/seal/referrers.h"
#include "tests/fuzz/fuzz.h"

/* The other sealed record that is not the symbol store's. */
static void read_referrers(const uint8_t *data, size_t size)
{
    struct referrer_table table = {0};
    referrer_table_read(&table, (const char *)data, size);
    VEC_EACH (row, &table.rows)
        if (!row->root && row->before >= table.rows.count)
            abort();
    referrer_table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const files[] = {"a.c", "a.rs", "a.go", "a.ml", "a.js", "a.py", "a.rb"};
    char *text = xmemdup(data, size);
    struct outline outline = {0}, stored = {0};
    outline_source(&outline, syntax_of(files[size % COUNT_OF(files)]), text);
    outline_class(&outline, data, size);
    outline_assembly(&outline, "a.dll", data, size);
    struct buffer written = {0};
    outline_write(&outline, &written);
    outline_read(&stored, written.data);
    if (stored.functions.count != outline.functions.count)
        abort();
    outline_read(&stored, text);
    outline_at_line(&stored, (uint32_t)size);
    buffer_free(&written);
    outline_free(&outline);
    outline_free(&stored);
    free(text);
    read_referrers(data, size);
    return 0;
}
