/* Follows a file's links to other files, and checks that each is of the same build. */
#include "analyzer/dwarf/debug_files.h"

#include "analyzer/dwarf/debuginfod.h"
#include "analyzer/dwarf/sections.h"
#include "common/base/text.h"

#include <lzma.h>

/* Real symbol tables shrink to a fifth or a tenth, and xz -9 needs 65 MiB to expand them. */
enum { EXPANSION_LIMIT = 100, EXPANSION_SLACK_BYTES = 1 << 20, DECODER_LIMIT_BYTES = 128 << 20 };
enum { ID_LIMIT_BYTES = 64 };

static bool expand_xz(struct cursor packed, struct buffer *plain)
{
    size_t limit = EXPANSION_LIMIT * cursor_left(&packed) + EXPANSION_SLACK_BYTES;
    lzma_stream stream = {.next_in = packed.at, .avail_in = cursor_left(&packed)};
    lzma_ret result = lzma_stream_decoder(&stream, DECODER_LIMIT_BYTES, 0);
    while (result == LZMA_OK && plain->size < limit) {
        uint8_t chunk[16 << 10];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        result = lzma_code(&stream, LZMA_FINISH);
        buffer_append(plain, chunk, sizeof chunk - stream.avail_out);
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

static struct elf_file *open_mini(const struct elf_file *file, struct debug_search *search)
{
    const struct elf_section *section = elf_file_section(file, ".gnu_debugdata");
    if (!section || elf_file_section_of_type(file, SHT_SYMTAB))
        return NULL;
    const char *path = elf_file_info(file)->path;
    struct buffer plain = {0};
    struct error problem;
    struct elf_file *mini = NULL;
    if (expand_xz(section_cursor(file, section), &plain)) {
        size_t size = plain.size;
        mini = elf_file_adopt_memory(buffer_take(&plain), size, path, &problem);
    }
    buffer_free(&plain);
    if (!mini) {
        error_set(&problem, "%s is damaged in .gnu_debugdata", path);
        debug_search_report(search, problem.message);
    }
    return mini;
}

struct elf_file *debug_file_open(const struct elf_file *file, struct debug_search *search)
{
    struct error problem;
    struct elf_file *debug = elf_debug_file_find(file, search, &problem);
    if (!debug)
        debug = debuginfod_open(DEBUGINFOD_DEBUG_FILE, elf_file_info(file)->build_id);
    if (!debug && *problem.message)
        debug_search_report(search, problem.message);
    return debug ? debug : open_mini(file, search);
}

bool debug_file_is_mini(const struct elf_file *file, const struct elf_file *debug)
{
    return debug && debug != file && text_equal(elf_file_info(debug)->path, elf_file_info(file)->path) &&
           elf_file_section(file, ".gnu_debugdata");
}

struct supplement_link {
    const char *name;
    char id[2 * ID_LIMIT_BYTES + 1]; /* in hex */
    bool is_supplement;              /* the file is one itself, and `id` is its own */
};

static bool read_link(const struct elf_file *file, struct supplement_link *link)
{
    const struct elf_section *standard = elf_file_section(file, ".debug_sup");
    struct cursor c = section_cursor(file, standard ?: elf_file_section(file, ".gnu_debugaltlink"));
    cursor_skip(&c, standard ? 2 : 0); /* the version */
    link->is_supplement = standard && cursor_number(&c, 1);
    link->name = cursor_string(&c);
    struct cursor id = standard ? cursor_take(&c, cursor_uleb(&c)) : c;
    if (id.failed || cursor_left(&id) > ID_LIMIT_BYTES)
        return false;
    text_from_bytes(link->id, id.at, cursor_left(&id));
    return true;
}

static bool is_linked(const struct elf_file *candidate, const struct supplement_link *link)
{
    const char *build_id = elf_file_info(candidate)->build_id;
    struct supplement_link own;
    return (build_id && text_equal(build_id, link->id)) ||
           (read_link(candidate, &own) && own.is_supplement && text_equal(own.id, link->id));
}

static void list_places(const struct elf_file *file, const struct debug_search *search,
                        const struct supplement_link *link, string_list *places)
{
    const char *name = link->name, *in_tree = strstr(name, "/.dwz/");
    char *folder = elf_file_folder(file);
    if (*name == '/' && search->sysroot)
        string_list_add(places, "%s%s", search->sysroot, name);
    string_list_add(places, "%s/%s", *name == '/' ? "" : folder, name + (*name == '/'));
    string_list_add(places, "%s/%s", folder, path_base_name(name));
    free(folder);
    string_list roots = {0};
    debug_search_roots(search, &roots);
    VEC_EACH (root, &roots) {
        if (*link->id)
            string_list_add(places, "%s/.build-id/%.2s/%s.debug", *root, link->id, link->id + 2);
        if (in_tree)
            string_list_add(places, "%s%s", *root, in_tree);
        string_list_add(places, "%s/%s", *root, path_base_name(name));
    }
    string_list_free(&roots);
}

struct elf_file *debug_supplement_open(const struct elf_file *file, struct debug_search *search)
{
    struct supplement_link link;
    if (!read_link(file, &link) || link.is_supplement)
        return NULL;
    const char *path = elf_file_info(file)->path;
    struct error problem;
    error_set(&problem, "%s, which has part of the debug information of %s, was not found", link.name, path);
    string_list places = {0};
    list_places(file, search, &link, &places);
    struct elf_file *found = NULL;
    for (size_t i = 0; i < places.count && !found; i++) {
        found = elf_file_try(places.items[i], &problem);
        if (found && !is_linked(found, &link)) {
            error_set(&problem, "%s is from another build than %s, so it is not used", places.items[i], path);
            elf_file_close(found);
            found = NULL;
        }
    }
    string_list_free(&places);
    if (!found && !(found = debuginfod_open(DEBUGINFOD_DEBUG_FILE, link.id)))
        debug_search_report(search, problem.message);
    return found;
}
