/* A split unit has no relocations, so its addresses, and before DWARF 5 its range lists, are in the program.
 * It is given those sections in place of its own, and can then be read like any unit. */
#include "analyzer/dwarf/split.h"

#include "analyzer/dwarf/package.h"
#include "common/base/text.h"

enum { PACKAGE_READINGS_LIMIT = 16 };

/* A .dwo file, or its part of the package. Under LTO, it has the units of many skeletons. */
struct part {
    struct elf_file *file; /* NULL in the package */
    struct debug_units units;
    struct int_map by_id; /* to an index */
};

struct split_files {
    const struct elf_file *program, *described;
    struct debug_search *search;
    char *folders[2]; /* of those two files */
    string_list roots;
    struct elf_file *package_file;
    struct debug_package package;
    struct error package_problem; /* empty unless there is a package, and it cannot be used */
    struct string_pool keys;      /* a path, or a place in the package */
    VEC(struct part *) parts;     /* by the number of their key */
    struct int_map sought;        /* ids: a split unit serves one skeleton */
    uint64_t bytes;
};

struct split_files *split_files_new(const struct elf_file *program, const struct elf_file *described,
                                    struct debug_search *search)
{
    struct split_files *files = xcalloc(1, sizeof *files);
    *files = (struct split_files){program, described, search};
    return files;
}

static void part_free(struct part *part)
{
    int_map_free(&part->by_id);
    debug_units_free(&part->units);
    elf_file_close(part->file);
    free(part);
}

static void close_package(struct split_files *files)
{
    debug_package_free(&files->package);
    elf_file_close(files->package_file);
    files->package = (struct debug_package){0};
    files->package_file = NULL;
}

void split_files_free(struct split_files *files)
{
    if (!files)
        return;
    VEC_FREE_ALL(&files->parts, part_free);
    string_pool_free(&files->keys);
    int_map_free(&files->sought);
    close_package(files);
    string_list_free(&files->roots);
    free(files->folders[0]);
    free(files->folders[1]);
    free(files);
}

uint64_t split_files_bytes(const struct split_files *files)
{
    return files->bytes;
}

static void list_package_places(const struct split_files *files, string_list *places)
{
    const struct elf_info *program = elf_file_info(files->program);
    const char *name = path_base_name(program->path);
    char *real = realpath(program->path, NULL);
    string_list_add(places, "%s.dwp", program->path);
    if (real)
        string_list_add(places, "%s.dwp", real);
    free(real);
    if (files->described != files->program) {
        const char *debug = elf_file_info(files->described)->path;
        string_list_add(places, "%s.dwp", debug);
        if (text_ends_with(debug, ".debug"))
            string_list_add(places, "%.*s.dwp", (int)(strlen(debug) - strlen(".debug")), debug);
        string_list_add(places, "%s/%s.dwp", files->folders[1], name);
    }
    VEC_EACH (root, &files->roots) {
        if (program->build_id)
            string_list_add(places, "%s/.build-id/%.2s/%s.dwp", *root, program->build_id,
                            program->build_id + 2);
        string_list_add(places, "%s%s/%s.dwp", *root, files->folders[0], name);
        string_list_add(places, "%s/%s.dwp", *root, name);
    }
}

static bool lists_a_skeleton(const struct debug_package *package, const struct debug_units *units)
{
    VEC_EACH (unit, &units->units)
        if (unit->split_file && int_map_find(&package->rows_by_id, unit->id))
            return true;
    return false;
}

static void begin(struct split_files *files, const struct debug_units *skeletons)
{
    files->folders[0] = elf_file_folder(files->program);
    files->folders[1] = elf_file_folder(files->described);
    debug_search_roots(files->search, &files->roots);
    string_list places = {0};
    list_package_places(files, &places);
    struct error *problem = &files->package_problem;
    VEC_EACH (place, &places) {
        files->package_file = elf_file_try(*place, problem);
        if (files->package_file &&
            debug_package_read(&files->package, files->package_file, skeletons->sections.purpose, problem)) {
            if (lists_a_skeleton(&files->package, skeletons)) {
                *problem->message = '\0';
                break;
            }
            error_set(problem, "%s is from another build than %s, so it is not used", *place,
                      elf_file_info(files->program)->path);
        }
        close_package(files);
    }
    string_list_free(&places);
}

static struct part *known_part(const struct split_files *files, const void *key, size_t key_bytes)
{
    uint32_t number = string_pool_find(&files->keys, key, key_bytes);
    return number == STRING_POOL_MISSING ? NULL : files->parts.items[number];
}

static struct part *add_part(struct split_files *files, const void *key, size_t key_bytes)
{
    struct part *part = xcalloc(1, sizeof *part);
    string_pool_add(&files->keys, key, key_bytes);
    VEC_PUSH(&files->parts, part);
    return part;
}

static bool list_units(struct split_files *files, struct part *part, const struct debug_unit *skeleton,
                       struct error *problem)
{
    struct debug_sections *sections = &part->units.sections;
    sections->bytes[DEBUG_ADDR] = skeleton->sections->bytes[DEBUG_ADDR];
    sections->bytes[DEBUG_RANGES] = skeleton->sections->bytes[DEBUG_RANGES];
    files->bytes += sections->total_bytes;
    bool whole = debug_units_list(&part->units, true, problem);
    VEC_EACH (unit, &part->units.units)
        if (unit->id)
            *int_map_slot(&part->by_id, unit->id) = (uint64_t)(unit - part->units.units.items);
    return whole;
}

static const struct debug_unit *join(struct part *part, const struct debug_unit *skeleton)
{
    const uint64_t *index = int_map_find(&part->by_id, skeleton->id);
    if (!index)
        return NULL;
    struct debug_unit *unit = &part->units.units.items[*index];
    unit->addr_base = skeleton->addr_base;
    unit->base_address = skeleton->base_address;
    unit->skeleton = skeleton;
    unit->folder = skeleton->folder ?: unit->folder;
    if (unit->version < 5)
        unit->rnglists_base = skeleton->rnglists_base;
    return unit;
}

static const struct debug_unit *find_in_package(struct split_files *files, const struct debug_unit *skeleton,
                                                struct error *problem)
{
    struct debug_sections sections;
    if (!debug_package_find(&files->package, skeleton->id, &sections))
        return NULL;
    const uint8_t *key = sections.bytes[DEBUG_INFO].at;
    struct part *part = known_part(files, (const void *)&key, sizeof key);
    /* Parts that overlap each other many times over are not a packer's work. */
    if (!part && files->bytes <= PACKAGE_READINGS_LIMIT * files->package.sections.total_bytes) {
        part = add_part(files, (const void *)&key, sizeof key);
        part->units.sections = sections;
        if (!list_units(files, part, skeleton, problem))
            return NULL;
    }
    const struct debug_unit *unit = part ? join(part, skeleton) : NULL;
    if (!unit)
        error_set(problem, "%s is damaged in .debug_cu_index", sections.path);
    return unit;
}

static const struct debug_unit *find_in_file(struct split_files *files, const struct debug_unit *skeleton,
                                             const char *path, struct error *problem)
{
    struct part *part = known_part(files, path, strlen(path));
    struct elf_file *file = part ? NULL : elf_file_try(path, problem);
    if (file) {
        part = add_part(files, path, strlen(path));
        part->file = file;
        if (!debug_sections_read(&part->units.sections, file, skeleton->sections->purpose, true, problem) ||
            !list_units(files, part, skeleton, problem))
            return NULL;
    }
    const struct debug_unit *unit = part ? join(part, skeleton) : NULL;
    if (file && !unit)
        error_set(problem, "%s is from another build than %s, so it is not used", path,
                  elf_file_info(files->program)->path);
    return unit;
}

/* The first is where the compiler put it. The others allow for a build that was moved or installed. */
static void list_places(const struct split_files *files, const struct debug_unit *skeleton,
                        string_list *places)
{
    const char *name = skeleton->split_file, *base = path_base_name(name);
    if (*name == '/' || !skeleton->folder)
        string_list_add(places, "%s", name);
    else
        string_list_add(places, "%s/%s", skeleton->folder, name);
    const char *built = places->items[0];
    if (files->search->sysroot)
        string_list_add(places, "%s/%s", files->search->sysroot, built);
    for (size_t i = 0; i < COUNT_OF(files->folders) + files->roots.count; i++) {
        const char *folder = i < COUNT_OF(files->folders) ? files->folders[i]
                                                          : files->roots.items[i - COUNT_OF(files->folders)];
        string_list_add(places, "%s/%s", folder, built);
        string_list_add(places, "%s/%s", folder, name);
        string_list_add(places, "%s/%s", folder, base);
    }
}

const struct debug_unit *split_files_find(struct split_files *files, const struct debug_unit *skeleton)
{
    if ((*int_map_slot(&files->sought, skeleton->id))++)
        return NULL;
    if (!files->folders[0])
        begin(files, skeleton->siblings);
    struct error problem = files->package_problem;
    const struct debug_unit *unit = find_in_package(files, skeleton, &problem);
    if (unit)
        return unit;
    string_list places = {0};
    list_places(files, skeleton, &places);
    const char *program = elf_file_info(files->program)->path;
    if (!*problem.message && files->package_file)
        error_set(&problem, "%s lacks %s, or has it from another build than %s", files->package.sections.path,
                  skeleton->split_file, program);
    else if (!*problem.message)
        error_set(&problem, "%s was not found, nor %s.dwp", places.items[0], program);
    for (size_t i = 0; i < places.count && !unit; i++)
        unit = find_in_file(files, skeleton, places.items[i], &problem);
    string_list_free(&places);
    if (!unit)
        debug_search_report(files->search, problem.message);
    return unit;
}
