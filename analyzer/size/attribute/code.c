/* Hands each function to the reader of its machine. A task takes those of one stretch of the file, and then
 * lets go of its pages; the references are put back in the order of the symbols. */
#include "analyzer/size/attribute/code.h"

#include "analyzer/dwarf/sections.h"
#include "analyzer/threads/parallel.h"

#include <sys/param.h>

enum { CODE_BYTES_IN_A_TASK = 512 << 10 };

struct function {
    const uint8_t *code;
    uint64_t size_bytes;
    const struct size_symbol *symbol;
    size_t next; /* in its task, counted from 1 */
    size_t first_reference, reference_count;
};

struct scan_task {
    size_t first; /* function, counted from 1 */
    reference_list references;
};

struct scan {
    const struct size_input *input;
    const struct code_hints *hints;
    unsigned kinds;
    VEC(struct function) functions;
    struct scan_task *tasks;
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
    struct scan_task *task = &scan->tasks[index];
    bool is_risc = size_input_is_risc(scan->input);
    reference_list found = {0};
    for (size_t number = task->first; number;) {
        struct function *function = &scan->functions.items[number - 1];
        function->first_reference = found.count;
        scan_function(scan, function, is_risc, &found);
        function->reference_count = found.count - function->first_reference;
        number = function->next;
    }
    task->references = found;
    uint64_t offset = index * CODE_BYTES_IN_A_TASK;
    if (task->first)
        file_view_release(&scan->input->view, offset,
                          MIN(CODE_BYTES_IN_A_TASK, scan->input->size_bytes - offset));
}

static struct scan_task *task_of(const struct scan *scan, const uint8_t *code)
{
    return &scan->tasks[(size_t)(code - scan->input->bytes) / CODE_BYTES_IN_A_TASK];
}

static void plan_scan(struct scan *scan, const size_symbol_list *symbols, const struct size_layout *layout)
{
    const struct size_input *input = scan->input;
    /* A bit for each byte of the file where a function starts, so that aliases are scanned once. */
    uint8_t *seen = xcalloc(input->size_bytes / 8 + 1, 1);
    uint64_t bytes_left = 4 * input->size_bytes; /* which only functions that overlap can use up */
    VEC_RESERVE(&scan->functions, symbols->count);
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
        struct scan_task *task = task_of(scan, input->bytes + offset);
        VEC_PUSH(&scan->functions, {input->bytes + offset, size, symbol, task->first});
        task->first = scan->functions.count;
    }
    free(seen);
}

void code_find_references(const size_symbol_list *symbols, const struct code_hints *hints,
                          const struct size_input *input, const struct size_layout *layout, unsigned kinds,
                          reference_list *references)
{
    size_t task_count = input->size_bytes / CODE_BYTES_IN_A_TASK + 1, count = 0;
    struct scan scan = {input, hints, kinds, .tasks = xcalloc(task_count, sizeof *scan.tasks)};
    if (size_input_machine(input) == EM_X86_64 || size_input_is_risc(input))
        plan_scan(&scan, symbols, layout);
    parallel_for(task_count, scan_functions, &scan);
    for (size_t i = 0; i < task_count; i++)
        count += scan.tasks[i].references.count;
    VEC_RESERVE(references, count);
    VEC_EACH (function, &scan.functions) {
        const reference_list *found = &task_of(&scan, function->code)->references;
        for (size_t i = 0; i < function->reference_count; i++)
            VEC_PUSH(references, found->items[function->first_reference + i]);
    }
    for (size_t i = 0; i < task_count; i++)
        VEC_FREE(&scan.tasks[i].references);
    free(scan.tasks);
    VEC_FREE(&scan.functions);
}
