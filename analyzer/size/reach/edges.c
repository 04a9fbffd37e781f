/* Collects references from code and data, and weighs those that are only guessed from a constant. */
#include "analyzer/size/reach/edges.h"

#include "analyzer/dwarf/sections.h"
#include "analyzer/size/attribute/code.h"
#include "analyzer/size/attribute/regions.h"
#include "common/base/text.h"

enum { TINY_NUMBER_LIMIT = 4096, ROUND_NUMBER = 1 << 16, OVERLAY_LIMIT = 256 };

struct finder {
    const struct size_input *input;
    const elf_symbol_list *sorted;
    struct size_layout layout;
    VEC(const struct placed_section *) overlays; /* those that were moved */
    struct int_map start_up_code;                /* a set of symbols */
    struct edges *edges;
};

static void add_other_code(size_symbol_list *symbols, const struct size_input *input)
{
    /* Some compilers call their code an object. */
    VEC_EACH (symbol, symbols) {
        const struct placed_section *home = symbol->is_code || input->placement.is_static
                                                ? NULL
                                                : placement_find(&input->placement, symbol->start);
        symbol->is_code |= home && (home->section->header.sh_flags & SHF_EXECINSTR);
    }
    VEC_EACH (placed, &input->placement.sections)
        if (text_starts_with(placed->section->name, ".plt") || text_equal(placed->section->name, ".iplt"))
            VEC_PUSH(symbols,
                     {"", placed->start, placed->end - placed->start, .type = STT_FUNC, .is_code = true});
}

static bool is_address_of(const struct elf_symbol *symbol, uint64_t address)
{
    return symbol && address == symbol->link_addr + symbol->thumb;
}

static bool starts_symbol(const struct finder *f, uint64_t address)
{
    const struct elf_symbol *symbol = elf_symbols_find(f->sorted, address);
    return symbol && address - symbol->link_addr <= symbol->thumb;
}

/* From outside, an overlay's address may mean any of those that have a symbol there. Returns whether the
 * reference is explained without the overlay that kept the address. */
static bool add_to_overlays(struct finder *f, struct reference reference)
{
    bool added = false;
    if (placement_find(&f->input->placement, reference.from) ==
        placement_find(&f->input->placement, reference.to))
        return false;
    VEC_EACH (overlay, &f->overlays) {
        uint64_t to = placed_target(*overlay, reference.to);
        if (to != reference.to && starts_symbol(f, to)) {
            VEC_PUSH(&f->edges->lists[EDGES_LIKELY], {reference.from, to});
            added = true;
        }
    }
    return added && !starts_symbol(f, reference.to);
}

static bool is_set_up_at_start(const struct placed_section *placed)
{
    return !placed->section->bytes || placed->load_address != placed->section->header.sh_addr;
}

/* Start-up code is known by what else nothing refers to: where .data is stored, and where .bss ends. */
static void find_start_up_code(struct finder *f, const reference_list *found)
{
    struct int_map signs = {0};
    VEC_EACH (placed, &f->input->placement.sections)
        if (f->input->placement.is_static && is_set_up_at_start(placed))
            int_map_slot(&signs, placed->section->bytes ? placed->load_address : placed->end);
    VEC_EACH (reference, found)
        if (int_map_find(&signs, reference->to) && !elf_symbols_find(f->sorted, reference->to))
            int_map_slot(&f->start_up_code, (uintptr_t)elf_symbols_find(f->sorted, reference->from));
    int_map_free(&signs);
}

/* It means the whole section, not the variable that comes first there. */
static bool is_to_section(const struct finder *f, const struct reference *reference)
{
    const struct placed_section *home =
        f->start_up_code.count ? placement_find(&f->input->placement, reference->to) : NULL;
    return home && home->start == reference->to && is_set_up_at_start(home) &&
           int_map_find(&f->start_up_code, (uintptr_t)elf_symbols_find(f->sorted, reference->from));
}

/* Tables of numbers are full of small ones, and of round ones, such as where flash starts. Tables of
 * pointers seldom point into the middle of a constant. */
static bool may_be_number(const struct finder *f, const struct reference *guess,
                          const struct elf_symbol *inside)
{
    bool is_start = is_address_of(inside, guess->to);
    if (guess->to < (is_start ? TINY_NUMBER_LIMIT : SMALL_NUMBER_LIMIT))
        return true;
    const struct placed_section *home = placement_find(&f->input->placement, guess->to);
    const struct elf_symbol *holder = elf_symbols_find(f->sorted, guess->from);
    return home && !is_set_up_at_start(home) &&
           (guess->to % ROUND_NUMBER == 0 || (inside && !is_start && holder && holder->type == STT_OBJECT));
}

static void sift(struct finder *f, reference_list *found, bool are_guesses)
{
    find_start_up_code(f, found);
    VEC_EACH (reference, found) {
        uint64_t to = reference->to;
        if (!size_layout_find(&f->layout, DOMAIN_VM, to) ||
            (f->overlays.count && add_to_overlays(f, *reference)))
            continue;
        const struct elf_symbol *inside = are_guesses ? elf_symbols_find(f->sorted, to) : NULL;
        /* A constant that happens to lie inside a function does not keep that function. */
        if (inside && inside->type == STT_FUNC && !is_address_of(inside, to))
            continue;
        bool is_doubtful = is_to_section(f, reference) || (are_guesses && f->input->placement.is_static &&
                                                           may_be_number(f, reference, inside));
        VEC_PUSH(&f->edges->lists[is_doubtful ? EDGES_DOUBTFUL : EDGES_LIKELY], *reference);
    }
    found->count = 0;
}

/* ARM's unwinding tables count from each word's own address, in 31 bits. False if the word is no offset. */
static bool follow_offset(const struct finder *f, uint64_t address, uint64_t *target)
{
    const struct placed_section *home = placement_find(&f->input->placement, address);
    if (!home || !home->section->bytes)
        return false;
    struct cursor rest =
        cursor_from(section_cursor(f->input->members.items[0].elf, home->section), address - home->start);
    uint64_t word = cursor_number(&rest, 4);
    *target = (uint32_t)(address + sign_extended(word & INT32_MAX, 31));
    return !rest.failed && word > 1 && word <= INT32_MAX; /* 1 says that there is nothing to unwind */
}

/* A function that catches or cleans up brings in its language's personality routine, which no code calls. */
static void find_personalities(const struct finder *f, reference_list *found)
{
    const struct elf_section *index = elf_file_section_of_type(f->input->members.items[0].elf, SHT_ARM_EXIDX);
    if (!index || !index->bytes || size_input_machine(f->input) != EM_ARM)
        return;
    for (uint64_t at = 0, function, rules, routine; at < index->header.sh_size; at += 8)
        if (follow_offset(f, index->header.sh_addr + at, &function) &&
            follow_offset(f, index->header.sh_addr + at + 4, &rules) && follow_offset(f, rules, &routine))
            VEC_PUSH(found, {function, routine});
}

static int from_order(const void *left, const void *right)
{
    const struct reference *a = left;
    const struct reference *b = right;
    return ORDER(a->from, b->from) ?: ORDER(a->to, b->to);
}

static void collect(struct finder *f, const size_symbol_list *code, const struct code_hints *hints)
{
    const struct size_input *input = f->input;
    reference_list found = {0};
    VEC_EACH (placed, &input->placement.sections)
        if (placed->shared_bytes && f->overlays.count < OVERLAY_LIMIT)
            VEC_PUSH(&f->overlays, placed);
    code_find_references(code, hints, input, &f->layout, REFERENCES_RELATIVE | REFERENCES_BRANCHES, &found);
    find_personalities(f, &found);
    sift(f, &found, false);
    if (elf_file_info(input->members.items[0].elf)->header.e_type == ET_EXEC)
        code_find_references(code, hints, input, &f->layout, REFERENCES_ABSOLUTE, &found);
    pointers_find(input, &f->edges->dynamic, f->sorted, &found);
    sift(f, &found, true);
    for (enum certainty certainty = 0; certainty < CERTAINTIES; certainty++)
        VEC_SORT(&f->edges->lists[certainty], from_order);
    VEC_FREE(&found);
    VEC_FREE(&f->overlays);
    int_map_free(&f->start_up_code);
}

bool edges_find(struct edges *edges, elf_symbol_list *sorted, struct size_input *input, struct error *err)
{
    struct finder finder = {input, sorted, .edges = edges};
    size_symbol_list symbols = {0};
    struct code_hints hints = {0};
    const struct elf_file *file = input->members.items[0].elf;
    const struct elf_section *dynamic = elf_file_section_of_type(file, SHT_DYNSYM);
    bool ok = size_layout_read(&finder.layout, input, err) &&
              size_symbols_read(&symbols, &hints, input, err) &&
              (!dynamic || elf_symbols_read(file, dynamic, &edges->dynamic, err));
    if (ok) {
        *sorted = size_symbols_sorted(&symbols);
        add_other_code(&symbols, input);
        collect(&finder, &symbols, &hints);
    }
    VEC_FREE(&symbols);
    VEC_FREE(&hints.marks);
    size_layout_free(&finder.layout);
    return ok;
}

void edges_free(struct edges *edges)
{
    for (enum certainty certainty = 0; certainty < CERTAINTIES; certainty++)
        VEC_FREE(&edges->lists[certainty]);
    VEC_FREE(&edges->dynamic);
}
