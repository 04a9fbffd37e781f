/* Lays the sources of functions over each other: a later one fills only the gaps of those before it. */
#include "analyzer/symbols/functions.h"

#include "analyzer/dwarf/debug_files.h"
#include "analyzer/dwarf/frames.h"
#include "analyzer/symbols/go_table.h"
#include "common/elf/symbols.h"

#include <string.h>

/* A label ends where the next of `bounds` starts: that function may have lost its symbol. */
static void from_symbol_table(const struct elf_file *file, const symbol_list *bounds,
                              struct string_pool *strings, symbol_list *found)
{
    const struct elf_info *info = elf_file_info(file);
    elf_symbol_list symbols = {0};
    struct error ignored;
    if (!elf_symbols_sorted(file, &symbols, &ignored))
        symbols.count = 0;
    VEC_EACH (symbol, &symbols) {
        if (symbol->type == STT_OBJECT ||
            (symbol->section < info->section_count &&
             !(info->sections[symbol->section].header.sh_flags & SHF_EXECINSTR)))
            continue;
        size_t next =
            symbol->is_label ? VEC_COUNT_UP_TO(bounds, link_addr, symbol->link_addr) : bounds->count;
        if (next < bounds->count && bounds->items[next].link_addr - symbol->link_addr < symbol->size_bytes)
            symbol->size_bytes = bounds->items[next].link_addr - symbol->link_addr;
        /* "memcpy@@GLIBC_2.14" is memcpy. */
        uint32_t name = string_pool_add(strings, symbol->name, strcspn(symbol->name, "@"));
        VEC_PUSH(found, {string_pool_text(strings, name), symbol->link_addr, symbol->size_bytes});
    }
    VEC_FREE(&symbols);
}

struct bounds_search {
    const struct elf_file *file;
    symbol_list *found;
};

static void add_bounds(void *context, const struct frame_entry *entry)
{
    const struct bounds_search *search = context;
    size_t available;
    if (entry->address && elf_file_bytes_at(search->file, entry->address, &available) &&
        entry->code_bytes <= available)
        VEC_PUSH(search->found, {NULL, entry->address, entry->code_bytes});
}

/* Nameless ranges, which stripping leaves in. A damaged entry hides no other. */
static void from_unwind_entries(const struct elf_file *file, symbol_list *found)
{
    struct frame_section section = frames_of_file(file);
    section.visit = add_bounds;
    section.context = &(struct bounds_search){file, found};
    (void)!frames_visit_descriptions(&section);
}

/* Merges `layer` into `functions` and empties it. Where two overlap, the first ends at the second. */
static void fill_gaps(symbol_list *functions, symbol_list *layer)
{
    size_t kept = 0;
    VEC_EACH (symbol, layer)
        if (symbol->size_bytes && symbol->size_bytes <= UINT64_MAX - symbol->link_addr &&
            !symbol_list_find(functions, symbol->link_addr))
            layer->items[kept++] = *symbol;
    layer->count = 0;
    if (!kept)
        return;
    for (size_t i = 0; i < kept; i++)
        VEC_PUSH(functions, layer->items[i]);
    VEC_SORT(functions, symbol_order);
    kept = 1;
    for (size_t i = 1; i < functions->count; i++) {
        struct symbol *last = &functions->items[kept - 1];
        uint64_t distance = functions->items[i].link_addr - last->link_addr;
        if (!distance)
            continue;
        if (last->size_bytes > distance)
            last->size_bytes = distance;
        functions->items[kept++] = functions->items[i];
    }
    functions->count = kept;
}

void functions_read(const struct elf_file *file, const struct elf_file *debug, struct dwarf_index *dwarf,
                    struct string_pool *strings, symbol_list *functions)
{
    symbol_list layer = {0}, bounds = {0};
    from_unwind_entries(file, &bounds);
    VEC_SORT(&bounds, symbol_order);
    bool stripped = !elf_file_section_of_type(file, SHT_SYMTAB);
    bool use_debug = debug && elf_file_section_of_type(debug, SHT_SYMTAB);
    if (!use_debug || debug_file_is_mini(file, debug))
        from_symbol_table(file, &bounds, strings, &layer);
    fill_gaps(functions, &layer);
    if (use_debug)
        from_symbol_table(debug, &bounds, strings, &layer);
    fill_gaps(functions, &layer);

    if (stripped && !use_debug) {
        struct go_table go = go_table_open(file);
        go_table_functions(&go, strings, &layer);
        fill_gaps(functions, &layer);
        if (dwarf)
            dwarf_index_functions(dwarf, &layer);
        fill_gaps(functions, &layer);
    }
    functions_from_plt(file, functions, strings, &layer);
    fill_gaps(functions, &layer);

    fill_gaps(functions, &bounds);
    VEC_FREE(&bounds);
    VEC_FREE(&layer);

    /* The linker's -x discards the symbols of static functions, but not their DWARF. */
    VEC_EACH (function, functions)
        if (!function->name && dwarf)
            function->name = dwarf_index_function_name(dwarf, function->link_addr);
}
