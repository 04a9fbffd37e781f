/* Searching, pruning and freeing what is known of an object's code. */
#include "analyzer/symbols/code.h"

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

bool object_code_remove(struct object_code *code, name_test *unwanted, void *context)
{
    struct pruning pruning = {unwanted, context};
    prune_symbols(&pruning, &code->functions);
    size_t kept = 0;
    VEC_EACH (place, &code->places) {
        if (!keeps(&pruning, place->function.name))
            continue;
        prune_calls(&pruning, place, &code->calls);
        code->places.items[kept++] = *place;
    }
    code->places.count = kept;
    kept = 0;
    VEC_EACH (listing, &code->listings) {
        if (keeps(&pruning, (*listing)->name)) {
            prune_symbols(&pruning, &(*listing)->targets);
            code->listings.items[kept++] = *listing;
        } else {
            listing_free(*listing);
        }
    }
    code->listings.count = kept;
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

void object_code_free(struct object_code *code)
{
    VEC_FREE_ALL(&code->listings, listing_free);
    VEC_FREE(&code->summary.sections);
    VEC_FREE(&code->functions);
    VEC_FREE(&code->places);
    VEC_FREE(&code->calls);
    VEC_FREE(&code->problems);
}
