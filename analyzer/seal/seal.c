/* Seals by asking the store for all that a report could ask, and then writing out what it read from files. */
#include "analyzer/seal/seal.h"

#include "analyzer/profile/origin.h"
#include "analyzer/profile/ranking.h"
#include "common/base/output.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Well below what `annotate` shows by default, so that a function can be asked for by name. */
#define SEALED_CODE_SHARE 0.002

static void gather_profile(struct symbols *symbols, const struct run *run, uint64_t stream)
{
    struct error ignored;
    struct profile *profile = profile_of_stream(symbols, &run, 1, stream, NULL, &ignored);
    if (!profile)
        return;
    function_list hot = {0};
    find_hot_functions(profile, SEALED_CODE_SHARE, &hot);
    VEC_EACH (index, &hot) {
        const struct function_origin *origin = &profile->origin->functions.items[*index];
        if (origin->known && origin->symbol.size_bytes)
            known_listing(origin->known, &origin->symbol);
    }
    VEC_FREE(&hot);
    profile_free(profile);
}

static void gather(struct symbols *symbols, const struct run *run)
{
    VEC_EACH (process, &run->processes)
        if ((*process)->exe)
            symbols_summary(symbols, run, (*process)->exe);
    object_list objects = {0};
    benchmark_objects(run, &objects);
    VEC_EACH (object, &objects) {
        symbols_summary(symbols, run, *object);
        known_functions(store_object(symbols, run, *object));
    }
    VEC_FREE(&objects);
    for (size_t stream = 0, count = run_stream_count(run); stream < count; stream++)
        gather_profile(symbols, run, stream);
}

/* The new records go before a last record that was cut short, so that it still reads as cut. */
static size_t insertion_offset(const struct file_view *file)
{
    struct wire_reader reader;
    wire_reader_init(&reader, file->data, file->size);
    struct wire_record record;
    enum wire_step step;
    while ((step = wire_next(&reader, &record)) != WIRE_END && step != WIRE_CUT)
        continue;
    wire_reader_free(&reader);
    return step == WIRE_CUT ? record.offset : file->size;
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

static bool write_sealed(const struct recording *recording, const struct symbols *symbols, struct error *err)
{
    struct output_file out;
    if (!output_file_open(&out, recording->path, OUTPUT_UNCHECKED, err))
        return false;
    const struct file_view *file = &recording->file;
    size_t offset = insertion_offset(file);
    struct wire_writer writer;
    wire_writer_init(&writer, fileno(out.stream));
    wire_copy(&writer, file->data, offset, 0);
    store_seal(symbols, &writer);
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
    VEC_EACH (run, &recording->runs)
        gather(symbols, *run);
    store_list_missing(symbols, warnings);
    bool ok = !store_has_unsealed(symbols) || write_sealed(recording, symbols, err);
    symbols_free(symbols);
    return ok;
}
