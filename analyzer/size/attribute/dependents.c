/* Claims the bytes that are in the file only because of others: constants, and entries of tables. */
#include "analyzer/size/attribute/dependents.h"

#include "analyzer/dwarf/frames.h"
#include "common/base/text.h"

struct table {
    struct claims *claims;
    const struct size_input *input;
    const struct size_member *member;
    const struct elf_section *section;
};

static void claim_bytes(const struct table *table, const void *bytes, size_t size, uint32_t owner)
{
    claims_add(table->claims, DOMAIN_FILE, (uint64_t)((const uint8_t *)bytes - table->input->bytes), size,
               owner);
}

static uint32_t owner_at(const struct table *table, uint64_t section, uint64_t address)
{
    return claims_owner_at(table->claims, size_input_address(table->input, table->member, section, address));
}

static bool claim_symbol_entries(const struct table *table, struct error *err)
{
    elf_symbol_list symbols = {0};
    bool ok = elf_symbols_read(table->member->elf, table->section, &symbols, err);
    table->claims->work_left -= (int64_t)(symbols.count + elf_file_info(table->member->elf)->section_count);
    uint32_t *owners = xcalloc(symbols.count, sizeof *owners);
    for (size_t i = 1; i < symbols.count; i++) {
        const struct elf_symbol *symbol = &symbols.items[i];
        bool placed = symbol->section != SHN_UNDEF && symbol->type != STT_SECTION;
        uint64_t address = size_symbol_address(table->input, table->member, symbol) +
                           size_symbol_delay(table->input, symbol->thumb);
        owners[i] = placed ? claims_owner_at(table->claims, address) : NO_OWNER;
    }
    /* Entries and names go separately, since each lot then mostly comes in order. */
    size_t entry_bytes = table->section->header.sh_entsize;
    for (size_t i = 1; i < symbols.count; i++)
        claim_bytes(table, table->section->bytes + i * entry_bytes, entry_bytes, owners[i]);
    for (size_t i = 1; i < symbols.count && table->claims->work_left >= 0; i++) {
        size_t length = owners[i] == NO_OWNER ? 0 : strlen(symbols.items[i].name);
        table->claims->work_left -= (int64_t)(length / 16);
        if (length)
            claim_bytes(table, symbols.items[i].name, length + 1, owners[i]);
    }
    free(owners);
    VEC_FREE(&symbols);
    return ok;
}

static bool claim_relocations(const struct table *table)
{
    unsigned word = elf_file_info(table->member->elf)->is_64_bit ? 8 : 4;
    size_t entry_bytes = 3 * word;
    struct cursor rest = section_cursor(table->member->elf, table->section);
    /* bloaty passes over the first, and the figures must agree. */
    for (cursor_skip(&rest, entry_bytes); cursor_left(&rest) >= entry_bytes;
         cursor_skip(&rest, entry_bytes - word)) {
        const uint8_t *entry = rest.at;
        claim_bytes(table, entry, entry_bytes,
                    owner_at(table, table->section->header.sh_info, cursor_number(&rest, word)));
    }
    return table->section->header.sh_entsize == entry_bytes || table->section->header.sh_size == 0;
}

static void claim_frame(void *context, const struct frame_entry *entry)
{
    const struct table *table = context;
    claim_bytes(table, entry->bytes, entry->size, claims_owner_at(table->claims, entry->address));
}

static bool claim_frames(struct table *table, bool (*visit_all)(const struct frame_section *))
{
    const struct elf_info *info = elf_file_info(table->member->elf);
    uint64_t address =
        size_input_address(table->input, table->member, (uint64_t)(table->section - info->sections),
                           table->section->header.sh_addr);
    table->claims->work_left -= (int64_t)(table->section->header.sh_size / 4);
    return visit_all(&(struct frame_section){section_cursor(table->member->elf, table->section), address,
                                             info->is_64_bit ? 8 : 4, claim_frame, table});
}

/* ARM's index for unwinding: pairs of a function, and of its rules or where in .ARM.extab they are. */
static void claim_unwinding_index(const struct table *table)
{
    enum { ENTRY_BYTES = 8, CANNOT_UNWIND = 1, OFFSET_BITS = 31 };
    struct cursor rest = section_cursor(table->member->elf, table->section);
    for (uint32_t address = table->section->header.sh_addr; cursor_left(&rest) >= ENTRY_BYTES;
         address += ENTRY_BYTES) {
        uint32_t function = address + sign_extended(cursor_number(&rest, 4) & INT32_MAX, OFFSET_BITS);
        uint32_t rules = cursor_number(&rest, 4);
        uint32_t owner = claims_owner_at(table->claims, function | 1);
        claims_add(table->claims, DOMAIN_VM, address, ENTRY_BYTES, owner);
        if (rules != CANNOT_UNWIND && rules <= INT32_MAX)
            claims_add_open(table->claims, (uint32_t)(address + 4 + sign_extended(rules, OFFSET_BITS)),
                            owner);
    }
}

static bool claim_table(struct table *table, struct error *err)
{
    const struct elf_section *section = table->section;
    bool whole = true;
    if (section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM)
        return claim_symbol_entries(table, err);
    if (section->header.sh_type == SHT_RELA)
        whole = claim_relocations(table);
    else if (section->header.sh_type == SHT_ARM_EXIDX && table->input->is_linked &&
             size_input_machine(table->input) == EM_ARM)
        claim_unwinding_index(table);
    else if (text_equal(section->name, ".eh_frame"))
        whole = claim_frames(table, frames_visit_descriptions);
    else if (text_equal(section->name, ".eh_frame_hdr"))
        whole = claim_frames(table, frames_visit_index);
    return whole || fail(err, "%s is damaged in %s", elf_file_info(table->member->elf)->path, section->name);
}

/* A table that the compiler made gets its owner from the code, and only then can pass it on to its strings.
 */
static void claim_constants(struct claims *claims, const constant_list *constants)
{
    enum { ROUNDS_LIMIT = 4 };
    constant_list waiting = {0};
    VEC_EACH (constant, constants)
        VEC_PUSH(&waiting, *constant);
    for (size_t round = 0; round < ROUNDS_LIMIT; round++) {
        size_t kept = 0;
        VEC_EACH (constant, &waiting) {
            uint32_t owner = claims_owner_at(claims, constant->from);
            if (owner == NO_OWNER)
                waiting.items[kept++] = *constant;
            else
                claims_add(claims, DOMAIN_VM, constant->start, constant->end - constant->start, owner);
        }
        waiting.count = kept < waiting.count ? kept : 0;
    }
    VEC_FREE(&waiting);
}

bool claim_dependents(struct claims *claims, const struct size_input *input,
                      const struct constants *constants, struct error *err)
{
    /* Constants come first: relocations may describe what only an instruction gives an owner to. */
    claim_constants(claims, &constants->measured);
    VEC_EACH (reference, &constants->open)
        if (reference->to)
            claims_add_open(claims, reference->to, claims_owner_at(claims, reference->from));
    VEC_EACH (member, &input->members) {
        const struct elf_info *info = elf_file_info(member->elf);
        for (size_t i = 1; i < info->section_count && claims->work_left >= 0; i++)
            if (!claim_table(&(struct table){claims, input, member, &info->sections[i]}, err))
                return false;
    }
    return true;
}
