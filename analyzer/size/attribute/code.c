/* Hands each function to the reader of its machine. */
#include "analyzer/size/attribute/code.h"

#include "analyzer/dwarf/sections.h"
#include "analyzer/size/attribute/parallel.h"

#include <sys/param.h>

enum { CODE_BYTES_IN_A_TASK = 256 << 10 };

struct function {
    const uint8_t *code;
    uint64_t size_bytes;
    const struct size_symbol *symbol;
};

struct scan_task {
    size_t first, count;
    reference_list references;
};

struct scan {
    const struct size_input *input;
    const struct code_hints *hints;
    unsigned kinds;
    VEC(struct function) functions;
    VEC(struct scan_task) tasks;
};

static enum content_kind kind_by_machine(const GElf_Ehdr *header, const struct size_symbol *symbol)
{
    if (header->e_machine != EM_ARM)
        return header->e_machine == EM_RISCV ? HOLDS_RISCV : HOLDS_ARM64;
    return (symbol->type == STT_NOTYPE ? header->e_entry & 1 : symbol->is_thumb) ? HOLDS_THUMB : HOLDS_ARM;
}

static void scan_risc(const struct scan *scan, const struct function *function,
                      const struct placed_section *home, reference_list *found)
{
    const struct elf_file *file = scan->input->members.items[0].elf;
    const struct elf_info *info = elf_file_info(file);
    const code_mark_list *marks = &scan->hints->marks;
    uint64_t start = function->symbol->start, shift = placed_shift(home);
    uint64_t end = MIN(start + function->size_bytes, home->end);
    size_t first = VEC_COUNT_UP_TO(marks, address, start);
    const struct code_mark *before = first ? &marks->items[first - 1] : NULL;
    bool is_marked = before && before->address >= (function->symbol->type == STT_FUNC ? start : home->start);
    risc_find_references(
        &(struct risc_function){
            section_cursor(file, home->section),
            home->start - shift,
            start - shift,
            end - shift,
            is_marked ? before->kind : kind_by_machine(&info->header, function->symbol),
            first < marks->count ? &marks->items[first] : NULL,
            VEC_COUNT_UP_TO(marks, address, end - 1) - first,
            shift,
            scan->hints->global_pointer,
            info->is_64_bit,
            info->big_endian && info->header.e_machine == EM_ARM && !(info->header.e_flags & EF_ARM_BE8),
        },
        scan->kinds, found);
}

static void scan_function(const struct scan *scan, const struct function *function, bool is_risc,
                          reference_list *found)
{
    const struct placement *placement = &scan->input->placement;
    uint64_t start = function->symbol->start;
    const struct placed_section *home =
        is_risc || placement->windows.count ? placement_find(placement, start) : NULL;
    uint64_t shift = home ? placed_shift(home) : 0;
    size_t first = found->count;
    if (!is_risc)
        x86_find_references(function->code, function->size_bytes, start - shift, scan->kinds, found);
    else if (home && home->section->bytes)
        scan_risc(scan, function, home, found);
    for (size_t i = first; shift && i < found->count; i++)
        found->items[i] =
            (struct reference){found->items[i].from + shift, placed_target(home, found->items[i].to)};
}

static void scan_functions(void *context, size_t index)
{
    struct scan *scan = context;
    struct scan_task *task = &scan->tasks.items[index];
    bool is_risc = size_input_is_risc(scan->input);
    reference_list found = {0};
    for (size_t i = task->first; i < task->first + task->count; i++)
        scan_function(scan, &scan->functions.items[i], is_risc, &found);
    task->references = found;
}

static void plan_scan(struct scan *scan, const size_symbol_list *symbols, const struct size_layout *layout)
{
    const struct size_input *input = scan->input;
    /* A bit for each byte of the file where a function starts, so that aliases are scanned once. */
    uint8_t *seen = xcalloc(input->size_bytes / 8 + 1, 1);
    uint64_t bytes_left = 4 * input->size_bytes; /* which only functions that overlap can use up */
    uint64_t task_bytes = CODE_BYTES_IN_A_TASK;
    VEC_EACH (symbol, symbols) {
        const struct layout_piece *piece =
            symbol->is_code ? size_layout_find(layout, DOMAIN_VM, symbol->start) : NULL;
        if (!piece || !piece->is_loaded)
            continue;
        uint64_t offset = symbol->start - piece->start + piece->other_start;
        uint64_t size = MIN(symbol->size_bytes, piece->end - symbol->start);
        if ((seen[offset / 8] >> (offset % 8) & 1) || size > bytes_left || !size)
            continue;
        seen[offset / 8] |= 1 << (offset % 8);
        bytes_left -= size;
        if (task_bytes >= CODE_BYTES_IN_A_TASK) {
            VEC_PUSH(&scan->tasks, {scan->functions.count});
            task_bytes = 0;
        }
        task_bytes += size;
        scan->tasks.items[scan->tasks.count - 1].count++;
        VEC_PUSH(&scan->functions, {input->bytes + offset, size, symbol});
    }
    free(seen);
}

void code_find_references(const size_symbol_list *symbols, const struct code_hints *hints,
                          const struct size_input *input, const struct size_layout *layout, unsigned kinds,
                          reference_list *references)
{
    struct scan scan = {input, hints, kinds};
    if (size_input_machine(input) == EM_X86_64 || size_input_is_risc(input))
        plan_scan(&scan, symbols, layout);
    parallel_for(scan.tasks.count, scan_functions, &scan);
    size_t count = 0;
    VEC_EACH (task, &scan.tasks)
        count += task->references.count;
    VEC_RESERVE(references, count);
    VEC_EACH (task, &scan.tasks) {
        VEC_EACH (reference, &task->references)
            VEC_PUSH(references, *reference);
        VEC_FREE(&task->references);
    }
    VEC_FREE(&scan.tasks);
    VEC_FREE(&scan.functions);
}
