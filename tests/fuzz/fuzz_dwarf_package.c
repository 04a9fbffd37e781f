/* A .dwp file: its index, and the units of each part that the index lists. */
/* Seeds: profile/seeds/tiny-*.dwp */
#include "analyzer/dwarf/package.h"
#include "analyzer/dwarf/units.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_PARTS = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct elf_file *file = elf_file_open(fuzz_input_path(data, size), &err);
    if (!file)
        return 0;
    struct debug_package package = {0};
    bool ok = debug_package_read(&package, file, DEBUG_FOR_SIZES, &err);
    for (size_t i = 0, parts = 0; ok && i < package.rows_by_id.capacity && parts < MAX_PARTS; i++) {
        if (!package.rows_by_id.entries[i].used)
            continue;
        parts++;
        struct debug_units units = {0};
        if (!debug_package_find(&package, package.rows_by_id.entries[i].key, &units.sections))
            abort();
        (void)!debug_units_list(&units, true, &err);
        debug_units_free(&units);
    }
    debug_package_free(&package);
    elf_file_close(file);
    return 0;
}
