/* Packs the common figures of a `gc` record. */
#include "common/wire/gc.h"

const char *gc_key(enum gc_field field)
{
    /* Arrays of characters, not pointers: the shim then has nothing to relocate. */
    static const char keys[GC_FIGURES][16] = {"collections", "pause_total_ns", "pause_max_ns",
                                              "allocated_bytes", "peak_heap_bytes"};
    return keys[field];
}

void pack_gc_figures(struct packer *p, const struct gc_figures *figures)
{
    const struct gc_figure *all[GC_FIGURES] = {&figures->collections, &figures->pause_total_ns,
                                               &figures->pause_max_ns, &figures->allocated_bytes,
                                               &figures->peak_heap_bytes};
    for (int field = 0; field < GC_FIGURES; field++) {
        if (all[field]->missing)
            pack_null(p, gc_key(field));
        else
            pack_u64(p, gc_key(field), all[field]->value);
    }
    pack_map(p, "unavailable");
    for (int field = 0; field < GC_FIGURES; field++)
        if (all[field]->missing)
            pack_string(p, gc_key(field), all[field]->missing);
    pack_close(p);
}
