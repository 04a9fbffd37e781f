/* Numbers named functions from 1, in order of arrival. */
#include "launcher/sampler/named_functions.h"

/* A program that compiles code as it runs could otherwise fill the recorder's memory. */
enum { MAX_FUNCTIONS = 1 << 20 };

uint32_t named_functions_find(const struct named_functions *functions, uint64_t key)
{
    const uint64_t *id = int_map_find(&functions->ids, key);
    return id ? (uint32_t)*id : 0;
}

uint32_t named_functions_add(struct named_functions *functions, uint64_t key,
                             const struct named_function *function)
{
    uint32_t id = named_functions_find(functions, key);
    if (id || functions->ids.count == MAX_FUNCTIONS)
        return id;
    id = functions->series * MAX_FUNCTIONS + (uint32_t)functions->ids.count + 1;
    *int_map_slot(&functions->ids, key) = id;
    struct packer *p = wire_begin(functions->writer, "function");
    pack_u64(p, "id", id);
    pack_string(p, "language", function->language);
    pack_string(p, "name", function->name);
    if (function->file && *function->file) {
        pack_string(p, "file", function->file);
        pack_u64(p, "line", function->line);
    }
    wire_end(functions->writer);
    return id;
}

void named_functions_free(struct named_functions *functions)
{
    int_map_free(&functions->ids);
}
