/* Seals by asking the store for all that a report could ask, and then writing out what it read from files. */
#include "analyzer/seal/seal.h"

#include "analyzer/profile/builder.h"
#include "analyzer/seal/diffs.h"
#include "analyzer/seal/outlines.h"
#include "analyzer/seal/referrers.h"
#include "common/base/output.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void gather_profile(struct symbols *symbols, const struct run *run, const struct stored_stream *stream,
                           struct new_outlines *outlines)
{
    struct error ignored;
    struct profile *profile =
        profile_new(symbols, &run, 1, &(struct profile_query){stream_query_for(run, stream)}, &ignored);
    if (!profile)
        return;
    VEC_EACH (function, &profile->hottest) {
        const struct function_cost *cost = &profile->costs[*function];
        bool is_own = profile->functions.items[*function].owner == OWNER_USER;
        if (profile_share(profile, cost->self) >= SEALED_CODE_SHARE ||
            (is_own && profile_share(profile, cost->total) >= SEALED_CALLER_SHARE))
            profile_native_listing(profile, *function);
        /* A script's time is often all in the built-ins that it calls. */
        if (profile_share(profile, cost->total) >= SEALED_CODE_SHARE)
            profile_script_listing(profile, *function);
    }
    new_outlines_note(outlines, run, profile);
    profile_free(profile);
}

static void gather(struct symbols *symbols, const struct run *run, struct new_outlines *outlines,
                   struct new_referrers *referrers)
{
    VEC_EACH (process, &run->processes)
        if ((*process)->exe)
            symbols_summary(symbols, run, (*process)->exe);
    object_list objects = {0};
    benchmark_objects(run, &objects);
    VEC_EACH (object, &objects) {
        symbols_summary(symbols, run, *object);
        object_functions(store_object(symbols, run, *object));
        new_referrers_add(referrers, symbols, run, *object);
    }
    VEC_FREE(&objects);
    VEC_EACH (stream, &run->profile.streams)
        gather_profile(symbols, run, stream, outlines);
}

/* The kernel refuses a read lease on a file that is open for writing. */
static bool is_open_for_writing(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* Anyone who opens the file during the lease has a signal sent, and this one is ignored. */
    bool refused = fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(fd);
    return refused;
}

/* Whatever is still being written to the old file would be lost with it. */
static bool check_at_rest(const struct recording *recording, struct error *err)
{
    struct stat info;
    if (stat(recording->path, &info) != 0)
        return fail(err, "%s: %s", recording->path, strerror(errno));
    const struct run *last = recording->runs.items[recording->runs.count - 1];
    if ((size_t)info.st_size != recording->file.size ||
        (!last->complete && is_open_for_writing(recording->path)))
        return fail(err, "%s is still being recorded; seal it afterwards", recording->path);
    return true;
}

static bool write_sealed(const struct recording *recording, const struct symbols *symbols,
                         const struct new_outlines *outlines, const new_diffs *diffs,
                         const struct new_referrers *referrers, struct error *err)
{
    struct output_file out;
    if (!output_file_open(&out, recording->path, OUTPUT_UNCHECKED, err))
        return false;
    const struct file_view *file = &recording->file;
    /* The new records go before a last record that was cut short, so that it still reads as cut. */
    size_t offset = recording->cut_offset;
    struct wire_writer writer;
    wire_writer_init(&writer, fileno(out.stream));
    wire_copy(&writer, file->data, offset, 0);
    store_seal(symbols, &writer);
    new_outlines_write(outlines, &writer);
    new_diffs_write(diffs, &writer);
    new_referrers_write(referrers, &writer);
    wire_copy(&writer, file->data + offset, file->size - offset, 0);
    bool ok =
        wire_flush(&writer) || fail(err, "cannot write %s: %s", recording->path, strerror(writer.failure));
    ok = ok && check_at_rest(recording, err) && output_file_commit(&out, err);
    wire_writer_free(&writer);
    output_file_discard(&out);
    return ok;
}

bool seal_recording(const struct recording *recording, const struct binary_search *search,
                    string_list *warnings, struct error *err)
{
    if (!recording->file.mapped)
        return fail(err, "%s: only a regular file can be sealed", recording->path);
    struct symbols *symbols = symbols_new();
    symbols_search_also(symbols, search);
    struct new_outlines outlines = {0};
    struct new_referrers referrers = {0};
    VEC_EACH (run, &recording->runs)
        gather(symbols, *run, &outlines, &referrers);
    new_outlines_make(&outlines);
    new_diffs diffs = {0};
    new_diffs_make(&diffs, recording);
    store_list_missing(symbols, warnings);
    bool ok = (!store_has_unsealed(symbols) && !outlines.records.count && !diffs.count &&
               !referrers.records.count) ||
              write_sealed(recording, symbols, &outlines, &diffs, &referrers, err);
    new_diffs_free(&diffs);
    new_outlines_free(&outlines);
    new_referrers_free(&referrers);
    symbols_free(symbols);
    return ok;
}
