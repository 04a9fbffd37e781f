/* Writes and reads `sealed_diff` records. */
#include "analyzer/seal/diffs.h"

#include "analyzer/metrics/run_facts.h"
#include "analyzer/outline/function_diffs.h"
#include "analyzer/symbols/sealed.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/git/revision_meta.h"

#include <sys/stat.h>

#define RECORD_DIFF "sealed_diff"

enum { LARGEST_DIFF_BYTES = 64 << 20 };

static const struct sealed_record *find_record(const struct recording *recording, const char *path)
{
    VEC_EACH (record, &recording->sealed)
        if (text_equal(record->type, RECORD_DIFF) && text_equal(record->object.path, path))
            return record;
    return NULL;
}

/* The path comes from a recording, which must not get just any file read. */
static char *read_from_cache(const char *path)
{
    struct buffer diff = {0}, stored = {0};
    struct error ignored;
    struct stat info;
    if (text_ends_with(path, GIT_DIFF_SUFFIX) && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        file_read(path, LARGEST_DIFF_BYTES, &diff, &ignored) && diff.size)
        function_diffs_write(diff.data, &stored);
    buffer_free(&diff);
    return stored.data;
}

char *run_function_diffs(const struct run *run)
{
    const char *path = run_meta(run, META_GIT_DIFF);
    const struct sealed_record *record = path ? find_record(run->recording, path) : NULL;
    if (!record)
        return path ? read_from_cache(path) : NULL;
    size_t size;
    char *stored = sealed_expand(record, &size);
    if (stored)
        stored[size] = '\0';
    return stored;
}

void new_diffs_make(new_diffs *diffs, const struct recording *recording)
{
    struct string_pool seen = {0};
    VEC_EACH (run, &recording->runs) {
        const char *path = run_meta(*run, META_GIT_DIFF);
        size_t known = seen.strings.count;
        if (!path || string_pool_add(&seen, path, strlen(path)) < known || find_record(recording, path))
            continue;
        char *stored = read_from_cache(path);
        if (stored)
            VEC_PUSH(diffs, {path, stored});
    }
    string_pool_free(&seen);
}

void new_diffs_write(const new_diffs *diffs, struct wire_writer *out)
{
    VEC_EACH (diff, diffs)
        sealed_write_data(out, RECORD_DIFF, &(struct object){(char *)diff->path}, diff->stored,
                          strlen(diff->stored));
}

void new_diffs_free(new_diffs *diffs)
{
    VEC_EACH (diff, diffs)
        free(diff->stored);
    VEC_FREE(diffs);
}
