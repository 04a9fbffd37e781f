/* Lays the sources of functions over each other: a later one fills only the gaps of those before it. */
#include "analyzer/symbols/functions.h"

#include "analyzer/dwarf/frames.h"
#include "analyzer/symbols/go_table.h"
#include "common/elf/symbols.h"

#include <string.h>

static void from_symbol_table(const struct elf_file *file, struct string_pool *strings, symbol_list *found)
{
    const struct elf_info *info = elf_file_info(file);
    elf_symbol_list symbols = {0};
    struct error ignored;
    if (!elf_symbols_sorted(file, &symbols, &ignored))
        symbols.count = 0;
    VEC_EACH (symbol, &symbols) {
        if (symbol->type == STT_OBJECT || symbol->section >= info->section_count ||
            !(info->sections[symbol->section].header.sh_flags & SHF_EXECINSTR))
            continue;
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
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (section)
        (void)!frames_visit_descriptions(&(struct frame_section){
            section_cursor(file, section), section->header.sh_addr, elf_file_info(file)->is_64_bit ? 8 : 4,
            add_bounds, &(struct bounds_search){file, found}});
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

void functions_read(const struct elf_file *file, const struct elf_file *debug, struct string_pool *strings,
                    symbol_list *functions)
{
    symbol_list layer = {0};
    bool stripped = !elf_file_section_of_type(file, SHT_SYMTAB);
    bool use_debug = stripped && debug && elf_file_section_of_type(debug, SHT_SYMTAB);
    from_symbol_table(use_debug ? debug : file, strings, &layer);
    fill_gaps(functions, &layer);

    if (stripped && !use_debug) {
        struct go_table go = go_table_open(file);
        go_table_functions(&go, strings, &layer);
        fill_gaps(functions, &layer);
    }
    functions_from_plt(file, functions, strings, &layer);
    fill_gaps(functions, &layer);

    from_unwind_entries(file, &layer);
    fill_gaps(functions, &layer);
    VEC_FREE(&layer);
}
