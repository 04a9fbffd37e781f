/* Opens both sides' profiles for each pairing, and hands their difference to a renderer. */
#include "analyzer/cli/compare_streams.h"

#include "analyzer/render/json/profile.h"
#include "analyzer/render/text/difference.h"

static struct profile *profile_of(const struct comparison *comparison, const struct benchmark *benchmark,
                                  const struct stream_query *query, struct error *err)
{
    return profile_new(comparison->base.symbols, benchmark->profiled.items, benchmark->profiled.count,
                       &(struct profile_query){*query}, err);
}

bool compare_streams(const struct comparison *comparison, const struct stream_query *query, json_t *json,
                     struct document *document, bool everything)
{
    if (!query->kind && !query->event)
        return true;
    bool any = false;
    for (size_t i = 0; i < comparison->pairings.count; i++) {
        const struct pairing *pairing = &comparison->pairings.items[i];
        struct error err;
        struct profile *base = profile_of(comparison, pairing->base, query, &err);
        struct profile *head = base ? profile_of(comparison, pairing->head, query, &err) : NULL;
        struct profile_difference difference = {{base}};
        bool ok = head && profile_difference_of(&difference, base, head, &err);
        if (!ok)
            warn_user("%s%s: %s",
                      !base   ? "the base of "
                      : !head ? "the head of "
                              : "",
                      pairing->head->name, err.message);
        if (json)
            json_put(json_array_get(json_object_get(json, "benchmarks"), i), "profile",
                     ok ? difference_to_json(&difference) : json_null());
        else if (ok)
            difference_print(document, &difference, pairing->head->name, everything);
        profile_difference_free(&difference);
        any |= ok;
    }
    return any;
}
