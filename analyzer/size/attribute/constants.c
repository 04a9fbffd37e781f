/* Measures a constant by what comes after it: a symbol, or the target of another reference. */
#include "analyzer/size/attribute/code.h"
#include "analyzer/size/attribute/dependents.h"
#include "analyzer/size/attribute/unsized.h"
#include "common/base/text.h"

#include <sys/param.h>

enum { SHORTEST_TEXT_BYTES = 3, LONGEST_LOOK_BYTES = 1024 };

struct finder {
    const struct placement *placement;
    elf_symbol_list sorted;
    reference_list references;
    struct constants *constants;
};

static bool is_printable(uint8_t c)
{
    return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t' || c == '\033';
}

static const uint8_t *bytes_at(const struct placed_section *home, uint64_t address)
{
    return home->section->bytes + (address - home->start);
}

/* Where the C string at `address` ends, after its NUL; `address` itself if it is no text. */
static uint64_t text_end(const struct placed_section *home, uint64_t address, uint64_t most_bytes)
{
    const uint8_t *text = bytes_at(home, address);
    uint64_t length = 0, room = MIN(home->end - address, most_bytes);
    while (length < room && is_printable(text[length]))
        length++;
    bool is_text = length >= SHORTEST_TEXT_BYTES && (length == room || !text[length]);
    return is_text ? address + length + (length < room) : address;
}

static const struct placed_section *stored_home(const struct finder *f, uint64_t address)
{
    const struct placed_section *home = placement_find(f->placement, address);
    return home && home->section->bytes &&
                   (section_holds_program(home->section) || text_starts_with(home->section->name, ".got"))
               ? home
               : NULL;
}

static bool is_likely_pointer(const struct finder *f, uint64_t to)
{
    const struct placed_section *home = stored_home(f, to);
    return home && (to >= SMALL_NUMBER_LIMIT || !f->placement->is_static ||
                    (text_end(home, to, LONGEST_LOOK_BYTES) > to &&
                     (to == home->start || !bytes_at(home, to)[-1] || elf_symbols_find(&f->sorted, to - 1))));
}

static void add_pointers(struct finder *f, const struct size_input *input)
{
    reference_list pointers = {0};
    pointers_find(input, &(elf_symbol_list){0}, &f->sorted, &pointers);
    VEC_EACH (pointer, &pointers)
        if (is_likely_pointer(f, pointer->to) && elf_symbols_find(&f->sorted, pointer->from))
            VEC_PUSH(&f->references, *pointer);
    VEC_FREE(&pointers);
}

/* Strings may follow the last label of a section, and the next symbol is then far off. */
static void trim_unsized(struct finder *f, size_symbol_list *symbols)
{
    size_symbol_list unsized = *symbols;
    while (unsized.count && !unsized.items->is_unsized)
        unsized.items++, unsized.count--;
    bool changed = false;
    VEC_EACH (reference, &f->references) {
        size_t count = VEC_COUNT_UP_TO(&unsized, start, reference->to);
        struct size_symbol *label = count ? &unsized.items[count - 1] : NULL;
        uint64_t into = label ? reference->to - label->start : 0;
        if (!into || into >= label->size_bytes || !label->is_code || into % 2 ||
            reference->from - label->start < label->size_bytes)
            continue;
        const struct placed_section *home = stored_home(f, reference->to);
        if (home && text_end(home, reference->to, LONGEST_LOOK_BYTES) > reference->to) {
            label->size_bytes = into;
            changed = true;
        }
    }
    if (changed) {
        VEC_FREE(&f->sorted);
        f->sorted = size_symbols_sorted(symbols);
    }
}

static int target_order(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;
    return ORDER(a->to, b->to) ?: ORDER(a->from, b->from);
}

/* Ends the constants before this one that reach into it. */
static void add_constant(struct finder *f, uint64_t from, uint64_t start, uint64_t end)
{
    constant_list *all = &f->constants->measured;
    for (size_t i = all->count; i-- > 0 && all->items[i].start < start && all->items[i].end > start;)
        all->items[i].end = start;
    /* A Thumb function's first byte may have gone to the symbol before it. */
    VEC_PUSH(all, {from + 1, start, end});
}

static void measure(struct finder *f)
{
    uint64_t string_start = 0, string_end = 0;
    VEC_SORT(&f->references, target_order);
    VEC_EACH (reference, &f->references) {
        uint64_t to = reference->to;
        const struct elf_symbol *named = elf_symbols_find(&f->sorted, to);
        /* DWARF has no word of some that the compiler made, such as the table of a switch. */
        if (named && named->binding == STB_LOCAL && named->type == STT_OBJECT)
            add_constant(f, reference->from, named->link_addr, named->link_addr + named->size_bytes);
        const struct placed_section *home = named ? NULL : stored_home(f, to);
        /* The linker lets a string be the tail of a longer one, where it takes no room. */
        if (!home || (to > string_start && to < string_end))
            continue;
        size_t next = VEC_COUNT_UP_TO(&f->sorted, link_addr, to);
        uint64_t end = next < f->sorted.count ? MIN(home->end, f->sorted.items[next].link_addr) : home->end;
        if (to != string_start) {
            string_start = to;
            string_end = text_end(home, to, MIN(end - to, LONGEST_LOOK_BYTES));
            string_end = string_end > to && bytes_at(home, string_end)[-1] ? to : string_end;
        }
        add_constant(f, reference->from, to, end);
    }
}

void constants_find(struct constants *constants, size_symbol_list *symbols, const struct code_hints *hints,
                    const struct size_input *input, const struct size_layout *layout)
{
    if (!size_input_is_risc(input)) {
        code_find_references(symbols, hints, input, layout, REFERENCES_RELATIVE, &constants->open);
        return;
    }
    struct finder f = {&input->placement, size_symbols_sorted(symbols), .constants = constants};
    bool is_fixed = elf_file_info(input->members.items[0].elf)->header.e_type == ET_EXEC;
    code_find_references(symbols, hints, input, layout,
                         REFERENCES_RELATIVE | (is_fixed ? REFERENCES_ABSOLUTE : 0), &f.references);
    add_pointers(&f, input);
    trim_unsized(&f, symbols);
    measure(&f);
    VEC_FREE(&f.references);
    VEC_FREE(&f.sorted);
}

void constants_free(struct constants *constants)
{
    VEC_FREE(&constants->open);
    VEC_FREE(&constants->measured);
}
