/* Lists an input's symbols. */
#include "analyzer/size/attribute/symbols.h"

#include "analyzer/dwarf/debug_files.h"
#include "analyzer/size/attribute/unsized.h"

#include <string.h>

/* Symbols may share the end of one name, so their names could add up to far more than the file. */
enum { NAME_BYTES_FOR_EACH_BYTE = 16 };

struct reader {
    struct size_input *input;
    size_symbol_list *symbols;
    struct code_hints *hints;
    unsized_list unsized;
    uint64_t name_bytes_left;
};

/* Returns false for a symbol that is no hint. */
static bool add_hint(struct reader *r, const struct elf_symbol *entry, uint64_t address)
{
    const char *name = entry->name;
    unsigned machine = size_input_machine(r->input);
    if (machine == EM_RISCV && strcmp(name, "__global_pointer$") == 0)
        r->hints->global_pointer = entry->link_addr;
    if (name[0] != '$' || !name[1] || !strchr("adtx", name[1]) || entry->type != STT_NOTYPE)
        return false;
    enum content_kind code = machine == EM_RISCV     ? HOLDS_RISCV
                             : machine == EM_AARCH64 ? HOLDS_ARM64
                             : name[1] == 't'        ? HOLDS_THUMB
                                                     : HOLDS_ARM;
    VEC_PUSH(&r->hints->marks, {address, name[1] == 'd' ? HOLDS_DATA : code});
    return true;
}

static void add_symbol(struct reader *r, const struct size_member *member, const struct elf_info *info,
                       const struct elf_symbol *entry, uint32_t index)
{
    const struct elf_section *section =
        entry->section == ELF_NO_SECTION ? NULL : &info->sections[entry->section];
    uint64_t flags = section ? section->header.sh_flags : SHF_ALLOC;
    struct size_symbol symbol = {entry->name,       size_symbol_address(r->input, member, entry),
                                 entry->size_bytes, index,
                                 DOMAIN_VM,         entry->type,
                                 entry->binding,    .is_thumb = entry->thumb};
    if (section && !(flags & SHF_ALLOC)) {
        symbol.domain = DOMAIN_FILE;
        symbol.start =
            entry->link_addr + member->offset + section->header.sh_offset - section->header.sh_addr;
        if (info == elf_file_info(member->elf) && symbol.size_bytes)
            VEC_PUSH(r->symbols, symbol);
        return;
    }
    /* --defsym leaves this of an alias whose target was dropped. */
    if (!section && entry->link_addr == 0)
        return;
    symbol.is_code = entry->type == STT_FUNC || ((flags & SHF_EXECINSTR) && entry->type != STT_OBJECT);
    if (symbol.size_bytes) {
        VEC_PUSH(r->symbols, symbol);
    } else if (!add_hint(r, entry, symbol.start) && section) {
        /* A debug file's sections have lost their types. */
        const struct placed_section *home =
            info == elf_file_info(member->elf) ? NULL : placement_find(&r->input->placement, symbol.start);
        if (home && home->section->header.sh_addr == section->header.sh_addr)
            section = home->section;
        unsized_add(&r->unsized, r->input, section, entry->link_addr - section->header.sh_addr, symbol);
    }
}

static bool read_member(struct reader *r, const struct size_member *member, const struct elf_file *file,
                        uint32_t table_type, struct error *err)
{
    const struct elf_info *info = elf_file_info(file);
    const struct elf_section *table = elf_file_section_of_type(file, table_type);
    elf_symbol_list entries = {0};
    if (!info->section_count) {
        VEC_PUSH(&entries, {""});
        elf_symbols_read_loaded(file, &entries);
    }
    bool ok = !table || elf_symbols_read(file, table, &entries, err);
    if (ok && table && info->sections[table->header.sh_link].header.sh_type != SHT_STRTAB) {
        struct error problem;
        error_set(&problem, "%s is damaged: %s links to no string table, so its symbols have no names",
                  info->path, table->name);
        debug_search_report(&r->input->search, problem.message);
    }
    r->name_bytes_left += NAME_BYTES_FOR_EACH_BYTE * info->size_bytes;
    VEC_RESERVE(r->symbols, entries.count);
    for (uint32_t i = 1; ok && i < entries.count; i++) {
        const struct elf_symbol *entry = &entries.items[i];
        if (entry->section == SHN_UNDEF || entry->type == STT_SECTION)
            continue;
        size_t name_bytes = strlen(entry->name);
        ok = name_bytes <= r->name_bytes_left ||
             fail(err, "%s is damaged: the names of its symbols overlap beyond reason", info->path);
        r->name_bytes_left -= name_bytes;
        add_symbol(r, member, info, entry, i);
    }
    VEC_FREE(&entries);
    return ok;
}

static int mark_order(const void *left, const void *right)
{
    const struct code_mark *a = left, *b = right;
    return ORDER(a->address, b->address) ?: ORDER(a->kind, b->kind);
}

bool size_symbols_read(size_symbol_list *symbols, struct code_hints *hints, struct size_input *input,
                       struct error *err)
{
    struct reader reader = {input, symbols, hints};
    bool ok = true;
    VEC_EACH (member, &input->members) {
        const struct elf_file *debug =
            elf_file_section_of_type(member->elf, SHT_SYMTAB) ? NULL : size_input_debug_file(input);
        ok = ok && read_member(&reader, member, debug ? debug : member->elf, SHT_SYMTAB, err) &&
             (!debug_file_is_mini(member->elf, debug) ||
              read_member(&reader, member, member->elf, SHT_DYNSYM, err));
    }
    unsized_finish(&reader.unsized, symbols);
    VEC_SORT(&hints->marks, mark_order);
    return ok;
}

elf_symbol_list size_symbols_sorted(const size_symbol_list *symbols)
{
    elf_symbol_list sorted = {0};
    VEC_RESERVE(&sorted, symbols->count);
    VEC_EACH (symbol, symbols)
        if (symbol->domain == DOMAIN_VM && *symbol->name)
            VEC_PUSH(&sorted, {symbol->name, symbol->start, symbol->size_bytes, ELF_NO_SECTION, symbol->type,
                               symbol->binding, symbol->is_thumb});
    elf_symbols_sort(&sorted);
    return sorted;
}

void claim_symbols(struct claims *claims, const struct size_input *input, const size_symbol_list *symbols)
{
    for (uint32_t i = 0; i < symbols->count; i++) {
        const struct size_symbol *symbol = &symbols->items[i];
        claims_add(claims, symbol->domain, symbol->start + size_symbol_delay(input, symbol->is_thumb),
                   symbol->size_bytes, i);
    }
}
