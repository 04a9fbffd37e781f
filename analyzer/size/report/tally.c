/* Walks the labellings of all levels side by side. Wherever one changes its label a stretch ends,
 * and its bytes go to the node that the labels lead to and to all above it. */
#include "analyzer/size/report/tally.h"

#include <string.h>
#include <sys/param.h>

enum { LOOK_AHEAD = 8, LISTED_NODE_LIMIT = 8 };

void size_tally_init(struct size_tally *tally, const struct size_query *query, struct string_pool *labels)
{
    *tally = (struct size_tally){query, labels};
    VEC_PUSH(&tally->nodes, {0});
}

void size_tally_free(struct size_tally *tally)
{
    VEC_FREE(&tally->nodes);
    VEC_FREE(&tally->states);
    for (enum size_side side = 0; side < SIDE_COUNT; side++)
        memory_regions_free(&tally->regions[side]);
    int_map_free(&tally->later_nodes);
    string_list_free(&tally->warnings);
}

static void know_every_label(struct size_tally *tally)
{
    VEC_RESERVE(&tally->states, tally->labels->strings.count - tally->states.count);
    while (tally->states.count < tally->labels->strings.count)
        VEC_PUSH(&tally->states, {0});
}

static uint32_t child_of(struct size_tally *tally, uint32_t parent, uint32_t label)
{
    struct label_state *state = &tally->states.items[label];
    /* The list goes from new to old, and a child is newer than its parent. */
    for (uint32_t node = state->first_node; node > parent; node = tally->nodes.items[node].next_namesake)
        if (tally->nodes.items[node].parent == parent)
            return node;
    uint32_t added = (uint32_t)tally->nodes.count, namesake = 0;
    if (state->listed_count < LISTED_NODE_LIMIT) {
        state->listed_count++;
        namesake = state->first_node;
        state->first_node = added;
    } else {
        uint64_t *later = int_map_slot(&tally->later_nodes, (uint64_t)parent << 32 | label);
        if (*later)
            return (uint32_t)*later;
        *later = added;
    }
    VEC_PUSH(&tally->nodes, {label, parent, 0, tally->nodes.items[parent].first_child, namesake});
    tally->nodes.items[parent].first_child = added;
    return added;
}

static void add_to(struct size_tally *tally, uint32_t node, enum size_side side,
                   const struct size_figures *figures)
{
    size_figures_add(&tally->nodes.items[node].sides[side], figures);
}

void size_tally_add_row(struct size_tally *tally, const char *label, enum size_side side,
                        const struct size_figures *figures)
{
    uint32_t id = string_pool_add(tally->labels, label, strlen(label));
    know_every_label(tally);
    add_to(tally, 0, side, figures);
    add_to(tally, child_of(tally, 0, id), side, figures);
}

static bool passes_filter(struct size_tally *tally, const struct range *const *spans, size_t levels)
{
    for (size_t i = 0; i <= levels && tally->query->filter; i++) {
        struct label_state *state = &tally->states.items[spans[i]->owner];
        if (state->filter == FILTER_UNTRIED)
            state->filter =
                pattern_matches(tally->query->filter, string_pool_text(tally->labels, spans[i]->owner))
                    ? FILTER_MATCHES
                    : FILTER_MISSES;
        if (state->filter == FILTER_MATCHES)
            return true;
    }
    return !tally->query->filter;
}

/* Labels come in no order, so without this each stretch would wait for memory twice. */
__attribute__((always_inline)) static inline void
prefetch_ahead(const struct size_tally *tally, const struct range *span, const span_list *spans)
{
    if (spans->items + spans->count - span > 2 * LOOK_AHEAD) {
        __builtin_prefetch(&tally->states.items[span[2 * LOOK_AHEAD].owner]);
        __builtin_prefetch(&tally->nodes.items[tally->states.items[span[LOOK_AHEAD].owner].first_node]);
    }
}

/* How much of [start, end) is in `parts`, of which those before `*next` are behind it. */
static uint64_t bytes_within(const span_list *parts, size_t *next, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;
    for (size_t i = *next; i < parts->count && parts->items[i].start < end; i++) {
        *next = parts->items[i].end <= end ? i + 1 : i;
        if (parts->items[i].end > start)
            bytes += MIN(end, parts->items[i].end) - MAX(start, parts->items[i].start);
    }
    return bytes;
}

/* `labellings` has one for each level, and then the layout's. All cover the same addresses. With `memory`,
 * only its parts count. */
static void sweep(struct size_tally *tally, const struct labelling *const *labellings, size_t levels,
                  enum size_domain domain, enum size_side side, const address_list *symbol_starts,
                  const struct memory_use *memory)
{
    size_t next_part = 0, next_symbol = 0;
    const struct range *spans[SIZE_LEVEL_LIMIT + 1];
    for (size_t i = 0; i <= levels; i++)
        spans[i] = labellings[i]->spans[domain].items;
    for (size_t left = labellings[levels]->spans[domain].count; left;) {
        uint64_t start = 0;
        uint64_t end = UINT64_MAX;
        for (size_t i = 0; i <= levels; i++) {
            start = MAX(start, spans[i]->start);
            end = MIN(end, spans[i]->end);
        }
        struct size_figures figures = {0};
        figures.bytes[domain] =
            (int64_t)(memory ? bytes_within(&memory->parts[domain], &next_part, start, end) : end - start);
        for (; symbol_starts && next_symbol < symbol_starts->count && symbol_starts->items[next_symbol] < end;
             next_symbol++)
            figures.symbols += symbol_starts->items[next_symbol] >= start;
        if (passes_filter(tally, spans, levels)) {
            add_to(tally, 0, side, &figures);
            for (uint32_t i = 0, node = 0; i < levels; i++) {
                prefetch_ahead(tally, spans[i], &labellings[i]->spans[domain]);
                node = child_of(tally, node, spans[i]->owner);
                add_to(tally, node, side, &figures);
            }
        }
        left -= spans[levels]->end == end;
        for (size_t i = 0; i <= levels; i++)
            spans[i] += spans[i]->end == end;
    }
}

bool size_tally_add(struct size_tally *tally, struct size_scan *scan, enum size_side side, struct error *err)
{
    const struct size_query *query = tally->query;
    size_t levels = query->level_count;
    const struct labelling *labellings[SIZE_LEVEL_LIMIT + 1];
    for (size_t i = 0; i < levels; i++)
        if (!(labellings[i] = size_scan_labelling(scan, &query->sources[i], err)))
            return false;
    labellings[levels] = size_scan_layout(scan);
    const address_list *symbol_starts = query->counts_symbols ? size_scan_symbol_starts(scan, err) : NULL;
    if (query->counts_symbols && !symbol_starts)
        return false;
    const struct memory_use *memory = query->by_memory ? size_scan_memory(scan, err) : NULL;
    if (query->by_memory && !memory)
        return false;
    know_every_label(tally);
    if (tally->nodes.count == 1)
        VEC_RESERVE(&tally->nodes, tally->labels->strings.count * (levels > 1 ? LISTED_NODE_LIMIT : 1));
    sweep(tally, labellings, levels, DOMAIN_VM, side, symbol_starts, memory);
    sweep(tally, labellings, levels, DOMAIN_FILE, side, NULL, memory);
    return true;
}
