/* Finds the segment of each section, and moves those that overlap. */
#include "analyzer/size/attribute/placement.h"

#include <sys/param.h>

#define FIRST_SPARE_ADDRESS ((uint64_t)1 << 62)

/* Sections come in the order of their segments, so only a damaged file needs this many looks. */
enum { SEGMENT_LOOKS_LIMIT = 1 << 24, SPARE_GAP_BYTES = 4096, FEW_THREAD_BYTES = 128 };

static bool holds(const GElf_Phdr *segment, const struct elf_section *section)
{
    const GElf_Shdr *header = &section->header;
    uint64_t into = header->sh_addr - segment->p_vaddr;
    uint64_t room = section->bytes ? MIN(segment->p_filesz, segment->p_memsz) : segment->p_memsz;
    return segment->p_type == (section_is_thread_zeros(section) ? PT_TLS : PT_LOAD) && into < room &&
           header->sh_size <= room - into &&
           (!section->bytes || header->sh_offset - segment->p_offset == into);
}

static void find_segments(struct placement *placement, const struct elf_info *info)
{
    size_t looks = 0, at = 0;
    VEC_EACH (placed, &placement->sections) {
        for (size_t i = 0; i < info->segment_count && !placed->segment && looks++ < SEGMENT_LOOKS_LIMIT;
             i++) {
            if (holds(&info->segments[at], placed->section))
                placed->segment = &info->segments[at];
            else
                at = (at + 1) % info->segment_count;
        }
    }
}

static void set_load_addresses(struct placement *placement, const struct elf_info *info)
{
    size_t loads = 0;
    bool has_any = false; /* some linkers leave them all at 0 */
    for (size_t i = 0; i < info->segment_count; i++) {
        has_any |= info->segments[i].p_type == PT_LOAD && info->segments[i].p_paddr;
        loads += info->segments[i].p_type == PT_LOAD;
    }
    VEC_EACH (placed, &placement->sections)
        if (placed->segment && (has_any || loads == 1))
            placed->load_address += placed->segment->p_paddr - placed->segment->p_vaddr;
}

static void read_segments(struct placement *placement, const struct elf_info *info, bool is_exact)
{
    bool loads_headers_at_zero = false;
    placement->is_static = true;
    for (const GElf_Phdr *segment = info->segments; segment < info->segments + info->segment_count;
         segment++) {
        placement->is_static &= segment->p_type != PT_DYNAMIC && segment->p_type != PT_INTERP;
        loads_headers_at_zero |= segment->p_type == PT_LOAD && !segment->p_vaddr && !segment->p_offset;
        if (segment->p_type == PT_TLS)
            placement->thread_block = segment;
    }
    /* bloaty takes a thread-local symbol's offset for its address, which for a few bytes only moves them
     * into the file's headers. There the figures agree with its own. */
    if (!is_exact && !placement->is_static && loads_headers_at_zero && placement->thread_block &&
        placement->thread_block->p_memsz <= FEW_THREAD_BYTES)
        placement->thread_block = NULL;
}

static int start_order(const void *left, const void *right)
{
    const struct placed_section *a = left, *b = right;
    return ORDER(a->start, b->start) ?: ORDER(b->end, a->end) ?: ORDER(a->section, b->section);
}

static void add_window(struct placement *placement, uint64_t start, uint64_t end)
{
    struct range *last =
        placement->windows.count ? &placement->windows.items[placement->windows.count - 1] : NULL;
    if (last && start <= last->end)
        last->end = MAX(last->end, end);
    else
        VEC_PUSH(&placement->windows, {start, end});
}

static void move(struct placement *placement, const struct elf_info *info, struct placed_section *placed,
                 uint64_t *spare)
{
    if (!placement->shifts)
        placement->shifts = xcalloc(info->section_count, sizeof *placement->shifts);
    uint64_t shift = *spare + placed->start % SPARE_GAP_BYTES - placed->start;
    placement->shifts[placed->section - info->sections] = shift;
    placed->start += shift;
    placed->end += shift;
    *spare = roundup(placed->end + SPARE_GAP_BYTES, SPARE_GAP_BYTES);
}

static void separate(struct placement *placement, const struct elf_file *file)
{
    /* picolibc's scripts set aside the room of .tbss with a section that has no symbols of its own. */
    bool keeps_zeros = !placement->thread_block || elf_file_section(file, ".tbss_space");
    uint64_t taken_to = 0, total_bytes = 0, spare = FIRST_SPARE_ADDRESS;
    VEC_EACH (placed, &placement->sections) {
        bool is_zeros = section_is_thread_zeros(placed->section);
        bool is_set_aside =
            placement->is_static && !placed->segment && !placed->section->bytes && placed->start && !is_zeros;
        total_bytes += MIN(placed->end - placed->start, 2 * MEMORY_LIMIT_BYTES - total_bytes);
        if (!(placed->segment || is_set_aside) || (is_zeros && keeps_zeros) ||
            total_bytes > MEMORY_LIMIT_BYTES)
            continue;
        placed->is_set_aside = is_set_aside;
        if (!is_zeros) {
            placed->shared_bytes = MIN(placed->end, MAX(taken_to, placed->start)) - placed->start;
            taken_to = MAX(taken_to, placed->end);
            placement->starts_at_zero |= placed->start == 0;
        }
        if (placed->shared_bytes)
            add_window(placement, placed->start, placed->start + placed->shared_bytes);
        if (is_zeros || placed->shared_bytes)
            move(placement, elf_file_info(file), placed, &spare);
    }
}

void placement_settle(struct placement *placement, const struct elf_file *file, bool is_exact)
{
    const struct elf_info *info = elf_file_info(file);
    read_segments(placement, info, is_exact);
    find_segments(placement, info);
    set_load_addresses(placement, info);
    VEC_SORT(&placement->sections, start_order);
    separate(placement, file);
    VEC_SORT(&placement->sections, start_order);
}

void placement_free(struct placement *placement)
{
    VEC_FREE(&placement->sections);
    VEC_FREE(&placement->windows);
    free(placement->shifts);
}

const struct placed_section *placement_find(const struct placement *placement, uint64_t address)
{
    size_t count = VEC_COUNT_UP_TO(&placement->sections, start, address);
    const struct placed_section *placed = count ? &placement->sections.items[count - 1] : NULL;
    return placed && address < placed->end ? placed : NULL;
}
