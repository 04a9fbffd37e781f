/* Searching, pruning and freeing an object's facts. */
#include "analyzer/symbols/facts.h"

#include <string.h>

const struct symbol *symbol_list_find(const symbol_list *functions, uint64_t link_addr)
{
    size_t low = VEC_COUNT_UP_TO(functions, link_addr, link_addr);
    const struct symbol *before = low ? &functions->items[low - 1] : NULL;
    return before && link_addr - before->link_addr < before->size_bytes ? before : NULL;
}

int symbol_order(const void *a, const void *b)
{
    const struct symbol *x = a, *y = b;
    if (x->link_addr != y->link_addr)
        return ORDER(x->link_addr, y->link_addr);
    if (x->size_bytes != y->size_bytes)
        return ORDER(y->size_bytes, x->size_bytes);
    return strcmp(x->name ? x->name : "", y->name ? y->name : "");
}

const char *facts_intern(struct string_pool *strings, const wire_value *value)
{
    size_t size;
    const char *bytes = wire_as_bytes(value, &size);
    return bytes ? string_pool_text(strings, string_pool_add(strings, bytes, size)) : NULL;
}

struct pruning {
    name_test *unwanted;
    void *context;
    bool changed;
};

static bool keeps(struct pruning *pruning, const char *name)
{
    bool unwanted = pruning->unwanted(pruning->context, name);
    pruning->changed |= unwanted;
    return !unwanted;
}

static void prune_symbols(struct pruning *pruning, symbol_list *symbols)
{
    size_t kept = 0;
    VEC_EACH (symbol, symbols)
        if (keeps(pruning, symbol->name))
            symbols->items[kept++] = *symbol;
    symbols->count = kept;
}

static void prune_calls(struct pruning *pruning, struct place *place, call_list *calls)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < place->call_count; i++)
        if (keeps(pruning, calls->items[place->first_call + i].name))
            calls->items[place->first_call + kept++] = calls->items[place->first_call + i];
    place->call_count = kept;
}

bool facts_remove(struct facts *facts, name_test *unwanted, void *context)
{
    struct pruning pruning = {unwanted, context};
    prune_symbols(&pruning, &facts->functions);
    size_t kept = 0;
    VEC_EACH (place, &facts->places) {
        if (!keeps(&pruning, place->function.name))
            continue;
        prune_calls(&pruning, place, &facts->calls);
        facts->places.items[kept++] = *place;
    }
    facts->places.count = kept;
    kept = 0;
    VEC_EACH (listing, &facts->listings) {
        if (keeps(&pruning, (*listing)->name)) {
            prune_symbols(&pruning, &(*listing)->targets);
            facts->listings.items[kept++] = *listing;
        } else {
            listing_free(*listing);
        }
    }
    facts->listings.count = kept;
    return pruning.changed;
}

void listing_free(struct listing *listing)
{
    buffer_free(&listing->bytes);
    VEC_FREE(&listing->lines);
    VEC_FREE(&listing->targets);
    VEC_FREE(&listing->sources);
    free(listing);
}

void facts_free(struct facts *facts)
{
    VEC_EACH (listing, &facts->listings)
        listing_free(*listing);
    VEC_FREE(&facts->summary.sections);
    VEC_FREE(&facts->functions);
    VEC_FREE(&facts->places);
    VEC_FREE(&facts->calls);
    VEC_FREE(&facts->listings);
}
