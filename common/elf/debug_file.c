/* The search for a separate debug file. */
#include "common/elf/debug_file.h"

#include "common/base/text.h"

#include <endian.h>
#include <sys/stat.h>
#include <zlib.h>

enum { PROBLEMS_LISTED = 4 };

void debug_search_roots(const struct debug_search *search, string_list *roots)
{
    static const char *const variables[] = {"ASSAY_DEBUG_DIRS", "NIX_DEBUG_INFO_DIRS",
                                            "GDB_DEBUG_FILE_DIRECTORY"};
    /* Most distributions', a local install's, Flatpak's and NixOS's. */
    static const char *const usual[] = {"/usr/lib/debug", "/usr/local/lib/debug", "/app/lib/debug",
                                        "/run/current-system/sw/lib/debug"};
    if (search->folder)
        string_list_add(roots, "%s", search->folder);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        string_list_split(roots, getenv(variables[i]) ?: "", ':');
    for (size_t i = 0; search->sysroot && i < COUNT_OF(usual); i++)
        string_list_add(roots, "%s%s", search->sysroot, usual[i]);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        string_list_add(roots, "%s", usual[i]);
}

void debug_search_report(struct debug_search *search, const char *sentence)
{
    if (search->problems.count > PROBLEMS_LISTED)
        return;
    VEC_EACH (known, &search->problems)
        if (text_equal(*known, sentence))
            return;
    string_list_add(&search->problems, "%s",
                    search->problems.count < PROBLEMS_LISTED ? sentence
                                                             : "more debug files are missing or unusable");
}

char *elf_file_folder(const struct elf_file *file)
{
    const char *path = elf_file_info(file)->path;
    char *folder = realpath(path, NULL) ?: path_absolute(path);
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
    return folder;
}

/* A program may name anything, so what is not a regular file is never opened. */
struct elf_file *elf_file_try(const char *path, struct error *problem)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? elf_file_open(path, problem) : NULL;
}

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
    if (build_id && candidate->build_id)
        return text_equal(build_id, candidate->build_id);
    uint32_t checksum;
    return debug_link(file, &checksum) && crc32_z(0, candidate->bytes, candidate->size_bytes) == checksum;
}

/* `installed` is the file's folder as its own machine has it. */
static void list_places_of_name(const struct elf_file *file, const string_list *roots, const char *folder,
                                const char *installed, const char *name, string_list *places)
{
    const char *path = elf_file_info(file)->path;
    string_list_add(places, "%s/%s", folder, name);
    string_list_add(places, "%s/.debug/%s", folder, name);
    string_list_add(places, "%.*s%s", (int)(path_base_name(path) - path), path, name);
    VEC_EACH (root, roots) {
        string_list_add(places, "%s%s/%s", *root, installed, name);
        /* Where /lib is a link to /usr/lib, packages still go by either. */
        if (text_starts_with(installed, "/usr/"))
            string_list_add(places, "%s%s/%s", *root, installed + strlen("/usr"), name);
        string_list_add(places, "%s/%s", *root, name);
    }
}

/* Returns how many of the places the file itself points to. The others go by its name, as in perf and LLDB.
 */
static size_t list_places(const struct elf_file *file, const struct debug_search *search, const char *link,
                          string_list *places)
{
    static const char *const suffixes[] = {".debug", ".dbg", ""};
    const struct elf_info *info = elf_file_info(file);
    char *folder = elf_file_folder(file);
    char *sysroot = search->sysroot ? realpath(search->sysroot, NULL) : NULL;
    const char *installed = folder + (sysroot && text_starts_with(folder, sysroot) ? strlen(sysroot) : 0);
    string_list roots = {0};
    debug_search_roots(search, &roots);
    for (size_t i = 0; info->build_id && i < roots.count; i++) {
        const char *root = roots.items[i], *id = info->build_id;
        string_list_add(places, "%s/.build-id/%.2s/%s.debug", root, id, id + 2);
        string_list_add(places, "%s/%s/debuginfo", root, id); /* a debuginfod client's cache */
    }
    if (link)
        list_places_of_name(file, &roots, folder, installed, link, places);
    size_t named = places->count;
    for (size_t i = 0; info->build_id && i < COUNT_OF(suffixes); i++) {
        char *name = xformat("%s%s", path_base_name(info->path), suffixes[i]);
        list_places_of_name(file, &roots, folder, installed, name, places);
        free(name);
    }
    string_list_free(&roots);
    free(sysroot);
    free(folder);
    return named;
}

static bool has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* A link may lead to the file itself, or to another stripped copy. */
static bool knows_more(const struct elf_file *debug, const struct elf_file *file)
{
    return (has_dwarf(debug) && !has_dwarf(file)) ||
           (elf_file_section_of_type(debug, SHT_SYMTAB) && !elf_file_section_of_type(file, SHT_SYMTAB));
}

struct elf_file *elf_debug_file_find(const struct elf_file *file, const struct debug_search *search,
                                     struct error *problem)
{
    const char *path = elf_file_info(file)->path;
    uint32_t checksum;
    const char *link = debug_link(file, &checksum);
    *problem->message = '\0';
    if (link && !search->is_optional)
        error_set(problem, "%s, the debug file of %s, was not found", link, path);
    string_list places = {0};
    size_t named = list_places(file, search, link, &places);
    struct error ignored;
    struct elf_file *found = NULL;
    for (size_t i = 0; i < places.count && !found; i++) {
        struct elf_file *debug = elf_file_try(places.items[i], i < named ? problem : &ignored);
        if (debug && knows_more(debug, file)) {
            if (elf_debug_file_matches(file, debug))
                found = debug;
            else
                error_set(problem, "%s is from another build than %s, so it is not used", places.items[i],
                          path);
        }
        if (!found)
            elf_file_close(debug);
    }
    string_list_free(&places);
    return found;
}
