/* Names the sampled functions of the kernel and the vDSO. */
#include "launcher/sampler/system_symbols.h"

#include "common/elf/symbols.h"
#include "common/unwind/module.h"

#include <stdio.h>
#include <string.h>

enum { MAX_KERNEL_FUNCTION_BYTES = 1 << 20, READ_BYTES = 64 << 10 };

static void write_symbol(struct wire_writer *writer, const char *space, uint64_t address, uint64_t size_bytes,
                         const char *name)
{
    struct packer *p = wire_begin(writer, "symbol");
    pack_string(p, "space", space);
    pack_u64(p, "address", address);
    pack_u64(p, "size_bytes", size_bytes);
    pack_string(p, "name", name);
    wire_end(writer);
}

/* The symbols after one sampled address and up to the next. Only the first and the last matter: one
 * ends the function of the address before, and the other starts that of the address after. */
struct gap {
    uint64_t first, last;
    char last_name[128];
};

static int address_order(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static size_t gap_of(const address_list *addresses, uint64_t symbol)
{
    size_t low = 0, high = addresses->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (addresses->items[middle] < symbol)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each line is "ADDRESS TYPE NAME", and then "\t[MODULE]" unless it is of the kernel proper. */
static void fill_gaps(FILE *kallsyms, const address_list *addresses, struct gap *gaps)
{
    char line[1024];
    while (fgets(line, sizeof line, kallsyms)) {
        char *rest;
        uint64_t symbol = strtoull(line, &rest, 16);
        if (!symbol || strnlen(rest, 4) < 4)
            continue;
        size_t index = gap_of(addresses, symbol), length = strcspn(rest + 3, "\t\n");
        struct gap *gap = &gaps[index];
        if (!gap->first || symbol < gap->first)
            gap->first = symbol;
        if (symbol > gap->last) {
            gap->last = symbol;
            length = length < sizeof gap->last_name ? length : sizeof gap->last_name - 1;
            *(char *)mempcpy(gap->last_name, rest + 3, length) = '\0';
        }
        /* The kernel proper is listed first and in order, and printing the rest takes it milliseconds. */
        if (index == addresses->count && gaps[0].last && !strchr(rest, '\t'))
            return;
    }
}

void system_symbols_write_kernel(struct wire_writer *writer, const char *kallsyms, address_list *addresses)
{
    FILE *file = addresses->count ? fopen(kallsyms, "re") : NULL;
    if (!file)
        return;
    char *storage = xrealloc(NULL, READ_BYTES, 1);
    setvbuf(file, storage, _IOFBF, READ_BYTES);
    VEC_SORT(addresses, address_order);
    struct gap *gaps = xcalloc(addresses->count + 1, sizeof *gaps);
    fill_gaps(file, addresses, gaps);
    for (size_t i = 0, next; i < addresses->count; i = next) {
        for (next = i + 1; next < addresses->count && !gaps[next].first;)
            next++;
        uint64_t end = gaps[next].first ? gaps[next].first : addresses->items[next - 1] + 1;
        if (gaps[i].last && end - gaps[i].last <= MAX_KERNEL_FUNCTION_BYTES)
            write_symbol(writer, "kernel", gaps[i].last, end - gaps[i].last, gaps[i].last_name);
    }
    free(gaps);
    fclose(file);
    free(storage);
}

void system_symbols_write_vdso(struct wire_writer *writer, struct unwind_module *vdso,
                               const address_list *addresses)
{
    if (!vdso || addresses->count == 0)
        return;
    size_t size = 0;
    const char *image = elf_rawfile(unwind_module_elf(vdso), &size);
    struct error ignored;
    struct elf_file *file = elf_file_open_memory(image, size, "[vdso]", &ignored);
    elf_symbol_list symbols = {0};
    if (file && elf_symbols_sorted(file, &symbols, &ignored))
        VEC_EACH (symbol, &symbols)
            write_symbol(writer, "vdso", symbol->link_addr, symbol->size_bytes, symbol->name);
    VEC_FREE(&symbols);
    elf_file_close(file);
}
