/* Opens the files that `assay size` reads, and refuses those whose sizes could not be added up. */
#include "analyzer/size/attribute/input.h"

#include "analyzer/dwarf/debug_files.h"
#include "common/base/text.h"

#include <ar.h>
#include <sys/stat.h>

#define SECTION_LIMIT (((uint64_t)1 << (64 - OBJECT_SECTION_BITS)) - 2)

static bool check_memory(const struct size_input *input, const struct elf_info *info, struct error *err)
{
    uint64_t total = 0;
    for (size_t i = 0; input->is_linked && i < info->segment_count; i++) {
        const GElf_Phdr *segment = &info->segments[i];
        if (segment->p_type != PT_LOAD && segment->p_type != PT_TLS)
            continue;
        if (segment->p_memsz > MEMORY_LIMIT_BYTES - total ||
            segment->p_vaddr + segment->p_memsz < segment->p_vaddr)
            return fail(err, "%s is damaged: segment %zu claims an impossible size in memory", info->path, i);
        total += segment->p_memsz;
    }
    for (size_t i = 1; !input->is_linked && i < info->section_count; i++) {
        const GElf_Shdr *section = &info->sections[i].header;
        total += section->sh_size;
        if ((section->sh_addr | section->sh_size) >> (OBJECT_SECTION_BITS - 1) || total > MEMORY_LIMIT_BYTES)
            return fail(err, "%s is damaged: section %zu claims an impossible address or size", info->path,
                        i);
    }
    return true;
}

static void place_sections(struct size_input *input, const struct size_member *member)
{
    struct placement *placement = &input->placement;
    const struct elf_info *info = elf_file_info(member->elf);
    for (size_t i = 1; i < info->section_count; i++) {
        const GElf_Shdr *header = &info->sections[i].header;
        uint64_t start = size_input_address(input, member, i, header->sh_addr);
        if ((header->sh_flags & SHF_ALLOC) && header->sh_size && header->sh_size <= MEMORY_LIMIT_BYTES &&
            header->sh_size < RANGE_OPEN - start)
            VEC_PUSH(&placement->sections,
                     {start, start + header->sh_size, &info->sections[i], .load_address = header->sh_addr,
                      .offset = member->offset + header->sh_offset});
    }
    if (input->is_linked)
        placement_settle(placement, member->elf, input->is_exact);
}

bool size_input_add_member(struct size_input *input, const struct elf_file *elf, const char *name,
                           struct error *err)
{
    const struct elf_info *info = elf_file_info(elf);
    const struct size_member *last =
        input->members.count ? &input->members.items[input->members.count - 1] : NULL;
    uint64_t first_section = last ? last->first_section + elf_file_info(last->elf)->section_count : 0;
    if (first_section + info->section_count > SECTION_LIMIT)
        return fail(err, "%s has more than 16 million sections, which is the limit", input->path);
    VEC_PUSH(&input->members,
             {elf, xstrdup(name), (uint64_t)(info->bytes - input->bytes), info->size_bytes, first_section});
    if (!check_memory(input, info, err))
        return false;
    place_sections(input, &input->members.items[input->members.count - 1]);
    return true;
}

unsigned size_input_machine(const struct size_input *input)
{
    return input->members.count ? elf_file_info(input->members.items[0].elf)->header.e_machine : EM_NONE;
}

bool size_input_is_risc(const struct size_input *input)
{
    unsigned machine = size_input_machine(input);
    return input->is_linked && (machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV);
}

bool size_input_borrow(struct size_input *input, const struct elf_file *file, struct error *err)
{
    const struct elf_info *info = elf_file_info(file);
    input->path = info->path;
    input->bytes = info->bytes;
    input->size_bytes = info->size_bytes;
    input->is_linked = info->header.e_type != ET_REL;
    return size_input_add_member(input, file, info->path, err);
}

static bool starts_with(const struct file_view *view, const char *magic)
{
    return view->size >= strlen(magic) && memcmp(view->data, magic, strlen(magic)) == 0;
}

/* So that an endless pipe of something else is not read. */
static bool check_start(const char *path, const char *head, size_t size, struct error *err)
{
    return memcmp(head, ELFMAG, size) == 0 || memcmp(head, "!<", 2) == 0 ||
           fail(err, "%s is not an ELF file; only ELF is read", path);
}

bool size_input_open(struct size_input *input, const char *path, struct error *err)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 && S_ISCHR(status.st_mode))
        return fail(err, "%s is a device, not an ELF file", path);
    /* Of a file, the ELF reader can say more: what it is instead. */
    if (!file_view_open_checked(&input->view, path, SELFMAG, S_ISREG(status.st_mode) ? NULL : check_start,
                                err))
        return false;
    if (starts_with(&input->view, "!<thin>\n"))
        return fail(err, "%s is a thin archive, which holds no code; name its members instead", path);
    if (starts_with(&input->view, ARMAG)) {
        input->path = path;
        input->bytes = (const uint8_t *)input->view.data;
        input->size_bytes = input->view.size;
        return archive_read(input, err);
    }
    struct elf_file *file = elf_file_open_memory(input->view.data, input->view.size, path, err);
    if (file)
        VEC_PUSH(&input->owned, file);
    return file && size_input_borrow(input, file, err);
}

void size_input_close(struct size_input *input)
{
    VEC_EACH (member, &input->members)
        free(member->name);
    VEC_FREE_ALL(&input->owned, elf_file_close);
    placement_free(&input->placement);
    VEC_FREE(&input->members);
    VEC_FREE(&input->archive_parts);
    string_list_free(&input->search.problems);
    file_view_close(&input->view);
}

const struct elf_file *size_input_debug_file(struct size_input *input)
{
    if (!input->debug && !input->debug_is_settled && input->is_linked) {
        struct elf_file *found = debug_file_open(input->members.items[0].elf, &input->search);
        VEC_PUSH(&input->owned, found);
        input->debug = found;
    }
    input->debug_is_settled = true;
    return input->debug;
}

const struct elf_file *size_input_named_file(struct size_input *input)
{
    const struct elf_file *file = input->members.items[0].elf;
    return elf_file_section_of_type(file, SHT_SYMTAB) ? file : size_input_debug_file(input) ?: file;
}
