/* The annotated code of a profile's hottest functions. */
#include "analyzer/profile/annotation.h"
#include "analyzer/profile/ranking.h"
#include "analyzer/report/parts.h"
#include "common/base/text.h"

enum { LISTINGS_PER_PAGE = 100, LEAST_LISTINGS = 5 };
/* A function of no more rows than this is shown whole. */
enum { WHOLE_LISTING_ROWS = 80 };

/* "FILE:LINE", or null. */
static json_t *place_json(const struct annotation_row *row)
{
    if (!row->file)
        return json_null();
    char *place = xformat("%s:%u", path_base_name(row->file), row->line);
    json_t *json = json_text(place);
    free(place);
    return json;
}

static json_t *address_json(const struct annotation_row *row)
{
    return json_sprintf("%llx", (unsigned long long)row->addr);
}

static json_t *row_json(const struct profile *profile, const struct annotation_row *row)
{
    if (row->kind == ANNOTATION_SKIPPED)
        return json_pack("{so}", "skipped", json_figure(row->skipped));
    if (row->kind == ANNOTATION_INSTRUCTION)
        return json_pack("{so so}", "address", address_json(row), "text", json_text(row->text));
    return json_pack("{so so so*}", "line", place_json(row), "text", json_text(row->text), "total",
                     row->kind == ANNOTATION_LINE ? report_weight(profile, row->total) : NULL);
}

/* The functions that were inlined at a location, which may be NULL. */
static json_t *inlined_json(const struct profile *profile, const struct profile_location *location)
{
    json_t *functions = json_array();
    for (uint32_t i = 1; location && i < location->frame_count; i++)
        json_array_append_new(functions,
                              json_integer(profile->frames.items[location->first_frame + i].function));
    return functions;
}

/* Every instruction that was sampled, and the text of their lines, even where the rows are to be trimmed: the
 * page adds them up by line, and by inlined function. */
static void put_spots(json_t *listing, const struct profile *profile, uint32_t function,
                      const struct annotation *annotation)
{
    struct int_map locations = {0}; /* by address */
    VEC_EACH (location, &profile->locations)
        if (location->self.samples && profile->frames.items[location->first_frame].function == function)
            *int_map_slot(&locations, location->addr) = (uint64_t)(location - profile->locations.items);
    json_t *spots = json_array(), *lines = json_array();
    VEC_EACH (row, &annotation->rows) {
        if (row->kind == ANNOTATION_SOURCE && row->self.weight && row->text)
            json_array_append_new(lines, json_pack("[oo]", place_json(row), json_text(row->text)));
        if (row->kind != ANNOTATION_INSTRUCTION || !row->self.weight)
            continue;
        const uint64_t *location = int_map_find(&locations, row->addr);
        json_array_append_new(
            spots, json_pack("[oooo]", address_json(row), place_json(row), report_weight(profile, row->self),
                             inlined_json(profile, location ? &profile->locations.items[*location] : NULL)));
    }
    json_put(listing, "spots", spots);
    json_put(listing, "lines", lines);
    int_map_free(&locations);
}

static json_t *listing_json(const struct report_context *context, const struct profile *profile,
                            uint32_t function)
{
    struct annotation annotation = annotation_build(profile, function);
    bool has_lines = false;
    VEC_EACH (row, &annotation.rows)
        has_lines = has_lines || row->file;
    bool lacks_debug_info = !has_lines && profile->functions.items[function].kind == CODE_NATIVE;
    json_t *rows = json_array();
    json_t *json = json_pack("{sI so so so sb}", "function", (json_int_t)function, "rows", rows, "reason",
                             json_text(annotation.reason), "notes", json_texts(&annotation.notes),
                             "lacks_debug_info", lacks_debug_info);
    put_spots(json, profile, function, &annotation);
    if (annotation.rows.count > WHOLE_LISTING_ROWS)
        annotation_trim(&annotation, profile, ANNOTATION_INSTRUCTION_SHARE, ANNOTATION_CONTEXT_ROWS);
    VEC_EACH (row, &annotation.rows)
        json_array_append_new(rows, row_json(profile, row));
    VEC_EACH (warning, &annotation.warnings)
        VEC_PUSH(context->warnings, xstrdup(*warning));
    annotation_free(&annotation);
    return json;
}

json_t *report_listings(const struct report_context *context, const struct profile *profile)
{
    json_t *listings = json_array();
    size_t limit = report_allowance(context, LISTINGS_PER_PAGE, LEAST_LISTINGS);
    function_list hot = {0};
    find_hot_functions(profile, ANNOTATION_FUNCTION_SHARE, &hot);
    if (!hot.count && profile->stream.all.weight)
        VEC_PUSH(&hot, profile->hottest.items[0]);
    for (size_t rank = 0; rank < hot.count && rank < limit; rank++)
        json_array_append_new(listings, listing_json(context, profile, hot.items[rank]));
    VEC_FREE(&hot);
    return listings;
}
