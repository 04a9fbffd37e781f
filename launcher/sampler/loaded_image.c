/* Puts each loaded segment back at its offset, and undoes what the loader did to the dynamic table. */
#include "launcher/sampler/loaded_image.h"

#include "launcher/sampler/remote_memory.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_HEADERS = 64, MOST_DYNAMIC_ENTRIES = 256, CHUNK_BYTES = 64 << 10, MOST_IMAGE_BYTES = 1 << 30 };

struct image {
    pid_t pid;
    int fd;
    uint64_t bias;
};

static bool copy_segment(const struct image *image, const Elf64_Phdr *segment)
{
    /* A variable's value is the program's own business, and no name depends on it: those are left a hole. */
    if ((segment->p_flags & PF_W) && segment->p_filesz)
        return pwrite(image->fd, "", 1, (off_t)(segment->p_offset + segment->p_filesz - 1)) == 1;
    char chunk[CHUNK_BYTES];
    for (uint64_t done = 0, size; done < segment->p_filesz; done += size) {
        size = MIN(segment->p_filesz - done, sizeof chunk);
        if (remote_memory_copy(image->pid, image->bias + segment->p_vaddr + done, chunk, size) != size ||
            pwrite(image->fd, chunk, size, (off_t)(segment->p_offset + done)) != (ssize_t)size)
            return false;
    }
    return true;
}

/* glibc adds the bias to the addresses in this table, and musl does not. */
static bool copy_dynamic_table(const struct image *image, const Elf64_Phdr *segment)
{
    Elf64_Dyn entries[MOST_DYNAMIC_ENTRIES];
    size_t size = remote_memory_copy(image->pid, image->bias + segment->p_vaddr, entries,
                                     MIN(segment->p_filesz, sizeof entries));
    for (Elf64_Dyn *entry = entries; entry < entries + size / sizeof *entry; entry++)
        if (entry->d_un.d_ptr >= image->bias)
            entry->d_un.d_ptr -= image->bias;
    return pwrite(image->fd, entries, size, (off_t)segment->p_offset) == (ssize_t)size;
}

static bool copy_image(struct image *image, uint64_t start)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_HEADERS];
    if (remote_memory_copy(image->pid, start, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phnum > MOST_HEADERS)
        return false;
    size_t count =
        remote_memory_copy(image->pid, start + header.e_phoff, segments, header.e_phnum * sizeof *segments) /
        sizeof *segments;
    uint64_t bytes_left = MOST_IMAGE_BYTES;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset == 0)
            image->bias = start - segment->p_vaddr;
        if (segment->p_filesz > bytes_left || segment->p_offset > MOST_IMAGE_BYTES ||
            !copy_segment(image, segment))
            return false;
        bytes_left -= segment->p_filesz;
    }
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_DYNAMIC &&
            (segment->p_offset > MOST_IMAGE_BYTES || !copy_dynamic_table(image, segment)))
            return false;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    return count && pwrite(image->fd, &header, sizeof header, 0) == sizeof header;
}

int loaded_image_open(const mapping_list *maps, const struct mapping *code)
{
    /* lld maps the start of a small file once for each segment, so the lowest of a run is the header's. */
    const struct mapping *first = NULL;
    for (size_t i = VEC_COUNT_UP_TO(maps, start, code->start);
         i-- > 0 && maps->items[i].inode == code->inode;)
        first = maps->items[i].file_offset == 0 ? &maps->items[i] : first;
    struct image image = {(pid_t)code->pid, first ? memfd_create("image", MFD_CLOEXEC) : -1};
    if (image.fd < 0 || copy_image(&image, first->start))
        return image.fd;
    close(image.fd);
    return -1;
}
