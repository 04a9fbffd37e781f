/* Finds a file's CFI through libelf and libdw, and remembers each rule by link-time address, so that
 * every process that maps the file shares the work. */
#include "common/unwind/module.h"

#include "common/base/map.h"
#include "common/base/text.h"
#include "common/unwind/machine.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <unistd.h>

struct span {
    uint64_t link_addr, size_bytes;
};

enum { EH_FRAME, EH_FRAME_HDR, CFI_SECTIONS };

struct unwind_module {
    Elf *elf;
    char *image; /* the vDSO's bytes */
    VEC(struct code_segment) segments;
    struct int_map rules;

    bool cfi_loaded, is_go, debug_frame_pending;
    Dwarf_CFI *eh_frame;
    Dwarf *dwarf;
    debug_frame_finder *find_debug_frame;
    char *path;
    int fd, debug_fd;
    VEC(struct span) stubs;
    struct cfi_section {
        struct span span;
        const unsigned char *bytes;
    } sections[CFI_SECTIONS];
};

static struct unwind_module *adopt(Elf *elf, char *image)
{
    struct unwind_module *module = xcalloc(1, sizeof *module);
    module->elf = elf;
    module->image = image;
    module->debug_fd = -1;
    size_t count = 0;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0) {
        unwind_module_free(module);
        return NULL;
    }
    GElf_Phdr header;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            VEC_PUSH(&module->segments, {header.p_vaddr, header.p_memsz, header.p_offset});
    return module;
}

struct unwind_module *unwind_module_open(int fd)
{
    elf_version(EV_CURRENT);
    struct unwind_module *module = adopt(elf_begin(fd, ELF_C_READ, NULL), NULL);
    if (module)
        module->fd = fd;
    return module;
}

void unwind_module_seek_debug_frame(struct unwind_module *module, debug_frame_finder *find, const char *path)
{
    module->find_debug_frame = find;
    module->path = xstrdup(path);
}

struct unwind_module *unwind_module_open_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    char *image = xmemdup(header, size);
    elf_version(EV_CURRENT);
    return adopt(elf_memory(image, size), image);
}

void unwind_module_free(struct unwind_module *module)
{
    if (!module)
        return;
    dwarf_cfi_end(module->eh_frame);
    dwarf_end(module->dwarf);
    elf_end(module->elf);
    if (module->debug_fd >= 0)
        close(module->debug_fd);
    free(module->path);
    free(module->image);
    VEC_FREE(&module->segments);
    VEC_FREE(&module->stubs);
    int_map_free(&module->rules);
    free(module);
}

Elf *unwind_module_elf(const struct unwind_module *module)
{
    return module->elf;
}

bool unwind_module_link_addr(const struct unwind_module *module, uint64_t file_offset, uint64_t size_bytes,
                             uint64_t *link_addr)
{
    VEC_EACH (segment, &module->segments) {
        if (file_offset < segment->file_offset + segment->size_bytes &&
            segment->file_offset < file_offset + size_bytes) {
            *link_addr = segment->link_addr + file_offset - segment->file_offset;
            return true;
        }
    }
    return false;
}

const struct code_segment *unwind_module_segments(const struct unwind_module *module, size_t *count)
{
    *count = module->segments.count;
    return module->segments.items;
}

void unwind_module_code_span(const struct unwind_module *module, uint64_t *start, uint64_t *end)
{
    *start = *end = 0;
    if (module->segments.count == 0)
        return;
    const struct code_segment *last = &module->segments.items[module->segments.count - 1];
    *start = module->segments.items[0].link_addr;
    *end = last->link_addr + last->size_bytes;
}

static void keep_section(struct cfi_section *kept, Elf_Scn *section, uint64_t link_addr)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (data && data->d_buf)
        *kept = (struct cfi_section){{link_addr, data->d_size}, data->d_buf};
}

static void note_section(struct unwind_module *module, Elf_Scn *section, const GElf_Shdr *header,
                         const char *name)
{
    if (text_equal(name, ".eh_frame"))
        keep_section(&module->sections[EH_FRAME], section, header->sh_addr);
    if (text_equal(name, ".eh_frame_hdr"))
        keep_section(&module->sections[EH_FRAME_HDR], section, header->sh_addr);
    if (text_starts_with(name, ".plt") || text_equal(name, ".iplt"))
        VEC_PUSH(&module->stubs, {header->sh_addr, header->sh_size});
    module->debug_frame_pending |= text_ends_with(name, "debug_frame");
    module->is_go |= text_equal(name, ".go.buildinfo");
}

static void load_cfi(struct unwind_module *module)
{
    if (module->cfi_loaded)
        return;
    module->cfi_loaded = true;
    GElf_Ehdr file;
    size_t names;
    if (!gelf_getehdr(module->elf, &file) || file.e_machine != this_machine.elf_machine ||
        elf_getshdrstrndx(module->elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(module->elf, names, header.sh_name) : NULL;
        if (name)
            note_section(module, section, &header, name);
    }
    /* Without the section, libdw reads the whole file to search its segments. */
    if (module->sections[EH_FRAME].bytes || !elf_nextscn(module->elf, NULL))
        module->eh_frame = dwarf_getcfi_elf(module->elf);
}

/* libdw reads every debug section at once, so this waits for an address that .eh_frame lacks. */
static Dwarf_CFI *debug_frame(struct unwind_module *module)
{
    if (module->debug_frame_pending)
        module->dwarf = dwarf_begin_elf(module->elf, DWARF_C_READ, NULL);
    else if (module->find_debug_frame &&
             (module->debug_fd = module->find_debug_frame(module->fd, module->path)) >= 0)
        module->dwarf = dwarf_begin(module->debug_fd, DWARF_C_READ);
    module->find_debug_frame = NULL;
    module->debug_frame_pending = false;
    return module->dwarf ? dwarf_getcfi(module->dwarf) : NULL;
}

static struct unwind_rule find_rule(struct unwind_module *module, uint64_t link_addr)
{
    struct search_table table;
    bool searchable = unwind_module_search_table(module, &table);
    struct unwind_rule rule = unwind_rule_from_cfi(module->eh_frame, link_addr);
    if (rule.kind != RULE_NONE) {
        rule.searchable = searchable;
        return rule;
    }
    /* Not every linker describes its stubs. They only jump. */
    VEC_EACH (stub, &module->stubs)
        if (link_addr - stub->link_addr < stub->size_bytes)
            return unwind_rule_at_entry();
    rule = unwind_rule_from_cfi(debug_frame(module), link_addr);
    /* Go's CFI marks no root and no switch of stacks, which its frame pointers do. It is still the only
     * way to tell that a function has made no frame. */
    if (module->is_go && rule.cfa_offset != this_machine.call_push_bytes)
        return (struct unwind_rule){.kind = RULE_NONE};
    rule.leaf_only = module->is_go;
    return rule;
}

struct unwind_rule unwind_module_rule(struct unwind_module *module, uint64_t link_addr)
{
    union {
        uint64_t word;
        struct unwind_rule rule;
    } cached;
    _Static_assert(sizeof cached == sizeof cached.word, "a rule is one word");
    const uint64_t *known = int_map_find(&module->rules, link_addr);
    if (known) {
        cached.word = *known;
    } else {
        cached.rule = find_rule(module, link_addr);
        *int_map_slot(&module->rules, link_addr) = cached.word;
    }
    return cached.rule;
}

bool unwind_module_search_table(struct unwind_module *module, struct search_table *table)
{
    /* The one layout that linkers write and libunwind searches. */
    static const unsigned char start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { COUNT_OFFSET = 8, TABLE_OFFSET = 12, ENTRY_BYTES = 8 };
    load_cfi(module);
    const struct cfi_section *header = &module->sections[EH_FRAME_HDR];
    if (header->span.size_bytes < TABLE_OFFSET || memcmp(header->bytes, start, sizeof start) != 0)
        return false;
    uint32_t entries;
    memcpy(&entries, header->bytes + COUNT_OFFSET, sizeof entries);
    *table = (struct search_table){header->span.link_addr, header->span.link_addr + TABLE_OFFSET, entries};
    return entries > 0 && entries <= (header->span.size_bytes - TABLE_OFFSET) / ENTRY_BYTES;
}

bool unwind_module_read(const struct unwind_module *module, uint64_t link_addr, uint64_t *word)
{
    bool found = false;
    *word = 0;
    for (size_t i = 0; i < CFI_SECTIONS; i++) {
        const struct cfi_section *section = &module->sections[i];
        uint64_t offset = link_addr - section->span.link_addr, size = section->span.size_bytes;
        if (offset < size && size - offset >= sizeof *word) {
            memcpy(word, section->bytes + offset, sizeof *word);
            return true;
        }
        /* libunwind reads aligned words, which may straddle an edge. */
        for (size_t byte = 0; byte < sizeof *word; byte++) {
            if (offset + byte < size) {
                ((unsigned char *)word)[byte] = section->bytes[offset + byte];
                found = true;
            }
        }
    }
    return found;
}

/* .eh_frame_hdr lists where each function starts, in order, as offsets from itself. */
uint64_t unwind_module_function_start(struct unwind_module *module, uint64_t link_addr)
{
    struct search_table table;
    uint64_t start = 0, entry;
    if (!unwind_module_search_table(module, &table))
        return 0;
    for (uint64_t low = 0, high = table.entries; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        unwind_module_read(module, table.table_addr + middle * sizeof entry, &entry);
        uint64_t address = table.header_addr + (uint64_t)(int64_t)(int32_t)entry;
        if (address <= link_addr)
            start = address, low = middle + 1;
        else
            high = middle;
    }
    return start;
}
