/* Reads through the module's own handle, since a file that is mapped here could be cut short by a build. */
#include "launcher/sampler/module_symbols.h"

#include "common/base/text.h"

#include <gelf.h>

struct table {
    Elf *elf;
    const Elf64_Sym *start, *end;
    size_t names;
};

/* Of the type `wanted`, or else whichever the file has. */
static struct table table_of(const struct unwind_module *module, uint32_t wanted)
{
    struct table table = {unwind_module_elf(module)};
    Elf_Scn *chosen = NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(table.elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && (header->sh_type == wanted ||
                       (!chosen && (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM)))) {
            chosen = section;
            table.names = header->sh_link;
        }
    }
    const Elf_Data *data = chosen ? elf_getdata(chosen, NULL) : NULL;
    if (data && data->d_buf) {
        table.start = data->d_buf;
        table.end = table.start + data->d_size / sizeof *table.start;
    }
    return table;
}

static const Elf64_Sym *find_symbol(struct table table, const char *name)
{
    for (const Elf64_Sym *symbol = table.start; symbol != table.end; symbol++) {
        const char *own = symbol->st_shndx ? elf_strptr(table.elf, table.names, symbol->st_name) : NULL;
        if (own && text_equal(own, name))
            return symbol;
    }
    return NULL;
}

uint64_t module_symbol_address(const struct unwind_module *module, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(table_of(module, SHT_DYNSYM), name);
    return symbol ? symbol->st_value : 0;
}

uint64_t module_local_symbol(const struct unwind_module *module, const char *name, uint64_t *size_bytes)
{
    const Elf64_Sym *symbol = find_symbol(table_of(module, SHT_SYMTAB), name);
    *size_bytes = symbol ? symbol->st_size : 0;
    return symbol ? symbol->st_value : 0;
}

const char *module_function_name(const struct unwind_module *module, uint64_t link_addr)
{
    struct table table = table_of(module, SHT_SYMTAB);
    for (const Elf64_Sym *symbol = table.start; symbol != table.end; symbol++)
        if (link_addr - symbol->st_value < symbol->st_size && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            return elf_strptr(table.elf, table.names, symbol->st_name);
    return NULL;
}

bool module_is_go(const struct unwind_module *module)
{
    Elf *elf = unwind_module_elf(module);
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (name && text_equal(name, ".go.buildinfo"))
            return true;
    }
    return false;
}
