/* Chooses the files to outline, and writes and reads `sealed_outline` records. */
#include "analyzer/seal/outlines.h"

#include "analyzer/metrics/run_facts.h"
#include "analyzer/outline/checkouts.h"
#include "analyzer/outline/class_path.h"
#include "analyzer/outline/source_file.h"
#include "analyzer/recording/recording.h"
#include "analyzer/symbols/sealed.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/wire/meta.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_OUTLINE "sealed_outline"

/* Past the second, which is of the outlines' text, the remaining files go without. */
enum { LARGEST_SOURCE_BYTES = 8 << 20, MOST_OUTLINE_BYTES = 16 << 20 };

char *sampled_code_path(const struct sampled_code *code, const char *file)
{
    return *file == '/' || !code->run->cwd ? xstrdup(file) : xformat("%s/%s", code->run->cwd, file);
}

static void add_source(struct sampled_code *code, struct int_map *seen, const struct function *function,
                       const char *file)
{
    if (!file || (*int_map_slot(seen, (uintptr_t)file))++ || !syntax_of(file))
        return;
    char *path = sampled_code_path(code, file);
    string_pool_intern(&code->sources, path);
    if (function->owner != OWNER_USER && function->owner != OWNER_DEPENDENCY)
        string_pool_intern(&code->runtime_sources, path);
    free(path);
}

static void add_class_path(struct sampled_code *code, const struct profile_thread *thread)
{
    string_list entries = {0};
    if (thread->process)
        class_path_of(thread->run, thread->process, &entries);
    VEC_EACH (entry, &entries)
        string_pool_intern(&code->class_path, *entry);
    string_list_free(&entries);
}

void sampled_code_add(struct sampled_code *code, const struct profile *profile)
{
    if (!profile->threads.count)
        return;
    code->run = code->run ? code->run : profile->threads.items[0].run;
    VEC_EACH (thread, &profile->threads)
        add_class_path(code, thread);
    struct int_map seen = {0};
    VEC_EACH (function, &profile->functions)
        add_source(code, &seen, function, function->file);
    VEC_EACH (frame, &profile->frames)
        add_source(code, &seen, &profile->functions.items[frame->function], frame->file);
    int_map_free(&seen);
    object_list objects = {0};
    benchmark_objects(code->run, &objects);
    VEC_EACH (object, &objects)
        code->built_ns = MAX(code->built_ns, (*object)->mtime_ns);
    VEC_FREE(&objects);
}

void sampled_code_free(struct sampled_code *code)
{
    string_pool_free(&code->sources);
    string_pool_free(&code->class_path);
    string_pool_free(&code->runtime_sources);
}

/* A file that was written later than this is not the one that ran. */
static uint64_t latest_version_ns(const struct sampled_code *code, const char *path)
{
    const struct syntax *syntax = syntax_of(path);
    uint64_t limit_ns = syntax && !syntax->import ? code->built_ns : code->run->started_unix_ns;
    return limit_ns ? limit_ns : UINT64_MAX;
}

static const struct sealed_record *find_record(const struct sampled_code *code, const char *path)
{
    const struct sealed_record *found = NULL;
    uint64_t limit_ns = latest_version_ns(code, path);
    VEC_EACH (record, &code->run->recording->sealed)
        if (text_equal(record->object.path, path) && text_equal(record->type, RECORD_OUTLINE) &&
            record->object.mtime_ns <= limit_ns &&
            (!found || record->object.mtime_ns > found->object.mtime_ns))
            found = record;
    return found;
}

bool sampled_code_outline(const struct sampled_code *code, const char *path, struct outline *outline)
{
    const struct sealed_record *record = code->run ? find_record(code, path) : NULL;
    size_t size;
    char *text = record ? sealed_expand(record, &size) : NULL;
    if (!text)
        return false;
    text[size] = '\0';
    outline_read(outline, text);
    free(text);
    return true;
}

void new_outlines_note(struct new_outlines *outlines, const struct run *run, const struct profile *profile)
{
    /* Both sides of a benchmark have its name, but each has its own code, built at its own time. */
    char *name = xformat("%s\n%s", run_meta(run, META_SIDE) ?: "", run->name);
    uint32_t index = string_pool_add(&outlines->names, name, strlen(name));
    free(name);
    if (index == outlines->benchmarks.count)
        VEC_PUSH(&outlines->benchmarks, {run});
    sampled_code_add(&outlines->benchmarks.items[index], profile);
}

static bool outline_source_file(struct outline *outline, const char *path)
{
    struct buffer text = {0};
    struct error ignored;
    bool ok = file_read(path, LARGEST_SOURCE_BYTES, &text, &ignored);
    if (ok)
        outline_source(outline, syntax_of(path), buffer_text(&text));
    buffer_free(&text);
    return ok;
}

static void outline_path(struct new_outlines *outlines, const struct sampled_code *code, const char *path,
                         bool is_source)
{
    char *file = xmemdup(path, strlen(path) - text_ends_with(path, "/*"));
    struct stat info;
    bool there = stat(file, &info) == 0 && (!is_source || (S_ISREG(info.st_mode) && info.st_size));
    free(file);
    if (!there || outlines->bytes > MOST_OUTLINE_BYTES ||
        stat_mtime_ns(&info) > latest_version_ns(code, path) ||
        string_pool_find(&outlines->paths, path, strlen(path)) != STRING_POOL_MISSING ||
        find_record(code, path))
        return;
    path = string_pool_intern(&outlines->paths, path);
    struct outline outline = {0};
    struct buffer text = {0};
    if (is_source ? outline_source_file(&outline, path) : outline_class_path_entry(&outline, path)) {
        outline_write(&outline, &text);
        buffer_putc(&text, '\n');
        VEC_PUSH(&outlines->records,
                 {{(char *)path, NULL, (uint64_t)info.st_size, stat_mtime_ns(&info)}, text});
    }
    outlines->bytes += text.size;
    outline_free(&outline);
}

static bool is_runtime_source(const struct sampled_code *code, const struct pooled_string *path)
{
    return string_pool_find(&code->runtime_sources, path->text, path->size) != STRING_POOL_MISSING;
}

/* This takes a runtime's files too: what lies in a checkout may have been edited, whoever wrote it. */
static void outline_checkouts(struct new_outlines *outlines, const struct sampled_code *sides[2])
{
    checkout_pairs pairs = checkouts_find(&sides[0]->sources, &sides[1]->sources);
    VEC_EACH (pair, &pairs) {
        for (unsigned side = 0; side < 2; side++) {
            VEC_EACH (path, &sides[side]->sources.strings) {
                char *counterpart = checkout_counterpart(pair, side, path->text);
                if (counterpart && access(counterpart, R_OK) == 0) {
                    outline_path(outlines, sides[side], path->text, true);
                    outline_path(outlines, sides[!side], counterpart, true);
                }
                free(counterpart);
            }
        }
    }
    checkouts_free(&pairs);
}

static bool is_published(const char *entry)
{
    return strstr(entry, "/share/java/") || strstr(entry, "/.m2/") || strstr(entry, "/.gradle/");
}

/* A published jar is only worth reading where the benchmarks do not share it. */
static bool is_shared_dependency(const struct sampled_code *benchmarks, size_t count,
                                 const struct pooled_string *entry)
{
    for (size_t i = 0; i < count; i++)
        if (string_pool_find(&benchmarks[i].class_path, entry->text, entry->size) == STRING_POOL_MISSING)
            return false;
    return is_published(entry->text);
}

/* The length of the outermost class in "a.b.App$Inner.work(int)". */
static size_t class_length(const char *method)
{
    const char *dot = memrchr(method, '.', strcspn(method, "("));
    return MIN(strcspn(method, "$"), dot ? (size_t)(dot - method) : 0);
}

void outlines_mark_dependencies(struct profile *profile)
{
    struct sampled_code code = {0};
    sampled_code_add(&code, profile);
    struct string_pool classes = {0};
    bool any_published = false, all_outlined = true;
    VEC_EACH (entry, &code.class_path.strings)
        any_published = any_published || is_published(entry->text);
    VEC_EACH (entry, &code.class_path.strings) {
        if (!any_published || is_published(entry->text))
            continue;
        struct outline outline = {0};
        all_outlined = sampled_code_outline(&code, entry->text, &outline) && all_outlined;
        VEC_EACH (method, &outline.functions)
            string_pool_add(&classes, method->name, class_length(method->name));
        outline_free(&outline);
    }
    VEC_EACH (function, &profile->functions)
        if (all_outlined && classes.strings.count && function->owner == OWNER_USER && function->language &&
            text_equal(function->language, "java") &&
            string_pool_find(&classes, function->identity, class_length(function->identity)) ==
                STRING_POOL_MISSING)
            function->owner = OWNER_DEPENDENCY;
    string_pool_free(&classes);
    sampled_code_free(&code);
}

void new_outlines_make(struct new_outlines *outlines)
{
    const struct sampled_code *benchmarks = outlines->benchmarks.items;
    VEC_EACH (code, &outlines->benchmarks) {
        VEC_EACH (path, &code->sources.strings)
            if (!is_runtime_source(code, path))
                outline_path(outlines, code, path->text, true);
        if (code > benchmarks)
            outline_checkouts(outlines, (const struct sampled_code *[]){benchmarks, code});
        VEC_EACH (entry, &code->class_path.strings)
            if (!is_shared_dependency(benchmarks, outlines->benchmarks.count, entry))
                outline_path(outlines, code, entry->text, false);
    }
}

void new_outlines_write(const struct new_outlines *outlines, struct wire_writer *out)
{
    VEC_EACH (record, &outlines->records)
        sealed_write_data(out, RECORD_OUTLINE, &record->file, record->text.data, record->text.size);
}

void new_outlines_free(struct new_outlines *outlines)
{
    VEC_EACH (code, &outlines->benchmarks)
        sampled_code_free(code);
    VEC_EACH (record, &outlines->records)
        buffer_free(&record->text);
    VEC_FREE(&outlines->benchmarks);
    VEC_FREE(&outlines->records);
    string_pool_free(&outlines->names);
    string_pool_free(&outlines->paths);
}
