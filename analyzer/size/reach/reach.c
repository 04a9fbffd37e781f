/* Searches the references of a file breadth first. */
#include "analyzer/size/reach/reach.h"

#include "analyzer/size/reach/edges.h"
#include "common/base/text.h"

struct search {
    struct reach *reach;
    const struct elf_file *file;
    const struct placement *placement;
    struct edges edges;
    size_t *first_edges[CERTAINTIES]; /* an index for each piece, and one more */
    size_t explored;
    enum certainty least_certain; /* of the edges that are followed so far */
};

static void cut_into_pieces(struct search *s)
{
    struct reach *reach = s->reach;
    VEC_PUSH(&reach->starts, 0);
    VEC_EACH (symbol, &reach->symbols) {
        VEC_PUSH(&reach->starts, symbol->link_addr);
        VEC_PUSH(&reach->starts, symbol->link_addr + symbol->size_bytes);
    }
    VEC_EACH (placed, &s->placement->sections)
        VEC_PUSH(&reach->starts, placed->start);
    VEC_EACH (edge, &s->edges.lists[EDGES_LIKELY])
        if (!elf_symbols_find(&reach->symbols, edge->to))
            VEC_PUSH(&reach->starts, edge->to);
    address_list_sort(&reach->starts);
    reach->pieces = xcalloc(reach->starts.count, sizeof *reach->pieces);
}

static size_t *index_edges(const address_list *starts, const reference_list *edges)
{
    size_t *firsts = xcalloc(starts->count + 1, sizeof *firsts);
    for (size_t piece = 1, i = 0; piece <= starts->count; piece++) {
        while (i < edges->count && (piece == starts->count || edges->items[i].from < starts->items[piece]))
            i++;
        firsts[piece] = i;
    }
    return firsts;
}

uint32_t reach_piece_at(const struct reach *reach, uint64_t address)
{
    return (uint32_t)address_list_rank(&reach->starts, address + (address < UINT64_MAX)) - 1;
}

static void arrive(struct reach *reach, uint32_t piece, uint32_t from, const char *root)
{
    if (reach->pieces[piece].root)
        return;
    reach->pieces[piece] = (struct reached){root, from, (uint32_t)reach->found.count};
    VEC_PUSH(&reach->found, piece);
}

static void add_root(struct search *s, uint64_t address, const char *kind)
{
    uint32_t piece = reach_piece_at(s->reach, address);
    if (address || s->placement->starts_at_zero)
        arrive(s->reach, piece, piece, kind);
}

/* Explores all that the roots so far lead to. */
static void spread(struct search *s)
{
    struct reach *reach = s->reach;
    for (; s->explored < reach->found.count; s->explored++) {
        uint32_t piece = reach->found.items[s->explored];
        for (enum certainty kind = 0; kind <= s->least_certain; kind++)
            for (size_t i = s->first_edges[kind][piece]; i < s->first_edges[kind][piece + 1]; i++)
                arrive(reach, reach_piece_at(reach, s->edges.lists[kind].items[i].to), piece,
                       reach->pieces[piece].root);
    }
}

static void add_exports(struct search *s)
{
    VEC_EACH (symbol, &s->edges.dynamic)
        if (symbol->section != SHN_UNDEF && symbol->section != ELF_NO_SECTION &&
            symbol->binding != STB_LOCAL && symbol->type != STT_TLS)
            add_root(s, symbol->link_addr, "exported");
}

static bool is_vector_table(const struct search *s, uint32_t piece)
{
    uint64_t start = s->reach->starts.items[piece];
    const struct elf_symbol *symbol = elf_symbols_find(&s->reach->symbols, start);
    const struct placed_section *home = placement_find(s->placement, start);
    /* On Cortex-M, the entry point follows the top of the stack. */
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(s->file, start + 4, &available);
    struct cursor second = cursor_over(bytes, bytes ? available : 0);
    uint64_t entry = elf_file_info(s->file)->header.e_entry;
    return (entry % 2 && cursor_number(&second, 4) == entry) ||
           (symbol && !text_starts_with(symbol->name, "_Z") && strcasestr(symbol->name, "vector")) ||
           (home && strcasestr(home->section->name, "vector"));
}

/* picolibc has its vector table at the start of .init. */
static void add_constructors(struct search *s)
{
    static const struct {
        const char *section, *kind;
    } lists[] = {
        {".preinit_array", "constructor"}, {".init_array", "constructor"}, {".ctors", "constructor"},
        {".init", "constructor"},          {".fini_array", "destructor"},  {".dtors", "destructor"},
        {".fini", "destructor"},
    };
    const address_list *starts = &s->reach->starts;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct elf_section *section = elf_file_section(s->file, lists[i].section);
        for (size_t piece = section ? reach_piece_at(s->reach, section->header.sh_addr) : starts->count;
             piece < starts->count &&
             starts->items[piece] - section->header.sh_addr < section->header.sh_size;
             piece++)
            add_root(s, starts->items[piece],
                     s->placement->is_static && starts->items[piece] == section->header.sh_addr &&
                             is_vector_table(s, piece)
                         ? "vector table"
                         : lists[i].kind);
    }
}

/* Hardware, or a loop between two symbols of the linker script, reads tables that no code names. */
static bool is_table(const struct search *s, uint32_t piece)
{
    const struct elf_symbol *symbol = elf_symbols_find(&s->reach->symbols, s->reach->starts.items[piece]);
    bool refers = false;
    for (enum certainty kind = 0; kind < CERTAINTIES; kind++)
        refers |= s->first_edges[kind][piece] < s->first_edges[kind][piece + 1];
    return refers && !s->reach->pieces[piece].root && !(symbol && symbol->type == STT_FUNC);
}

static void add_tables(struct search *s, bool only_vectors)
{
    const struct reach *reach = s->reach;
    bool *is_named = xcalloc(reach->starts.count, sizeof *is_named);
    VEC_EACH (edge, &s->edges.lists[EDGES_LIKELY]) {
        uint32_t to = reach_piece_at(reach, edge->to);
        is_named[to] |= to != reach_piece_at(reach, edge->from);
    }
    for (uint32_t piece = 0; piece < reach->starts.count; piece++)
        if (!is_named[piece] && is_table(s, piece) && (!only_vectors || is_vector_table(s, piece)))
            add_root(s, reach->starts.items[piece], only_vectors ? "vector table" : "unreferenced table");
    free(is_named);
    spread(s);
}

/* One kind of root at a time: a chain from the entry point says more than a shorter one from elsewhere. */
static void search_from_roots(struct search *s)
{
    add_root(s, elf_file_info(s->file)->header.e_entry, "entry point");
    spread(s);
    add_exports(s);
    spread(s);
    add_constructors(s);
    spread(s);
    if (!s->placement->is_static)
        return;
    add_tables(s, true);
    s->least_certain = EDGES_DOUBTFUL;
    s->explored = 0;
    spread(s);
    add_tables(s, false);
}

bool reach_search(struct reach *reach, struct size_input *input, struct error *err)
{
    struct search search = {reach, input->members.items[0].elf, &input->placement};
    bool ok = edges_find(&search.edges, &reach->symbols, input, err);
    if (ok) {
        cut_into_pieces(&search);
        for (enum certainty kind = 0; kind < CERTAINTIES; kind++)
            search.first_edges[kind] = index_edges(&reach->starts, &search.edges.lists[kind]);
        search_from_roots(&search);
    }
    for (enum certainty kind = 0; kind < CERTAINTIES; kind++)
        free(search.first_edges[kind]);
    edges_free(&search.edges);
    return ok;
}

void reach_free(struct reach *reach)
{
    VEC_FREE(&reach->symbols);
    VEC_FREE(&reach->starts);
    VEC_FREE(&reach->found);
    free(reach->pieces);
}
