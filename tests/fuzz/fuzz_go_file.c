/* A Go executable's build information and symbols; and the same bytes as a Go process's data.
 * Seeds: runtimes/go-seed-*.elf */
#include "launcher/runtimes/go_memory.h"
#include "launcher/runtimes/go_program.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct go_program *program = go_program_open(fuzz_input_path(data, size));
    if (program)
        go_program_free(program);
    struct go_file file = {.variables = {{0, size}, {0, size}, {0, size}}, .has_symbols = true};
    struct go_memory memory = {0};
    if (!go_memory_read(&memory, &file, getpid(), (uintptr_t)data)) {
        char record[1024];
        struct packer packer = {.data = record, .capacity = sizeof record};
        pack_begin(&packer, "gc");
        go_memory_pack_gc(&memory, &packer);
        go_memory_pack_settings(&memory, &packer);
    }
    return 0;
}
