/* Finds the section of a program or library that accounts for a change in loaded size. */
#include "analyzer/compare/causes/search.h"
#include "analyzer/metrics/code_size.h"
#include "common/base/text.h"

#include <math.h>

struct section_changes {
    struct string_pool names; /* ".rodata of libx.so" */
    number_list delta_bytes;
};

static void add_side(struct section_changes *changes, struct symbols *symbols, const struct benchmark *side,
                     double sign)
{
    const struct run *run = benchmark_example(side);
    object_list objects = {0};
    code_loaded_objects(run, &objects);
    VEC_EACH (object, &objects) {
        /* The two sides' programs often have different names, and a library's may hold its version. */
        const char *file = path_base_name((*object)->path), *suffix = strstr(file, ".so");
        VEC_EACH (section, &symbols_summary(symbols, run, *object)->sections) {
            char *name = suffix ? xformat("%s of %.*s.so", section->name, (int)(suffix - file), file)
                                : xstrdup(section->name);
            uint32_t id = string_pool_add(&changes->names, name, strlen(name));
            free(name);
            if (id == changes->delta_bytes.count)
                VEC_PUSH(&changes->delta_bytes, 0);
            changes->delta_bytes.items[id] += sign * (double)section->size_bytes;
        }
    }
    VEC_FREE(&objects);
}

void search_sections(struct search *search)
{
    const struct change *loaded = pairing_change(search->pairing, METRIC_LOADED),
                        *code = pairing_change(search->pairing, METRIC_CODE);
    if (!change_is_certain(loaded))
        return;
    /* Functions explain a change in the program's code, and the tables that grow with it. */
    double least_bytes = fmax(fmax(LEADING_PART * fabs(loaded->delta), code ? 2 * fabs(code->delta) : 0),
                              fmax(0.01 * loaded->base.median, 16 * NOTABLE_BYTES));
    struct section_changes changes = {0};
    add_side(&changes, search->symbols, search->pairing->base, -1);
    add_side(&changes, search->symbols, search->pairing->head, 1);
    for (uint32_t id = 0; id < changes.delta_bytes.count; id++) {
        double bytes = changes.delta_bytes.items[id];
        if (fabs(bytes) < least_bytes || bytes * loaded->delta < 0)
            continue;
        const char *name = string_pool_text(&changes.names, id);
        struct buffer text = {0};
        buffer_printf(&text, "The section %s %s by %s", name, bytes > 0 ? "grew" : "shrank",
                      human_bytes(fabs(bytes)).text);
        search_add(search, TIER_SIZE, "section", name, &text, NAN)->delta_bytes = bytes;
    }
    string_pool_free(&changes.names);
    VEC_FREE(&changes.delta_bytes);
}
