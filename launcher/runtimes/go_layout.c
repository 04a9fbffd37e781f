/* Finds two structures in a Go executable's DWARF without walking it. Go's linker writes names in
 * place, and every structure and member in one shape, so a search for the name lands on the entry.
 * A match counts only if its size is the variable's and it has every field. */
#include "launcher/runtimes/go_layout.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

#include <zlib.h>

static const char *const type_names[] = {
    [GO_MEMSTATS] = "runtime.mstats", [GO_CONTROLLER] = "runtime.gcControllerState"};

static const struct {
    enum go_variable variable;
    const char *name;
    size_t size_bytes;
} wanted[GO_FIELDS] = {
    [GO_NUM_GC] = {GO_MEMSTATS, "numgc", 4},
    [GO_NUM_FORCED_GC] = {GO_MEMSTATS, "numforcedgc", 4},
    [GO_PAUSE_TOTAL_NS] = {GO_MEMSTATS, "pause_total_ns", 8},
    [GO_RECENT_PAUSES_NS] = {GO_MEMSTATS, "pause_ns", 8 * GO_RECENT_PAUSES},
    [GO_CPU_FRACTION] = {GO_MEMSTATS, "gc_cpu_fraction", 8},
    [GO_TOTAL_ALLOC] = {GO_CONTROLLER, "totalAlloc", 8},
    [GO_HEAP_IN_USE] = {GO_CONTROLLER, "heapInUse", 8},
    [GO_HEAP_FREE] = {GO_CONTROLLER, "heapFree", 8},
    [GO_HEAP_RELEASED] = {GO_CONTROLLER, "heapReleased", 8},
    [GO_PERCENT] = {GO_CONTROLLER, "gcPercent", 4},
    [GO_MEMORY_LIMIT] = {GO_CONTROLLER, "memoryLimit", 8},
};

/* After a structure's name and size: its kind, and its run-time type. After a member's name and
 * offset: its type, and whether it is embedded. */
enum { STRUCTURE_TAIL_BYTES = 1 + 8, MEMBER_TAIL_BYTES = 4 + 1 };

static void place_member(struct go_layout *layout, enum go_variable variable, uint64_t variable_bytes,
                         const char *name, uint64_t offset)
{
    for (size_t i = 0; i < GO_FIELDS; i++) {
        size_t size = wanted[i].size_bytes;
        bool fits = offset <= variable_bytes && size <= variable_bytes - offset &&
                    offset % (size < 8 ? size : 8) == 0;
        if (wanted[i].variable == variable && text_equal(name, wanted[i].name) && fits)
            layout->fields[i] = (struct go_place){variable, offset, size};
    }
}

static void read_structure(struct go_layout *layout, enum go_variable variable, uint64_t size,
                           struct elf_bytes info)
{
    const char *name = type_names[variable];
    struct cursor cursor = cursor_over(info.data, info.size);
    for (const uint8_t *found; (found = memmem(cursor.at, cursor_left(&cursor), name, strlen(name) + 1));) {
        cursor.at = found + strlen(name) + 1;
        /* Pointers and arrays have names that end the same way, after a sign instead of an entry's code. */
        if ((const char *)found == info.data || found[-1] == '*' || cursor_uleb(&cursor) != size)
            continue;
        cursor_skip(&cursor, STRUCTURE_TAIL_BYTES);
        while (cursor_uleb(&cursor) != 0) {
            const char *member = cursor_string(&cursor);
            uint64_t offset = cursor_uleb(&cursor);
            cursor_skip(&cursor, MEMBER_TAIL_BYTES);
            if (!cursor.failed)
                place_member(layout, variable, size, member, offset);
        }
        return;
    }
}

static const char *read_structures(struct go_layout *layout, const struct go_file *file,
                                   struct elf_bytes info)
{
    for (enum go_variable variable = 0; variable < COUNT_OF(type_names); variable++)
        read_structure(layout, variable, file->variables[variable].size_bytes, info);
    for (size_t i = 0; i < GO_FIELDS; i++)
        if (layout->fields[i].size_bytes == 0)
            return "this version of Go does not keep its figures as 1.19 and later do";
    return NULL;
}

const char *go_layout_read(struct go_layout *layout, const struct go_file *file, const struct elf_view *elf)
{
    *layout = (struct go_layout){0};
    uint64_t flags = 0;
    struct elf_bytes section = elf_view_section(elf, ".debug_info", &flags);
    if (section.size == 0)
        return GO_STRIPPED;
    if (!(flags & SHF_COMPRESSED))
        return read_structures(layout, file, section);

    Elf64_Chdr header = {0};
    struct cursor stored = cursor_from(cursor_over(section.data, section.size), sizeof header);
    if (!stored.failed)
        memcpy(&header, section.data, sizeof header);
    if (header.ch_size > GO_MAX_DWARF_BYTES)
        return "the executable has more than 256 MiB of DWARF";
    uLongf size = header.ch_size;
    char *info = xrealloc(NULL, size + 1, 1);
    const char *failure = "the executable's DWARF is damaged, or not compressed with zlib";
    if (header.ch_type == ELFCOMPRESS_ZLIB &&
        uncompress((Bytef *)info, &size, stored.at, cursor_left(&stored)) == Z_OK)
        failure = read_structures(layout, file, (struct elf_bytes){info, size});
    free(info);
    return failure;
}
