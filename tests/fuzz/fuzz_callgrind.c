/* A dump of callgrind's, and the stacks made from it; and the same bytes as a program that is to be
 * simulated. Seeds: simulate/callgrind.out runtimes/go-seed-*.elf */
#include "launcher/simulate/call_paths.h"
#include "launcher/simulate/process_calls.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

static void add(void *context, const struct call_step *steps, size_t count, uint64_t instructions)
{
    (void)steps;
    if (!count)
        abort();
    *(uint64_t *)context += instructions;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct callgrind_dump dump = {0};
    struct error err;
    uint64_t total = 0;
    if (callgrind_read(&dump, (const char *)data, size, &err)) {
        call_paths_visit(&dump, add, &total);
        if (total != dump.total)
            abort();
    }
    callgrind_dump_free(&dump);

    struct elf_view view;
    int fd = open(fuzz_input_path(data, size), O_RDONLY);
    if (elf_view_map(&view, fd)) {
        address_list calls = unnamed_process_calls(&view);
        VEC_FREE(&calls);
        elf_view_unmap(&view);
    }
    close(fd);
    return 0;
}
