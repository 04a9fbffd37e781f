/* A run's profile and sealed records, through one of the reports. Seeds: records/profile */
#include "analyzer/render/export/export.h"
#include "analyzer/render/json/profile.h"
#include "analyzer/render/text/profile.h"
#include "tests/fuzz/records.h"

static void rank(const struct profile *profile, const struct terminal *terminal)
{
    struct ranking rankings[] = {rank_functions(profile, true), rank_lines(profile),
                                 rank_objects(profile),         rank_threads(profile),
                                 rank_regions(profile),         rank_callers(profile, &profile->hottest)};
    for (size_t i = 0; i < COUNT_OF(rankings); i++) {
        ranking_print(&rankings[i], profile, "", 2, 0, terminal);
        json_decref(ranking_to_json(&rankings[i], profile, 1));
        ranking_free(&rankings[i]);
    }
    struct coverage coverage = coverage_measure(profile, 2);
    coverage_print(&coverage, terminal);
    json_decref(coverage_to_json(&coverage));
    coverage_free(&coverage);
}

static void annotate(const struct profile *profile, const struct terminal *terminal)
{
    VEC_EACH (function, &profile->hottest) {
        struct annotation annotation = annotation_build(profile, *function);
        annotation_trim(&annotation, profile, ANNOTATION_INSTRUCTION_SHARE, 2);
        annotation_print(&annotation, profile, *function, terminal);
        json_decref(annotation_to_json(&annotation, profile, *function));
        annotation_free(&annotation);
    }
}

static void report(const struct export_request *request, size_t choice)
{
    static bool (*const exports[])(const struct export_request *, FILE *, struct error *) = {
        export_folded, export_svg, export_pprof, export_speedscope, export_trace, export_samples};
    struct error err;
    choice %= COUNT_OF(exports) + 2;
    if (choice < COUNT_OF(exports))
        exports[choice](request, discarded(), &err);
    else
        (choice % 2 ? rank : annotate)(request->profile, &(struct terminal){discarded()});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct recording *recording = open_framed(data, size);
    if (!recording)
        return 0;
    const struct run *run = recording->runs.items[0];
    struct symbols *symbols = symbols_new();
    struct error err;
    struct profile *profile =
        profile_new(symbols, &run, 1, &(struct profile_query){.region = size % 7 ? NULL : "solve"}, &err);
    if (profile)
        report(&(struct export_request){{&run, 1}, symbols, profile, size % 3}, size);
    profile_free(profile);
    symbols_free(symbols);
    recording_close(recording);
    return 0;
}
