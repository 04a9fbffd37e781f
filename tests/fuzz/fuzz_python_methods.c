/* The search of an ELF file for Python's method tables. Seeds: interpreters/seeds/methods.so */
#include "common/unwind/module.h"
#include "launcher/sampler/python_methods.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

enum { LOOKUPS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = open(fuzz_input_path(data, size), O_RDONLY);
    struct unwind_module *module = unwind_module_open(fd);
    if (module) {
        struct python_methods methods = {0};
        python_methods_read(&methods, module, fd);
        uint64_t start, end;
        unwind_module_code_span(module, &start, &end);
        for (size_t i = 0; i < LOOKUPS; i++)
            python_methods_find(&methods, module, start + (end - start) / LOOKUPS * i);
        python_methods_free(&methods);
    }
    unwind_module_free(module);
    close(fd);
    return 0;
}
