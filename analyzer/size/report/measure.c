/* Takes the files one at a time, so that memory does not grow with their number. */
#include "analyzer/size/report/measure.h"

#include "analyzer/size/report/linker_file.h"
#include "common/elf/debug_file.h"

#include <string.h>

/* One file has at most 2^48 bytes of memory, so this keeps every sum and difference in range. */
#define TOTAL_LIMIT_BYTES ((int64_t)1 << 60)

bool debug_files_open(debug_file_list *list, const string_list *paths, struct error *err)
{
    VEC_EACH (path, paths) {
        struct elf_file *file = elf_file_open(*path, err);
        if (!file)
            return false;
        VEC_PUSH(list, {file});
    }
    return true;
}

static const struct elf_section *next_loaded(const struct elf_info *info, size_t *index)
{
    while (++*index < info->section_count)
        if ((info->sections[*index].header.sh_flags & SHF_ALLOC) && info->sections[*index].header.sh_size)
            return &info->sections[*index];
    return NULL;
}

/* Firmware is seldom linked with a build ID. A file that the user names is then taken at their word, unless
 * its sections say otherwise. */
static bool has_same_sections(const struct elf_file *file, const struct elf_file *debug)
{
    const struct elf_info *ours = elf_file_info(file), *theirs = elf_file_info(debug);
    if (ours->build_id || theirs->build_id)
        return false;
    size_t i = 0, j = 0;
    for (bool has_any = false;; has_any = true) {
        const struct elf_section *a = next_loaded(ours, &i), *b = next_loaded(theirs, &j);
        if (!a || !b)
            return has_any && !a && !b;
        if (a->header.sh_addr != b->header.sh_addr || a->header.sh_size != b->header.sh_size ||
            (a->bytes && b->bytes ? memcmp(a->bytes, b->bytes, a->header.sh_size) != 0
                                  : elf_file_section(file, ".gnu_debuglink") && a->bytes))
            return false;
    }
}

void debug_files_offer(debug_file_list *list, struct size_input *input)
{
    VEC_EACH (debug, list) {
        const struct elf_file *file = input->is_linked ? input->members.items[0].elf : NULL;
        if (file && (elf_debug_file_matches(file, debug->file) || has_same_sections(file, debug->file))) {
            input->debug = debug->file;
            debug->used = true;
        }
    }
}

bool debug_files_check_used(const debug_file_list *list, struct error *err)
{
    VEC_EACH (debug, list) {
        const struct elf_info *info = elf_file_info(debug->file);
        if (!debug->used)
            return fail(err, "the debug file %s does not match any input file: its build ID is %s",
                        info->path, info->build_id ?: "missing, and its sections or checksum differ");
    }
    return true;
}

void debug_files_close(debug_file_list *list)
{
    VEC_EACH (debug, list)
        elf_file_close(debug->file);
    VEC_FREE(list);
}

/* With no tally, the file is only matched with its debug file. */
static bool measure_file(const char *path, const char *map, debug_file_list *debug_files,
                         struct size_tally *tally, enum size_side side, struct error *err)
{
    struct size_input input = {.is_exact = tally && tally->query->by_memory};
    struct size_scan *scan = NULL;
    bool ok = size_input_open(&input, path, err);
    if (ok)
        debug_files_offer(debug_files, &input);
    if (ok && tally && map) {
        ok = linker_file_read(&tally->regions[side], map, &input, err);
        input.regions = &tally->regions[side];
    }
    if (ok && tally)
        ok = (scan = size_scan_new(&input, tally->labels, err)) && size_tally_add(tally, scan, side, err) &&
             (tally->nodes.items[0].sides[side].bytes[DOMAIN_VM] < TOTAL_LIMIT_BYTES ||
              fail(err, "%s: the files claim more memory than can be added up", path));
    if (tally)
        string_list_extend(&tally->warnings, &input.search.problems);
    size_scan_free(scan);
    size_input_close(&input);
    return ok;
}

static bool measure_files(const struct size_config *config, debug_file_list *debug_files,
                          struct size_tally *tally, struct error *err)
{
    for (enum size_side side = 0; side < SIDE_COUNT; side++)
        VEC_EACH (path, &config->files[side])
            if (!measure_file(*path, config->map, debug_files, tally, side, err))
                return false;
    return true;
}

bool size_measure(const struct size_config *config, struct size_tally *tally, struct error *err)
{
    debug_file_list debug_files = {0};
    bool ok = debug_files_open(&debug_files, &config->debug_files, err) &&
              (debug_files.count == 0 || measure_files(config, &debug_files, NULL, err));
    tally->is_whole = ok && measure_files(config, &debug_files, tally, err);
    /* A wrong debug file has the last word: otherwise the complaint would be of missing debug info. */
    ok = ok && debug_files_check_used(&debug_files, err) && tally->is_whole;
    debug_files_close(&debug_files);
    return ok;
}

bool size_visit_scans(const struct size_config *config, scan_visitor *visit, void *context,
                      string_list *warnings, struct error *err)
{
    debug_file_list debug_files = {0};
    bool ok = debug_files_open(&debug_files, &config->debug_files, err) &&
              measure_files(config, &debug_files, NULL, err) && debug_files_check_used(&debug_files, err);
    for (enum size_side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; ok && i < config->files[side].count; i++) {
            const char *path = config->files[side].items[i];
            struct string_pool labels = {0};
            struct size_input input = {0};
            struct size_scan *scan = NULL;
            if ((ok = size_input_open(&input, path, err)))
                debug_files_offer(&debug_files, &input);
            ok = ok && (scan = size_scan_new(&input, &labels, err)) &&
                 visit(context, path, scan, &labels, err);
            string_list_extend(warnings, &input.search.problems);
            size_scan_free(scan);
            size_input_close(&input);
            string_pool_free(&labels);
        }
    }
    debug_files_close(&debug_files);
    return ok;
}
