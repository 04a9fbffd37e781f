/* Finds the build ID among an ELF file's note segments. */
#include "launcher/host/build_id.h"

#include "common/base/elf_note.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, NOTES_BYTES = 2048 };

static size_t find_in_notes(int fd, const Elf64_Phdr *segment, unsigned char id[BUILD_ID_MAX_BYTES])
{
    char notes[NOTES_BYTES];
    ssize_t got = pread(fd, notes, MIN(segment->p_filesz, sizeof notes), (off_t)segment->p_offset);
    size_t size;
    const char *found = elf_note_build_id(notes, got > 0 ? (size_t)got : 0, segment->p_align, &size);
    if (!found || size > BUILD_ID_MAX_BYTES)
        return 0;
    memcpy(id, found, size);
    return size;
}

size_t build_id_read(int fd, unsigned char id[BUILD_ID_MAX_BYTES])
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    union {
        Elf32_Phdr narrow[MOST_SEGMENTS];
        Elf64_Phdr wide[MOST_SEGMENTS];
    } segments;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    bool wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    size_t count = wide ? header.wide.e_phnum : header.narrow.e_phnum;
    size_t bytes = count * (wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
    if (count > MOST_SEGMENTS ||
        pread(fd, &segments, bytes, (off_t)(wide ? header.wide.e_phoff : header.narrow.e_phoff)) !=
            (ssize_t)bytes)
        return 0;
    size_t length = 0;
    for (size_t i = 0; i < count && length == 0; i++) {
        const Elf32_Phdr *narrow = &segments.narrow[i];
        Elf64_Phdr segment = wide ? segments.wide[i]
                                  : (Elf64_Phdr){.p_type = narrow->p_type,
                                                 .p_offset = narrow->p_offset,
                                                 .p_filesz = narrow->p_filesz,
                                                 .p_align = narrow->p_align};
        if (segment.p_type == PT_NOTE)
            length = find_in_notes(fd, &segment, id);
    }
    return length;
}

bool file_is_elf(const char *path)
{
    char magic[SELFMAG] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    (void)!pread(fd, magic, sizeof magic, 0);
    close(fd);
    return memcmp(magic, ELFMAG, SELFMAG) == 0;
}
