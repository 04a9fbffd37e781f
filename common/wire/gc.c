/* Packs the common figures of a `gc` record. */
#include "common/wire/gc.h"

#include "common/base/error.h"

void pack_gc_figures(struct packer *p, const struct gc_figures *figures)
{
    const struct {
        const char *key;
        struct gc_figure figure;
    } all[] = {
        {"collections", figures->collections},         {"pause_total_ns", figures->pause_total_ns},
        {"pause_max_ns", figures->pause_max_ns},       {"allocated_bytes", figures->allocated_bytes},
        {"peak_heap_bytes", figures->peak_heap_bytes},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].figure.missing)
            pack_null(p, all[i].key);
        else
            pack_u64(p, all[i].key, all[i].figure.value);
    }
    pack_map(p, "unavailable");
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].figure.missing)
            pack_string(p, all[i].key, all[i].figure.missing);
    pack_close(p);
}
