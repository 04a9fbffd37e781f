/* Adds up the functions whose names the OCaml compiler chose, among those that nm marks 't' or 'T'. */
#include "analyzer/compat/ocaml_code.h"

#include "common/base/text.h"
#include "common/elf/symbols.h"

static bool is_compiled_name(const char *name)
{
    static const char *const helpers[] = {"caml_curry", "caml_tuplify", "caml_apply"};
    if (text_starts_with_any(name, helpers, COUNT_OF(helpers)))
        return true;
    for (const char *at = name; (at = strstr(at, "caml")); at++)
        if (at[4] >= 'A' && at[4] <= 'Z')
            return true;
    return false;
}

static bool is_text(const struct elf_info *info, const struct elf_symbol *symbol)
{
    return symbol->section < info->section_count && symbol->binding != STB_WEAK &&
           (info->sections[symbol->section].header.sh_flags & SHF_EXECINSTR);
}

static bool add_up(const struct elf_file *file, uint64_t *size_bytes, struct error *err)
{
    /* OCaml 4 exports every function, so stripping loses none of them. */
    const struct elf_section *full = elf_file_section_of_type(file, SHT_SYMTAB);
    const struct elf_section *table = full ? full : elf_file_section_of_type(file, SHT_DYNSYM);
    elf_symbol_list symbols = {0};
    bool read = !table || elf_symbols_read(file, table, &symbols, err), interpreter = false;
    *size_bytes = 0;
    VEC_EACH (symbol, &symbols) {
        interpreter |= text_equal(symbol->name, "caml_interprete") ||
                       text_equal(symbol->name, "caml_bytecode_interpreter"); /* from OCaml 5.3 on */
        if (is_text(elf_file_info(file), symbol) && is_compiled_name(symbol->name))
            *size_bytes += symbol->size_bytes;
    }
    VEC_FREE(&symbols);
    if (read && !full && !interpreter && *size_bytes == 0)
        return fail(err, "%s is stripped", elf_file_info(file)->path);
    return read;
}

bool ocaml_code_size(const struct object *exe, uint64_t *size_bytes, struct error *err)
{
    struct elf_file *file = elf_file_open(exe->path, err);
    if (!file)
        return false;
    const char *build_id = elf_file_info(file)->build_id;
    bool same = !exe->build_id || (build_id && text_equal(build_id, exe->build_id));
    bool measured =
        same ? add_up(file, size_bytes, err) : fail(err, "%s has changed since it ran", exe->path);
    elf_file_close(file);
    return measured;
}
