/* Collects references, and searches them breadth first. */
#include "analyzer/size/reach/reach.h"

#include "analyzer/size/attribute/regions.h"
#include "analyzer/size/attribute/symbols.h"
#include "analyzer/size/reach/pointers.h"
#include "common/base/text.h"

struct search {
    struct reach *reach;
    const struct elf_file *file;
    elf_symbol_list dynamic;
    reference_list references; /* by `from` */
    VEC(uint32_t) queue;
    size_t explored;
};

static size_symbol_list list_code(const struct search *s, const struct elf_file *named)
{
    size_symbol_list code = {0};
    VEC_EACH (symbol, &s->reach->symbols)
        if (elf_file_info(named)->sections[symbol->section].header.sh_flags & SHF_EXECINSTR)
            VEC_PUSH(&code,
                     {.start = symbol->link_addr, .size_bytes = symbol->size_bytes, .is_x86_64_code = true});
    const struct elf_info *info = elf_file_info(s->file);
    for (size_t i = 1; i < info->section_count; i++) {
        const struct elf_section *stubs = &info->sections[i];
        if (text_starts_with(stubs->name, ".plt") || text_equal(stubs->name, ".iplt"))
            VEC_PUSH(&code, {.start = stubs->header.sh_addr,
                             .size_bytes = stubs->header.sh_size,
                             .is_x86_64_code = true});
    }
    return code;
}

static int from_order(const void *left, const void *right)
{
    const struct reference *a = left;
    const struct reference *b = right;
    return ORDER(a->from, b->from) ?: ORDER(a->to, b->to);
}

/* A constant that happens to lie inside a function does not keep that function. */
static void keep_plausible(struct search *s, const struct size_layout *layout, size_t first_guess)
{
    size_t kept = 0;
    for (size_t i = 0; i < s->references.count; i++) {
        uint64_t to = s->references.items[i].to;
        const struct elf_symbol *inside = i >= first_guess ? elf_symbols_find(&s->reach->symbols, to) : NULL;
        if (size_layout_find(layout, DOMAIN_VM, to) &&
            !(inside && inside->type == STT_FUNC && inside->link_addr != to))
            s->references.items[kept++] = s->references.items[i];
    }
    s->references.count = kept;
}

static bool find_references(struct search *s, const struct elf_file *named, struct error *err)
{
    struct size_input input = {0};
    struct size_layout layout = {0};
    const struct elf_section *dynamic = elf_file_section_of_type(s->file, SHT_DYNSYM);
    bool ok = size_input_borrow(&input, s->file, err) && size_layout_read(&layout, &input, err) &&
              (!dynamic || elf_symbols_read(s->file, dynamic, &s->dynamic, err));
    if (ok) {
        size_symbol_list code = list_code(s, named);
        size_symbols_scan(&code, &input, &layout, REFERENCES_RELATIVE | REFERENCES_BRANCHES, &s->references);
        size_t first_guess = s->references.count;
        if (elf_file_info(s->file)->header.e_type == ET_EXEC)
            size_symbols_scan(&code, &input, &layout, REFERENCES_ABSOLUTE, &s->references);
        pointers_find(s->file, &s->dynamic, &s->references);
        keep_plausible(s, &layout, first_guess);
        VEC_SORT(&s->references, from_order);
        VEC_FREE(&code);
    }
    size_layout_free(&layout);
    size_input_close(&input);
    return ok;
}

static void cut_into_pieces(struct search *s)
{
    struct reach *reach = s->reach;
    const struct elf_info *info = elf_file_info(s->file);
    VEC_PUSH(&reach->starts, 0);
    VEC_EACH (symbol, &reach->symbols) {
        VEC_PUSH(&reach->starts, symbol->link_addr);
        VEC_PUSH(&reach->starts, symbol->link_addr + symbol->size_bytes);
    }
    for (size_t i = 1; i < info->section_count; i++)
        VEC_PUSH(&reach->starts, info->sections[i].header.sh_addr);
    VEC_EACH (reference, &s->references)
        if (!elf_symbols_find(&reach->symbols, reference->to))
            VEC_PUSH(&reach->starts, reference->to);
    address_list_sort(&reach->starts);
    reach->pieces = xcalloc(reach->starts.count, sizeof *reach->pieces);
}

uint32_t reach_piece_at(const struct reach *reach, uint64_t address)
{
    return (uint32_t)address_list_rank(&reach->starts, address + (address < UINT64_MAX)) - 1;
}

static void arrive(struct search *s, uint32_t piece, uint32_t from, const char *root)
{
    if (s->reach->pieces[piece].root)
        return;
    s->reach->pieces[piece] = (struct reached){root, from, (uint32_t)s->queue.count};
    VEC_PUSH(&s->queue, piece);
}

static void add_root(struct search *s, uint64_t address, const char *kind)
{
    uint32_t piece = reach_piece_at(s->reach, address);
    if (address)
        arrive(s, piece, piece, kind);
}

/* Explores all that the roots so far lead to. `first_references` has an index for each piece. */
static void spread(struct search *s, const size_t *first_references)
{
    for (; s->explored < s->queue.count; s->explored++) {
        uint32_t piece = s->queue.items[s->explored];
        for (size_t i = first_references[piece]; i < first_references[piece + 1]; i++)
            arrive(s, reach_piece_at(s->reach, s->references.items[i].to), piece,
                   s->reach->pieces[piece].root);
    }
}

static void add_exports(struct search *s)
{
    VEC_EACH (symbol, &s->dynamic)
        if (symbol->section != SHN_UNDEF && symbol->section != ELF_NO_SECTION &&
            symbol->binding != STB_LOCAL && symbol->type != STT_TLS)
            add_root(s, symbol->link_addr, "exported");
}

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
            add_root(s, starts->items[piece], lists[i].kind);
    }
}

/* One kind of root at a time: a chain from the entry point says more than a shorter one from elsewhere. */
static void search_from_roots(struct search *s)
{
    const address_list *starts = &s->reach->starts;
    size_t *first_references = xcalloc(starts->count + 1, sizeof *first_references);
    for (size_t piece = 1, i = 0; piece <= starts->count; piece++) {
        while (i < s->references.count &&
               (piece == starts->count || s->references.items[i].from < starts->items[piece]))
            i++;
        first_references[piece] = i;
    }
    add_root(s, elf_file_info(s->file)->header.e_entry, "entry point");
    spread(s, first_references);
    add_exports(s);
    spread(s, first_references);
    add_constructors(s);
    spread(s, first_references);
    free(first_references);
}

bool reach_search(struct reach *reach, const struct elf_file *file, const struct elf_file *named,
                  struct error *err)
{
    struct search search = {reach, file};
    bool ok = elf_symbols_sorted(named, &reach->symbols, err) && find_references(&search, named, err);
    if (ok) {
        cut_into_pieces(&search);
        search_from_roots(&search);
    }
    VEC_FREE(&search.dynamic);
    VEC_FREE(&search.references);
    VEC_FREE(&search.queue);
    return ok;
}

void reach_free(struct reach *reach)
{
    VEC_FREE(&reach->symbols);
    VEC_FREE(&reach->starts);
    free(reach->pieces);
}
