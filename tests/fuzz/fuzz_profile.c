/* A run's profile and sealed records, through every report. The input is the records as plain maps, and
 * a sealed one has a map as its `data`: checksums and compression would stop most mutations at the door. */
/* Seeds: profile/seeds/records */
#include "analyzer/profile/filter.h"
#include "analyzer/recording/recording.h"
#include "analyzer/render/export.h"
#include "analyzer/render/profile_text.h"
#include "tests/fuzz/fuzz.h"

#include <zstd.h>

static void pack_data(struct packer *p, const wire_value *data)
{
    struct wire_writer scratch;
    wire_writer_init(&scratch, -1);
    struct packer *plain = wire_begin(&scratch, "data");
    pack_members(plain, data, (const char *[]){NULL});
    if (pack_finish(plain)) {
        size_t capacity = ZSTD_compressBound(plain->size);
        char *compressed = xrealloc(NULL, capacity, 1);
        pack_bytes(p, "data", compressed, ZSTD_compress(compressed, capacity, plain->data, plain->size, 1));
        free(compressed);
    }
    wire_writer_free(&scratch);
}

/* Paths are left out, so that no file of this machine is read. */
static void frame_record(struct wire_writer *writer, const wire_value *map)
{
    char *type = wire_string(map, "type");
    struct packer *p = wire_begin(writer, type ? type : "");
    bool plain = wire_member_count(wire_get(map, "data")) > 0;
    pack_members(p, map, (const char *[]){"type", "path", plain ? "data" : NULL, NULL});
    pack_string(p, "path", "/nonexistent/program");
    if (plain)
        pack_data(p, wire_get(map, "data"));
    wire_end(writer);
    free(type);
}

static struct recording *open_framed(const char *bytes, size_t size)
{
    struct wire_writer writer;
    wire_writer_init(&writer, memfd_create("recording", MFD_CLOEXEC));
    struct wire_decoder decoder = {0};
    for (size_t at = 0, length; at < size && wire_measure(bytes + at, size - at, &length) == WIRE_WHOLE;
         at += length)
        frame_record(&writer, wire_decode(&decoder, bytes + at, length));
    wire_decoder_free(&decoder);
    wire_flush(&writer);
    char *path = xformat("/proc/self/fd/%d", writer.fd);
    struct error err;
    struct recording *recording = recording_open(path, &err);
    free(path);
    close(writer.fd);
    wire_writer_free(&writer);
    return recording;
}

static void report(const struct export_request *request, FILE *out)
{
    static bool (*const exports[])(const struct export_request *, FILE *, struct error *) = {
        export_folded, export_svg, export_pprof, export_speedscope, export_trace, export_samples};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(exports); i++)
        exports[i](request, out, &err);
    const struct profile *profile = request->profile;
    struct terminal terminal = {out};
    struct ranking rankings[] = {rank_functions(profile, true), rank_lines(profile), rank_objects(profile),
                                 rank_threads(profile), rank_callers(profile, &profile->hottest)};
    for (size_t i = 0; i < COUNT_OF(rankings); i++) {
        ranking_print(&rankings[i], profile, "", SIZE_MAX, 0, &terminal);
        ranking_free(&rankings[i]);
    }
    struct coverage coverage = coverage_measure(profile, 2);
    coverage_print(&coverage, &terminal);
    coverage_free(&coverage);
    VEC_EACH (function, &profile->hottest) {
        struct annotation annotation = annotation_build(profile, *function);
        annotation_trim(&annotation, profile, ANNOTATION_INSTRUCTION_SHARE, 2);
        annotation_print(&annotation, profile, *function, &terminal);
        annotation_free(&annotation);
    }
}

static void strip(struct symbols *symbols, const struct run *run, FILE *out)
{
    struct error err;
    struct pattern *pattern = pattern_new("m", &err);
    struct function_filter *filter = function_filter_new(symbols, pattern);
    struct wire_writer writer;
    wire_writer_init(&writer, fileno(out));
    struct wire_reader reader;
    wire_reader_init(&reader, run->recording->file.data, run->recording->file.size);
    struct wire_record record;
    while (wire_next(&reader, &record) == WIRE_RECORD)
        function_filter_record(filter, run, &record, &writer);
    wire_reader_free(&reader);
    wire_writer_free(&writer);
    function_filter_free(filter);
    pattern_free(pattern);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsetenv("DEBUGINFOD_URLS");
    struct recording *recording = open_framed((const char *)data, size);
    if (!recording)
        return 0;
    const struct run *run = recording->runs.items[0];
    struct symbols *symbols = symbols_new();
    struct error err;
    struct profile *profile = profile_new(symbols, &run, 1, NULL, &err);
    FILE *out = fopen("/dev/null", "we");
    if (profile)
        report(&(struct export_request){{&run, 1}, symbols, profile, true}, out);
    strip(symbols, run, out);
    fclose(out);
    profile_free(profile);
    symbols_free(symbols);
    recording_close(recording);
    return 0;
}
