/* The search for a separate debug file. */
#include "common/elf/debug_file.h"

#include "common/base/text.h"

#include <endian.h>
#include <zlib.h>

/* .gnu_debuglink is a file name, padding, and a CRC-32 of that file. */
static const char *debug_link(const struct elf_file *file, uint32_t *checksum)
{
    const struct elf_section *link = elf_file_section(file, ".gnu_debuglink");
    if (!link || !link->bytes || link->header.sh_size <= sizeof *checksum)
        return NULL;
    size_t name_bytes = link->header.sh_size - sizeof *checksum;
    memcpy(checksum, link->bytes + name_bytes, sizeof *checksum);
    *checksum = elf_file_info(file)->big_endian ? be32toh(*checksum) : le32toh(*checksum);
    return memchr(link->bytes, '\0', name_bytes) ? (const char *)link->bytes : NULL;
}

bool elf_debug_file_matches(const struct elf_file *file, const struct elf_file *debug)
{
    const char *build_id = elf_file_info(file)->build_id;
    const struct elf_info *candidate = elf_file_info(debug);
    if (build_id)
        return candidate->build_id && text_equal(build_id, candidate->build_id);
    uint32_t checksum;
    return debug_link(file, &checksum) && crc32_z(0, candidate->bytes, candidate->size_bytes) == checksum;
}

/* Takes `path` over. The link may name the file itself, which has the right build ID and nothing else. */
static struct elf_file *try_path(const struct elf_file *file, char *path)
{
    struct error ignored;
    struct elf_file *debug = elf_file_open(path, &ignored);
    free(path);
    const struct elf_info *info = elf_file_info(file);
    if (debug && elf_debug_file_matches(file, debug) &&
        (elf_file_info(debug)->size_bytes != info->size_bytes ||
         memcmp(elf_file_info(debug)->bytes, info->bytes, info->size_bytes) != 0))
        return debug;
    elf_file_close(debug);
    return NULL;
}

struct elf_file *elf_debug_file_find(const struct elf_file *file)
{
    const struct elf_info *info = elf_file_info(file);
    uint32_t checksum;
    char *folder = realpath(info->path, NULL);
    const char *link = folder ? debug_link(file, &checksum) : NULL;
    struct elf_file *debug = NULL;
    if (link) {
        *strrchr(folder, '/') = '\0';
        debug = try_path(file, xformat("%s/%s", folder, link));
        debug = debug ? debug : try_path(file, xformat("%s/.debug/%s", folder, link));
    }
    const char *own_roots = getenv("ASSAY_DEBUG_DIRS");
    char *roots = xformat("%s:/usr/lib/debug", own_roots ? own_roots : "");
    char *rest;
    for (char *root = strtok_r(roots, ":", &rest); root && !debug; root = strtok_r(NULL, ":", &rest)) {
        if (info->build_id)
            debug = try_path(file,
                             xformat("%s/.build-id/%.2s/%s.debug", root, info->build_id, info->build_id + 2));
        if (link && !debug)
            debug = try_path(file, xformat("%s%s/%s", root, folder, link));
    }
    free(roots);
    free(folder);
    return debug;
}
