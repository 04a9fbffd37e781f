/* A Go executable's build information, symbols and DWARF, then figures read by the layout found.
 * Seeds: runtimes/go-seed-*.elf */
#include "launcher/runtimes/go_program.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct go_program *program = go_program_open(fuzz_input_path(data, size));
    if (!program)
        return 0;
    if (program->file.has_variables && !go_program_need_layout(program)) {
        static char variable[GO_MAX_VARIABLE_BYTES];
        char record[1024];
        struct packer packer = {.data = record, .capacity = sizeof record};
        struct go_memory memory = {0};
        for (size_t i = 0; i < GO_VARIABLES; i++)
            program->file.variables[i].link_address = 0;
        pack_begin(&packer, "gc");
        if (go_memory_copy(&memory, &program->file, getpid(), (uintptr_t)variable)) {
            go_memory_pack_gc(&memory, &program->layout, &packer);
            go_memory_pack_settings(&memory, &program->layout, &packer);
        }
        go_memory_free(&memory);
    }
    go_program_free(program);
    return 0;
}
