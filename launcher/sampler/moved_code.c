/* Compares a live process's memory with its files. Memory that took a file's place is presumed to be a copy,
 * and one comparison settles that. Other memory is sought in the files, a few times at most: it is usually
 * a JIT compiler's. */
#include "launcher/sampler/moved_code.h"

#include "common/unwind/module.h"
#include "launcher/sampler/loaded_image.h"
#include "launcher/sampler/remote_memory.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    NEEDLE_BYTES = 16,
    CHUNK_BYTES = 256 << 10,
    MOST_TRIALS = 256,
    LEAST_FUNCTION_BYTES = 24, /* of a match that holds its function's start */
    LEAST_RUN_BYTES = 512,     /* of any other */
    MOST_MISSES = 8,           /* in one process */
    MOST_SEARCHED_BYTES = 256 << 20,
};

enum likeness { SAME_AS_FILE, NOT_FILLED_YET, OTHER_CODE };

/* Probes and relocations patch a few bytes. What cannot be read any more gets the benefit of the doubt. */
static enum likeness compare_with_file(const struct mapped_file *file, const struct code_range *range,
                                       uint32_t tid, uint64_t address)
{
    char live[256], stored[sizeof live];
    uint64_t start = address - address % sizeof live, link_addr = start - range->bias;
    size_t count;
    const struct code_segment *segments = unwind_module_segments(file->module, &count);
    for (const struct code_segment *at = segments; at < segments + count; at++) {
        if (address - range->bias - at->link_addr >= at->size_bytes)
            continue;
        ssize_t size =
            pread(file->fd, stored, sizeof stored, (off_t)(at->file_offset + link_addr - at->link_addr));
        if (size <= 0 || remote_memory_copy((pid_t)tid, start, live, sizeof live) < sizeof live)
            return SAME_AS_FILE;
        size_t used = 0, same = 0, filled = 0;
        for (ssize_t i = 0; i < size; i++) {
            used += live[i] || stored[i];
            filled += live[i] != 0;
            same += live[i] && live[i] == stored[i];
        }
        /* The callers of the function that does the copying are sampled before their own code is back. */
        return 2 * same >= used ? SAME_AS_FILE : same == filled ? NOT_FILLED_YET : OTHER_CODE;
    }
    return OTHER_CODE;
}

/* A place in a file that may be where the sought address came from. */
struct origin {
    uint32_t file;
    const struct code_segment *segment;
    uint64_t offset;        /* in the segment */
    uint64_t before, after; /* how many bytes agree on each side of it */
};

struct search {
    struct tasks *tasks;
    struct process *process;
    struct code_range range;
    pid_t tid;
    uint64_t address;
    char needles[2][NEEDLE_BYTES]; /* what follows the address, and what comes before */
    bool has_needle[2];
    size_t trials;
    struct origin best;
};

static const struct mapped_file *file_of(const struct search *search, const struct origin *origin)
{
    return &search->tasks->files.files.items[origin->file];
}

static uint64_t agreeing_bytes(const struct search *search, const struct origin *origin, bool backwards,
                               uint64_t most)
{
    char live[REMOTE_PAGE_BYTES], stored[sizeof live];
    most = MIN(most, backwards ? origin->offset : origin->segment->size_bytes - origin->offset);
    most = MIN(most, backwards ? search->address - search->range.start : search->range.end - search->address);
    uint64_t done = 0;
    while (done < most) {
        size_t size = MIN(most - done, sizeof live);
        uint64_t shift = backwards ? 0 - done - size : done;
        if (remote_memory_copy(search->tid, search->address + shift, live, size) != size ||
            pread(file_of(search, origin)->fd, stored, size,
                  (off_t)(origin->segment->file_offset + origin->offset + shift)) != (ssize_t)size)
            break;
        if (memcmp(live, stored, size) != 0) {
            for (size_t i = backwards ? size - 1 : 0; live[i] == stored[i]; i = backwards ? i - 1 : i + 1)
                done++;
            break;
        }
        done += size;
    }
    return done;
}

static void measure(const struct search *search, struct origin *origin, uint64_t most)
{
    origin->before = agreeing_bytes(search, origin, true, most);
    origin->after = agreeing_bytes(search, origin, false, most);
}

/* Compilers emit the same few instructions everywhere, so a short match must reach back to an entry point. */
static void try_origin(struct search *search, struct origin origin)
{
    search->trials++;
    measure(search, &origin, REMOTE_PAGE_BYTES);
    uint64_t bytes = origin.before + origin.after, link_addr = origin.segment->link_addr + origin.offset;
    if (!origin.after || bytes < LEAST_FUNCTION_BYTES || bytes <= search->best.before + search->best.after)
        return;
    uint64_t entry = unwind_module_function_start(file_of(search, &origin)->module, link_addr);
    if (bytes >= LEAST_RUN_BYTES || (entry && link_addr - entry <= origin.before))
        search->best = origin;
}

static void search_segment(struct search *search, struct origin from, char *chunk)
{
    for (; from.offset < from.segment->size_bytes && search->process->searched_bytes < MOST_SEARCHED_BYTES;
         from.offset += CHUNK_BYTES - NEEDLE_BYTES + 1) {
        ssize_t size =
            pread(file_of(search, &from)->fd, chunk, MIN(CHUNK_BYTES, from.segment->size_bytes - from.offset),
                  (off_t)(from.segment->file_offset + from.offset));
        if (size <= 0)
            return;
        search->process->searched_bytes += (uint64_t)size;
        for (size_t side = 0; side < COUNT_OF(search->needles); side++)
            for (const char *at = chunk;
                 search->has_needle[side] && search->trials < MOST_TRIALS &&
                 (at = memmem(at, (size_t)(chunk + size - at), search->needles[side], NEEDLE_BYTES));
                 at++)
                try_origin(search, (struct origin){from.file, from.segment,
                                                   from.offset + (size_t)(at - chunk) + side * NEEDLE_BYTES});
    }
}

static void search_file(struct search *search, uint32_t index, struct int_map *searched)
{
    const struct mapped_file *file = &search->tasks->files.files.items[index];
    if (!file->module || (*int_map_slot(searched, index))++)
        return;
    size_t count;
    const struct code_segment *segments = unwind_module_segments(file->module, &count);
    char *chunk = xrealloc(NULL, CHUNK_BYTES, 1);
    for (size_t i = 0; i < count; i++)
        search_segment(search, (struct origin){index, &segments[i]}, chunk);
    free(chunk);
}

/* A file whose code was all replaced before sampling began is known only by its data, on either side. */
static void search_files(struct search *search, const mapping_list *maps, const struct mapping *holder)
{
    struct int_map searched = {0};
    for (const struct mapping *near = holder - (holder > maps->items);
         near <= holder + 1 && near < maps->items + maps->count; near++) {
        const struct mapped_file *file = tasks_file_of(search->tasks, near);
        if (file)
            search_file(search, (uint32_t)(file - search->tasks->files.files.items), &searched);
    }
    VEC_EACH (range, &search->process->space.ranges)
        if (range->kind == FRAME_FILE && !search->tasks->files.files.items[range->owner].is_c_library)
            search_file(search, range->owner, &searched);
    int_map_free(&searched);
}

/* mremap is not reported, so a file's code may have been moved over what was known. Or it may never have
 * moved, and only its file is gone. */
static bool map_if_file(const struct search *search, const mapping_list *maps, const struct mapping *holder)
{
    const struct mapped_file *file = tasks_file_of(search->tasks, holder);
    int image = file || !holder->inode ? -1 : loaded_image_open(maps, holder);
    if (image >= 0) {
        file = mapped_files_add_copy(&search->tasks->files, holder->path, image);
        close(image);
    }
    if (file)
        tasks_map_file(search->tasks, holder, file);
    return file != NULL;
}

static bool find_origin(struct search *search, bool only_in_place)
{
    for (size_t side = 0; side < COUNT_OF(search->needles); side++)
        search->has_needle[side] = remote_memory_copy(search->tid, search->address - side * NEEDLE_BYTES,
                                                      search->needles[side], NEEDLE_BYTES) == NEEDLE_BYTES;
    struct buffer text = {0};
    mapping_list maps = tasks_read_maps(search->process->pid, &text);
    size_t below = VEC_COUNT_UP_TO(&maps, start, search->address);
    const struct mapping *holder = below ? &maps.items[below - 1] : NULL;
    bool is_file = holder && search->address < holder->end && map_if_file(search, &maps, holder);
    if (!is_file && holder && !only_in_place && (search->has_needle[0] || search->has_needle[1]))
        search_files(search, &maps, holder);
    VEC_FREE(&maps);
    buffer_free(&text);
    struct origin *best = &search->best;
    if (!best->after)
        return is_file;
    measure(search, best, UINT64_MAX);
    code_space_map(&search->process->space,
                   &(struct code_range){search->address - best->before, search->address + best->after,
                                        search->address - best->segment->link_addr - best->offset,
                                        file_of(search, best)->module, FRAME_FILE, best->file});
    return best->after > 0;
}

static bool names_its_code(const struct jit_files *jit, uint32_t pid)
{
    VEC_EACH (file, &jit->files)
        if (file->pid == pid && (file->remove || jit_files_is_dump(file->path)))
            return true;
    char path[32];
    snprintf(path, sizeof path, PERF_MAP_PATH, pid);
    return access(path, F_OK) == 0;
}

bool moved_code_check(struct tasks *tasks, const struct jit_files *jit, struct process *process, uint32_t tid,
                      uint64_t address)
{
    struct code_range *range = (struct code_range *)code_space_find(&process->space, address);
    if (range->kind == FRAME_FILE) {
        enum likeness likeness =
            compare_with_file(&tasks->files.files.items[range->owner], range, tid, address);
        range->checks_left = likeness == NOT_FILLED_YET;
        if (likeness != OTHER_CODE)
            return false;
        code_space_map(&process->space, &(struct code_range){range->start, range->end, .kind = FRAME_JIT,
                                                             .checks_left = ANONYMOUS_CHECKS});
        return true;
    }
    bool is_named = process->search_misses < MOST_MISSES && names_its_code(jit, process->pid);
    if (process->search_misses == MOST_MISSES || (is_named && !range->owner)) {
        range->checks_left = 0;
        return false;
    }
    if (find_origin(&(struct search){tasks, process, *range, (pid_t)tid, address}, is_named))
        return true;
    process->search_misses++;
    ((struct code_range *)code_space_find(&process->space, address))->checks_left--;
    return false;
}
