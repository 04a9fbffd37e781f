/* Finds the symbols, the instructions or the source of a profile's functions. */
#include "analyzer/profile/builder.h"

const char *profile_symbol_name(const struct profile *profile, uint32_t function)
{
    return profile->builder->functions.items[function].symbol.name;
}

const struct listing *profile_native_listing(const struct profile *profile, uint32_t function)
{
    const struct function_code *code = &profile->builder->functions.items[function];
    return code->object && code->symbol.size_bytes ? object_listing(code->object, &code->symbol) : NULL;
}

const struct listing *profile_script_listing(const struct profile *profile, uint32_t index)
{
    const struct profile_builder *builder = profile->builder;
    const struct function *function = &profile->functions.items[index];
    if (!function->file || function->kind == CODE_NATIVE)
        return NULL;
    /* Each run sealed the lines that it needed. */
    const struct listing *longest = NULL;
    VEC_EACH (run, &builder->runs) {
        const struct listing *listing = store_script(builder->symbols, (*run)->run, function);
        if (listing && (!longest || listing->lines.count > longest->lines.count))
            longest = listing;
    }
    if (longest)
        return longest;
    line_numbers sampled = {0};
    VEC_EACH (frame, &profile->frames)
        if (frame->function == index && frame->line)
            VEC_PUSH(&sampled, frame->line);
    longest = store_read_script(builder->symbols, builder->runs.items[0]->run, function, &sampled);
    VEC_FREE(&sampled);
    return longest;
}
