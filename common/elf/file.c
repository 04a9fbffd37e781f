/* Opens an ELF file through libelf, and checks what libelf would let pass. */
#include "common/elf/file.h"

#include "common/base/elf_note.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linkers put the build ID first among the notes, or in a section of its own. */
enum { BUILD_ID_LIMIT_BYTES = 64, NOTES_SEARCHED_BYTES = 4096 };

struct elf_file {
    struct elf_info info;
    Elf *elf;
    bool owns_mapping;
    void *adopted; /* the bytes, if they are to be freed */
    char *path;
    struct elf_section *sections;
    GElf_Phdr *segments;
    char build_id[2 * BUILD_ID_LIMIT_BYTES + 1];
};

static const struct {
    const char *magic;
    size_t size;
    const char *kind;
} other_formats[] = {
    {"\xcf\xfa\xed\xfe", 4, "a Mach-O file"},
    {"\xce\xfa\xed\xfe", 4, "a Mach-O file"},
    {"\xfe\xed\xfa\xcf", 4, "a Mach-O file"},
    {"\xfe\xed\xfa\xce", 4, "a Mach-O file"},
    {"\xca\xfe\xba\xbe", 4, "a universal Mach-O or Java class file"},
    {"MZ", 2, "a PE file"},
    {"\0asm", 4, "a Wasm module"},
    {"#!", 2, "a script"},
    {"!<arch>\n", 8, "an archive"},
};

static bool check_identity(const struct elf_info *info, struct error *err)
{
    if (info->size_bytes == 0)
        return fail(err, "is empty");
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (info->size_bytes >= other_formats[i].size &&
            memcmp(info->bytes, other_formats[i].magic, other_formats[i].size) == 0)
            return fail(err, "is %s; only ELF is read", other_formats[i].kind);
    if (info->size_bytes < SELFMAG || memcmp(info->bytes, ELFMAG, SELFMAG) != 0)
        return fail(err, "is not an ELF file; only ELF is read");
    if (info->size_bytes < EI_NIDENT ||
        info->size_bytes < (info->bytes[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)))
        return fail(err, "is cut short in the ELF header");
    return true;
}

static bool inside(const struct elf_info *info, uint64_t offset, uint64_t size)
{
    return offset <= info->size_bytes && size <= info->size_bytes - offset;
}

static bool check_table(const struct elf_file *file, const char *name, Elf_Type type, uint64_t offset,
                        uint64_t count, size_t entry_bytes, struct error *err)
{
    if (count && entry_bytes != gelf_fsize(file->elf, type, 1, EV_CURRENT))
        return fail(err, "is damaged: its %s headers claim to be %zu bytes each", name, entry_bytes);
    if (count && (count > UINT32_MAX || !inside(&file->info, offset, count * entry_bytes)))
        return fail(err, "is cut short or damaged: its %s headers lie past the end of the file", name);
    return true;
}

static bool read_segments(struct elf_file *file, struct error *err)
{
    const GElf_Ehdr *header = &file->info.header;
    size_t count = header->e_phnum;
    if (count == PN_XNUM && elf_getphdrnum(file->elf, &count) != 0)
        return fail(err, "is damaged in its program headers: %s", elf_errmsg(-1));
    if (!check_table(file, "program", ELF_T_PHDR, header->e_phoff, count, header->e_phentsize, err))
        return false;
    file->info.segments = file->segments = xcalloc(count, sizeof *file->segments);
    file->info.segment_count = count;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr *segment = &file->segments[i];
        if (!gelf_getphdr(file->elf, (int)i, segment))
            return fail(err, "is damaged in program header %zu: %s", i, elf_errmsg(-1));
    }
    return true;
}

/* A separate debug file may keep the program headers of the original, whose bytes it lacks. */
static bool check_segments(struct elf_file *file, struct error *err)
{
    bool hollow = false;
    for (size_t i = 0; i < file->info.section_count; i++)
        hollow |= file->sections[i].header.sh_type == SHT_NOBITS &&
                  (file->sections[i].header.sh_flags & SHF_EXECINSTR);
    for (size_t i = 0; i < file->info.segment_count; i++) {
        GElf_Phdr *segment = &file->segments[i];
        if (segment->p_filesz == 0 || inside(&file->info, segment->p_offset, segment->p_filesz))
            continue;
        if (!hollow)
            return fail(err, "is cut short or damaged: segment %zu lies past the end of the file", i);
        segment->p_filesz = 0;
    }
    return true;
}

static bool read_section(struct elf_file *file, size_t index, size_t names, struct error *err)
{
    struct elf_section *section = &file->sections[index];
    const GElf_Shdr *header = gelf_getshdr(elf_getscn(file->elf, index), &section->header);
    if (!header)
        return fail(err, "is damaged in section header %zu: %s", index, elf_errmsg(-1));
    section->name = index && names != SHN_UNDEF ? elf_strptr(file->elf, names, header->sh_name) : "";
    if (!section->name)
        return fail(err, "is damaged: the name of section %zu is not in the table of section names", index);
    if (index == 0 || header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        return true;
    if (!inside(&file->info, header->sh_offset, header->sh_size))
        return fail(err, "is cut short or damaged: section %zu (%s) lies past the end of the file", index,
                    section->name);
    section->bytes = file->info.bytes + header->sh_offset;
    return true;
}

static bool read_sections(struct elf_file *file, struct error *err)
{
    const GElf_Ehdr *header = &file->info.header;
    if (header->e_shoff == 0)
        return true;
    /* libelf takes a table that is cut off for an empty one. A count of 0 means "see the first entry". */
    if (!check_table(file, "section", ELF_T_SHDR, header->e_shoff, header->e_shnum ? header->e_shnum : 1,
                     header->e_shentsize, err))
        return false;
    size_t count;
    size_t names;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
        return fail(err, "is damaged in its section headers: %s", elf_errmsg(-1));
    file->info.sections = file->sections = xcalloc(count, sizeof *file->sections);
    file->info.section_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_section(file, i, names, err))
            return false;
    return true;
}

static void find_build_id_in(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
    if (file->info.build_id || size == 0)
        return;
    Elf_Data *notes = elf_getdata_rawchunk(file->elf, (int64_t)offset, MIN(size, NOTES_SEARCHED_BYTES),
                                           alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    /* libelf has put the notes' headers in this machine's byte order. */
    size_t id_size;
    const char *id = notes ? elf_note_build_id(notes->d_buf, notes->d_size, alignment, &id_size) : NULL;
    if (id && id_size > 0 && id_size <= BUILD_ID_LIMIT_BYTES) {
        text_from_bytes(file->build_id, id, id_size);
        file->info.build_id = file->build_id;
    }
}

/* Sections say more exactly what segments say, so segments count only in a file without sections. */
static void summarize(struct elf_file *file)
{
    struct elf_info *info = &file->info;
    for (size_t i = 1; i < info->section_count; i++) {
        const GElf_Shdr *section = &info->sections[i].header;
        if (section->sh_flags & SHF_EXECINSTR)
            info->text_bytes += section->sh_size;
        if (section->sh_type == SHT_NOTE)
            find_build_id_in(file, section->sh_offset, section->sh_size, section->sh_addralign);
    }
    for (size_t i = 0; i < info->segment_count && info->section_count == 0; i++) {
        const GElf_Phdr *segment = &info->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            info->text_bytes += segment->p_filesz;
        if (segment->p_type == PT_NOTE)
            find_build_id_in(file, segment->p_offset, segment->p_filesz, segment->p_align);
    }
}

static bool read_headers(struct elf_file *file, struct error *err)
{
    struct elf_info *info = &file->info;
    if (!check_identity(info, err))
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)info->bytes, info->size_bytes);
    if (!file->elf || !gelf_getehdr(file->elf, &info->header))
        return fail(err, "is damaged in the ELF header");
    info->is_64_bit = info->header.e_ident[EI_CLASS] == ELFCLASS64;
    info->big_endian = info->header.e_ident[EI_DATA] == ELFDATA2MSB;
    if (!read_segments(file, err) || !read_sections(file, err) || !check_segments(file, err))
        return false;
    summarize(file);
    return true;
}

static struct elf_file *open_bytes(const void *bytes, size_t size, bool owned, const char *path,
                                   struct error *err)
{
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->path = xstrdup(path);
    file->owns_mapping = owned;
    file->info = (struct elf_info){.path = file->path, .bytes = bytes, .size_bytes = size};
    if (read_headers(file, err))
        return file;
    error_set(err, "%s %s", path, err->message);
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_open_memory(const void *bytes, size_t size, const char *path, struct error *err)
{
    return open_bytes(bytes, size, false, path, err);
}

struct elf_file *elf_file_adopt_memory(void *bytes, size_t size, const char *path, struct error *err)
{
    struct elf_file *file = elf_file_open_memory(bytes, size, path, err);
    if (file)
        file->adopted = bytes;
    else
        free(bytes);
    return file;
}

struct elf_file *elf_file_open_fd(int fd, const char *path, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(err, "%s is not a regular file", path);
        return NULL;
    }
    size_t size = (size_t)status.st_size;
    if (size == 0)
        return open_bytes("", 0, false, path, err);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED) {
        error_set(err, "cannot map %s: %s", path, strerror(errno));
        return NULL;
    }
    return open_bytes(bytes, size, true, path, err);
}

struct elf_file *elf_file_open(const char *path, struct error *err)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_set(err, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    struct elf_file *file = elf_file_open_fd(fd, path, err);
    close(fd);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->owns_mapping)
        munmap((void *)file->info.bytes, file->info.size_bytes);
    free(file->adopted);
    free(file->sections);
    free(file->segments);
    free(file->path);
    free(file);
}

const struct elf_info *elf_file_info(const struct elf_file *file)
{
    return &file->info;
}

Elf *elf_file_handle(const struct elf_file *file)
{
    return file->elf;
}
