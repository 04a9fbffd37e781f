/* Perf maps and jitdumps. Seeds: sampler/seeds/jit.* */
#include "launcher/sampler/jit_formats.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    jit_method_list methods = {0};
    jit_read_map(bytes, size, &methods);
    jit_read_dump(bytes, size, &methods);
    VEC_EACH (method, &methods)
        if (method->name < bytes || method->name + method->name_size > bytes + size ||
            (method->code && method->code + method->size_bytes > bytes + size))
            abort();
    VEC_FREE(&methods);
    return 0;
}
