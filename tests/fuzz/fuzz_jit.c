/* Perf maps and jitdumps. Seeds: sampler/seeds/jit.* */
#include "launcher/sampler/jit_formats.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    struct jit_code code = {0};
    jit_read_map(bytes, size, &code);
    jit_read_dump(bytes, size, &code);
    VEC_EACH (method, &code.methods)
        if (method->name < bytes || method->name + method->name_size > bytes + size ||
            (method->code && method->code + method->size_bytes > bytes + size))
            abort();
    VEC_EACH (method, &code.methods)
        if (method->call_count && (method->function >= code.functions.count ||
                                   method->first_call + method->call_count > code.calls.count))
            abort();
    VEC_EACH (call, &code.calls)
        if (call->function >= code.functions.count)
            abort();
    jit_code_free(&code);
    return 0;
}
