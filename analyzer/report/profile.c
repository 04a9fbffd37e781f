/* Each stream's profile: its functions, their code and its call tree. Weights are per run. */
#include "analyzer/report/parts.h"
#include "common/base/text.h"

enum { NODES_PER_PAGE = 100000, LEAST_NODES = 2000 };

json_t *report_weight(const struct profile *profile, struct tally tally)
{
    return json_figure(tally.weight / profile->run_count);
}

static json_t *function_json(const struct report_context *context, const struct profile *profile,
                             const struct function *function, struct function_cost cost)
{
    json_t *json = json_pack("{so so so so so so}", "name", json_text(function->name), "object",
                             json_text(function->object), "self", report_weight(profile, cost.self), "total",
                             report_weight(profile, cost.total), "samples", json_figure(cost.self.samples),
                             "bytes", json_figure(function->size_bytes));
    if (function->kind != CODE_NATIVE && function->file && function->line) {
        char *place = xformat("%s:%u", path_base_name(function->file), function->line);
        json_put(json, "place", json_text(place));
        free(place);
    }
    if (context->with_identities && !text_equal(function->short_name, function->name))
        json_put(json, "short", json_text(function->short_name));
    if (function->inlined)
        json_put(json, "inlined", report_weight(profile, cost.innermost));
    if (context->with_identities && !text_equal(function->identity, function->name))
        json_put(json, "identity", json_text(function->identity));
    return json;
}

static json_t *profile_json(const struct report_context *context, const struct profile *profile)
{
    json_t *functions = json_array();
    VEC_EACH (function, &profile->functions)
        json_array_append_new(functions, function_json(context, profile, function,
                                                       profile->costs[function - profile->functions.items]));
    struct function stand_in = {.name = "[rare stacks]",
                                .short_name = "[rare stacks]",
                                .identity = "[rare stacks]",
                                .object = "",
                                .size_bytes = UNMEASURED};
    json_array_append_new(functions, function_json(context, profile, &stand_in, (struct function_cost){0}));
    size_t node_limit = report_allowance(context, NODES_PER_PAGE, LEAST_NODES);

    json_t *json = json_object();
    const struct stream *stream = &profile->stream;
    uint64_t flawed = 0;
    for (size_t i = 0; i < STACK_FLAWS; i++)
        flawed += stream->flawed[i];
    json_put(json, "kind", json_text(stream_kinds[stream->kind].name));
    json_put(json, "quantity", json_text(stream_quantity(stream)));
    json_put(json, "event", json_text(stream->event));
    json_put(json, "unit",
             json_text(stream->unit == WEIGHT_EVENTS ? "count" : weight_units[stream->unit].name));
    json_put(json, "runs", json_figure(profile->run_count));
    json_put(json, "total", report_weight(profile, stream->all));
    json_put(json, "samples", json_figure(stream->all.samples));
    if (stream->is_simulated)
        json_put(json, "simulated", json_true());
    json_put(json, "lost", json_figure(stream->lost));
    json_put(json, "truncated", json_figure(flawed));
    json_put(json, "unsampled_ns", json_figure(stream->unsampled_ns));
    json_put(json, "notes", json_texts(&stream->notes));
    json_put(json, "warnings", json_texts(&profile->warnings));
    json_put(json, "functions", functions);
    json_put(json, "listings", report_listings(context, profile));
    json_put(json, "tree", report_call_tree(profile, node_limit));
    return json;
}

/* Returns why the two cannot be compared, or null. */
static json_t *align_with_base(const struct report_context *context, const struct profile_query *query,
                               struct profile *profile)
{
    struct error err;
    const run_list *runs = &context->base->profiled;
    struct profile *base = profile_new(context->symbols, runs->items, runs->count, query, &err);
    if (base)
        profile_align(base, profile);
    bool unlike = base && !streams_can_be_compared(&base->stream, &profile->stream, &err);
    profile_free(base);
    return unlike ? json_text(err.message) : json_null();
}

profile_list report_profiles(const struct report_context *context, const run_list *runs, json_t *streams,
                             json_t *warnings)
{
    profile_list profiles = {0};
    struct string_pool seen = {0};
    VEC_EACH (run, runs) {
        VEC_EACH (stream, &(*run)->profile.streams) {
            struct profile_query query = {stream_query_for(*run, stream)};
            char *key = xformat("%s %s", query.stream.kind, query.stream.event);
            size_t known = seen.strings.count;
            bool is_new = string_pool_add(&seen, key, strlen(key)) == known;
            free(key);
            if (!is_new || !stream_matches(*run, stream, &context->query))
                continue;
            struct error err;
            struct profile *profile = profile_new(context->symbols, runs->items, runs->count, &query, &err);
            if (!profile) {
                json_array_append_new(warnings, json_text(err.message));
                continue;
            }
            json_t *unlike_base = context->base ? align_with_base(context, &query, profile) : json_null();
            json_t *json = profile_json(context, profile);
            json_put(json, "unlike_base", unlike_base);
            json_put(json, "ordinal", json_figure(profiles.count));
            json_array_append_new(streams, json);
            VEC_PUSH(&profiles, profile);
        }
    }
    string_pool_free(&seen);
    return profiles;
}
