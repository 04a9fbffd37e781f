/* Lists an input's symbols, and scans their code. */
#include "analyzer/size/attribute/symbols.h"

#include "analyzer/dwarf/debug_files.h"
#include "analyzer/size/attribute/parallel.h"

#include <string.h>
#include <sys/param.h>

enum { CODE_BYTES_IN_A_TASK = 256 << 10 };

/* Symbols may share the end of one name, so their names could add up to far more than the file. */
enum { NAME_BYTES_FOR_EACH_BYTE = 16 };

struct reader {
    const struct size_input *input;
    size_symbol_list *symbols;
    uint64_t name_bytes_left;
};

static void add_symbol(struct reader *r, const struct size_member *member, const struct elf_info *info,
                       const struct elf_symbol *entry, struct size_symbol symbol)
{
    const GElf_Shdr *section =
        entry->section == ELF_NO_SECTION ? NULL : &info->sections[entry->section].header;
    if (section && !(section->sh_flags & SHF_ALLOC)) {
        symbol.domain = DOMAIN_FILE;
        symbol.start += member->offset + section->sh_offset - section->sh_addr;
        if (info == elf_file_info(member->elf))
            VEC_PUSH(r->symbols, symbol);
        return;
    }
    symbol.start = size_input_address(r->input, member, entry->section, symbol.start);
    symbol.is_x86_64_code = entry->type == STT_FUNC && info->header.e_machine == EM_X86_64;
    VEC_PUSH(r->symbols, symbol);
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
    r->name_bytes_left += NAME_BYTES_FOR_EACH_BYTE * info->size_bytes;
    VEC_RESERVE(r->symbols, entries.count);
    for (uint32_t i = 1; ok && i < entries.count; i++) {
        const struct elf_symbol *entry = &entries.items[i];
        if (entry->size_bytes == 0 || entry->section == SHN_UNDEF || entry->type == STT_SECTION)
            continue;
        size_t name_bytes = strlen(entry->name);
        ok = name_bytes <= r->name_bytes_left ||
             fail(err, "%s is damaged: the names of its symbols overlap beyond reason", info->path);
        r->name_bytes_left -= name_bytes;
        add_symbol(
            r, member, info, entry,
            (struct size_symbol){entry->name, size_symbol_value(entry), entry->size_bytes, i, DOMAIN_VM});
    }
    VEC_FREE(&entries);
    return ok;
}

bool size_symbols_read(size_symbol_list *symbols, struct size_input *input, struct error *err)
{
    struct reader reader = {input, symbols};
    bool ok = true;
    VEC_EACH (member, &input->members) {
        const struct elf_file *debug =
            elf_file_section_of_type(member->elf, SHT_SYMTAB) ? NULL : size_input_debug_file(input);
        ok = ok && read_member(&reader, member, debug ? debug : member->elf, SHT_SYMTAB, err) &&
             (!debug_file_is_mini(member->elf, debug) ||
              read_member(&reader, member, member->elf, SHT_DYNSYM, err));
    }
    return ok;
}

void claim_symbols(struct claims *claims, const size_symbol_list *symbols)
{
    for (uint32_t i = 0; i < symbols->count; i++)
        claims_add(claims, symbols->items[i].domain, symbols->items[i].start, symbols->items[i].size_bytes,
                   i);
}

struct function {
    const uint8_t *code;
    uint64_t start, size_bytes;
};

struct scan_task {
    size_t first, count;
    reference_list references;
};

struct scan {
    unsigned kinds;
    VEC(struct function) functions;
    VEC(struct scan_task) tasks;
};

static void scan_functions(void *context, size_t index)
{
    struct scan *scan = context;
    struct scan_task *task = &scan->tasks.items[index];
    reference_list found = {0};
    for (size_t i = task->first; i < task->first + task->count; i++) {
        const struct function *function = &scan->functions.items[i];
        x86_find_references(function->code, function->size_bytes, function->start, scan->kinds, &found);
    }
    task->references = found;
}

static void plan_scan(struct scan *scan, const size_symbol_list *symbols, const struct size_input *input,
                      const struct size_layout *layout)
{
    /* A bit for each byte of the file where a function starts, so that aliases are scanned once. */
    uint8_t *seen = xcalloc(input->size_bytes / 8 + 1, 1);
    uint64_t bytes_left = 4 * input->size_bytes; /* which only functions that overlap can use up */
    uint64_t task_bytes = CODE_BYTES_IN_A_TASK;
    VEC_EACH (symbol, symbols) {
        const struct layout_piece *piece =
            symbol->is_x86_64_code ? size_layout_find(layout, DOMAIN_VM, symbol->start) : NULL;
        if (!piece || !piece->is_loaded)
            continue;
        uint64_t offset = symbol->start - piece->start + piece->other_start;
        uint64_t size = MIN(symbol->size_bytes, piece->end - symbol->start);
        if ((seen[offset / 8] >> (offset % 8) & 1) || size > bytes_left)
            continue;
        seen[offset / 8] |= 1 << (offset % 8);
        bytes_left -= size;
        if (task_bytes >= CODE_BYTES_IN_A_TASK) {
            VEC_PUSH(&scan->tasks, {scan->functions.count});
            task_bytes = 0;
        }
        task_bytes += size;
        scan->tasks.items[scan->tasks.count - 1].count++;
        VEC_PUSH(&scan->functions, {input->bytes + offset, symbol->start, size});
    }
    free(seen);
}

void size_symbols_scan(const size_symbol_list *symbols, const struct size_input *input,
                       const struct size_layout *layout, unsigned kinds, reference_list *references)
{
    struct scan scan = {kinds};
    plan_scan(&scan, symbols, input, layout);
    parallel_for(scan.tasks.count, scan_functions, &scan);
    size_t count = 0;
    VEC_EACH (task, &scan.tasks)
        count += task->references.count;
    VEC_RESERVE(references, count);
    VEC_EACH (task, &scan.tasks) {
        VEC_EACH (reference, &task->references)
            VEC_PUSH(references, *reference);
        VEC_FREE(&task->references);
    }
    VEC_FREE(&scan.tasks);
    VEC_FREE(&scan.functions);
}
