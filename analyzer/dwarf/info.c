/* Puts a file's units together with its supplementary file and its split units. */
#include "analyzer/dwarf/info.h"

#include "analyzer/dwarf/debug_files.h"

static void read_supplement(struct debug_info *info, const struct elf_file *described,
                            struct debug_search *search)
{
    struct debug_units *shared = &info->supplement;
    struct error problem;
    info->supplement_file = debug_supplement_open(described, search);
    if (!info->supplement_file)
        return;
    if (debug_sections_read(&shared->sections, info->supplement_file, info->own.sections.purpose, false,
                            &problem) &&
        debug_units_list(shared, false, &problem)) {
        info->own.supplement = shared;
        info->own.sections.shared_strings = shared->sections.bytes[DEBUG_STR];
    } else {
        debug_search_report(search, problem.message);
    }
}

bool debug_info_read(struct debug_info *info, const struct elf_file *program,
                     const struct elf_file *described, enum debug_purpose purpose,
                     struct debug_search *search, struct error *err)
{
    info->split_files = split_files_new(program, described, search);
    if (!debug_sections_read(&info->own.sections, described, purpose, false, err))
        return false;
    read_supplement(info, described, search);
    return debug_units_list(&info->own, false, err);
}

void debug_info_free(struct debug_info *info)
{
    split_files_free(info->split_files);
    debug_units_free(&info->own);
    debug_units_free(&info->supplement);
    elf_file_close(info->supplement_file);
}

const struct debug_unit *debug_info_entries(struct debug_info *info, const struct debug_unit *unit)
{
    struct debug_unit *skeleton = &info->own.units.items[unit - info->own.units.items];
    if (skeleton->split_file && !skeleton->split_was_sought) {
        skeleton->split_was_sought = true;
        skeleton->split = split_files_find(info->split_files, skeleton);
        if (skeleton->split && skeleton->split->name)
            skeleton->name = skeleton->split->name;
    }
    return skeleton->split ?: skeleton;
}

void debug_info_join_all(struct debug_info *info)
{
    uint64_t bytes_before = split_files_bytes(info->split_files);
    VEC_EACH (unit, &info->own.units)
        debug_info_entries(info, unit);
    info->own.sections.total_bytes += split_files_bytes(info->split_files) - bytes_before;
}
