/* Functions, lines and instructions from an ELF file: symbols, PLT, .eh_frame, .gopclntab and DWARF. */
/* Seeds: profile/seeds/tiny-*.so */
#include "analyzer/disasm/disasm.h"
#include "analyzer/dwarf/debug_files.h"
#include "analyzer/symbols/functions.h"
#include "analyzer/symbols/go_table.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_FUNCTIONS = 32, MAX_CODE_BYTES = 64 };

static void walk(const struct elf_file *file, const struct symbol *function, struct dwarf_index *dwarf,
                 struct string_pool *strings)
{
    size_t size = 0;
    const uint8_t *bytes = elf_file_bytes_at(file, function->link_addr, &size);
    struct error err;
    struct disassembler *code = disassembler_new(elf_file_info(file)->header.e_machine, bytes,
                                                 !bytes                  ? 0
                                                 : size < MAX_CODE_BYTES ? size
                                                                         : MAX_CODE_BYTES,
                                                 function->link_addr, &err);
    struct go_table go = go_table_open(file);
    call_list calls = {0};
    struct listing_line row;
    for (struct instruction step; code && disassembler_next(code, &step);) {
        dwarf_index_calls(dwarf, step.addr, &calls);
        go_table_line(&go, step.addr, strings, &row);
    }
    VEC_FREE(&calls);
    disassembler_free(code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct elf_file *file = elf_file_open(fuzz_input_path(data, size), &err);
    if (!file)
        return 0;
    struct string_pool strings = {0};
    symbol_list functions = {0};
    struct debug_search search = {0};
    struct elf_file *debug = debug_file_open(file, &search);
    struct dwarf_index *dwarf = dwarf_index_new(file, file, &search, &strings);
    functions_read(file, debug, dwarf, &strings, &functions);
    for (size_t i = 0; i < functions.count && i < MAX_FUNCTIONS; i++) {
        if (symbol_list_find(&functions, functions.items[i].link_addr) != &functions.items[i])
            abort();
        walk(file, &functions.items[i], dwarf, &strings);
    }
    dwarf_index_producer(dwarf, 0);
    dwarf_index_close(dwarf);
    VEC_FREE(&functions);
    string_pool_free(&strings);
    string_list_free(&search.problems);
    elf_file_close(debug);
    elf_file_close(file);
    return 0;
}
