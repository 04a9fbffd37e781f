/* Names the sampled functions of the kernel and the vDSO. */
#include "launcher/sampler/system_symbols.h"

#include "common/base/text.h"
#include "common/elf/symbols.h"
#include "common/unwind/module.h"
#include "launcher/sampler/kernel_namer.h"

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

static int highest_first(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* A function with no known end is taken to reach the address asked for, so the highest comes first. */
void system_symbols_write_kernel(struct wire_writer *writer, const char *proc, const char *folder,
                                 address_list *addresses)
{
    if (addresses->count == 0)
        return;
    struct kernel_namer *namer = !folder && text_equal(proc, "/proc") ? kernel_namer_open() : NULL;
    struct kernel_symbols *symbols = namer ? NULL : kernel_symbols_open(proc, folder);
    struct kernel_function function = {.address = UINT64_MAX};
    VEC_SORT(addresses, highest_first);
    VEC_EACH (address, addresses)
        if (*address < function.address && (namer ? kernel_namer_find(namer, *address, &function)
                                                  : kernel_symbols_find(symbols, *address, &function)))
            write_symbol(writer, "kernel", function.address, function.size_bytes, function.name);
    kernel_namer_close(namer);
    kernel_symbols_close(symbols);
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
