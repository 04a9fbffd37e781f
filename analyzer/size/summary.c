/* Flattens a tally by section and symbol. */
#include "analyzer/size/summary.h"

#include "analyzer/size/tally.h"

#include <string.h>

static int entry_order(const void *left, const void *right)
{
    const struct size_entry *a = left;
    const struct size_entry *b = right;
    return a->section == b->section ? strcmp(a->symbol, b->symbol) : strcmp(a->section, b->section);
}

bool size_summary_read(struct size_summary *summary, const struct elf_file *file, struct error *err)
{
    const struct size_query query = {
        {{"sections", BASIS_SECTIONS}, {"symbols", BASIS_SYMBOLS, NAMING_STABLE}}, 2};
    struct size_input input = {0};
    struct size_tally tally;
    size_tally_init(&tally, &query, &summary->names);
    struct size_scan *scan =
        size_input_borrow(&input, file, err) ? size_scan_new(&input, &summary->names, err) : NULL;
    bool ok = scan && size_tally_add(&tally, scan, SIDE_HEAD, err);
    VEC_EACH (node, &tally.nodes) {
        const int64_t *bytes = node->sides[SIDE_HEAD].bytes;
        if (node->parent)
            VEC_PUSH(&summary->entries,
                     {string_pool_text(&summary->names, tally.nodes.items[node->parent].label),
                      string_pool_text(&summary->names, node->label), (uint64_t)bytes[DOMAIN_VM],
                      (uint64_t)bytes[DOMAIN_FILE]});
    }
    VEC_SORT(&summary->entries, entry_order);
    size_scan_free(scan);
    size_input_close(&input);
    size_tally_free(&tally);
    return ok;
}

void size_summary_free(struct size_summary *summary)
{
    VEC_FREE(&summary->entries);
    string_pool_free(&summary->names);
}
