/* Marks the parts of a program that assay should measure by name. There is nothing to link, and without
 * assay the calls do nothing.
 *
 *     assay_region_begin("solve");
 *     solve();
 *     assay_region_end("solve");
 *
 * Regions nest and may be used from any thread; each ends in the thread that began it. */
#ifndef ASSAY_REGION_H
#define ASSAY_REGION_H

#if defined(__linux__) && defined(__GNUC__)

#include <errno.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*assay_region_mark_)(const char *name, int begins);

/* A weak reference finds assay from position-independent code, and dlsym from the rest. */
static void assay_region_linked_(const char *, int) __attribute__((weakref("assay_shim_region_mark")));
static void *assay_region_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));

static __inline__ void assay_region_ignore_(const char *name, int begins)
{
    (void)name;
    (void)begins;
}

static __inline__ assay_region_mark_ assay_region_find_(void)
{
    static assay_region_mark_ found;
    assay_region_mark_ mark = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!mark) {
        int saved_errno = errno;
        void *(*volatile look_up)(void *, const char *) = assay_region_dlsym_;
        mark = assay_region_linked_;
        if (!mark && look_up && getenv("ASSAY_CHANNEL"))
            mark = __extension__(assay_region_mark_) look_up(NULL, "assay_shim_region_mark");
        if (!mark)
            mark = assay_region_ignore_;
        __atomic_store_n(&found, mark, __ATOMIC_RELAXED);
        errno = saved_errno;
    }
    return mark;
}

static __inline__ void assay_region_begin(const char *name)
{
    assay_region_find_()(name, 1);
}

static __inline__ void assay_region_end(const char *name)
{
    assay_region_find_()(name, 0);
}

#ifdef __cplusplus
}
#endif

#else

#define assay_region_begin(name) ((void)(name))
#define assay_region_end(name) ((void)(name))

#endif
#endif
