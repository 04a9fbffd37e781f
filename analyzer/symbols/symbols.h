/* What is known about the code of a run's objects: from the sealed records, or else from the ELF file if it
 * is unchanged since the run. Everything is read on first use, and lives as long as the store. */
#pragma once

#include "analyzer/recording/model.h"
#include "analyzer/symbols/function.h"

/* One store serves any number of recordings, which must outlive it. */
struct symbols;

NEVER_NULL struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

/* More places to look for an object's file, beside its recorded path. All of it is borrowed. */
struct binary_search {
    const char *sysroot;  /* or NULL: a folder that stands for the root of the recorded machine */
    const char *binaries; /* or NULL: a folder of files under any names */
    VEC(int) held_fds;    /* files that may have been deleted or replaced since */
};

/* For sealing; it must come before any lookup. */
void symbols_search_also(struct symbols *symbols, const struct binary_search *search);

struct code_section {
    const char *name;
    uint64_t size_bytes; /* in memory: only sections that are loaded are listed */
    bool executable;
};

struct code_summary {
    const char *reason;  /* NULL, or why nothing is known */
    uint64_t text_bytes; /* of the executable sections, or UNMEASURED */
    VEC(struct code_section) sections;
};

/* Cheap: it reads no symbols. Sealing keeps this for the executable of every process. */
NEVER_NULL const struct code_summary *symbols_summary(struct symbols *symbols, const struct run *run,
                                                      const struct object *object);

struct code_functions {
    const char *reason;       /* NULL, or why nothing is known */
    VEC(struct function) all; /* by address, without overlaps; their files are not known */
};

/* Every function. Sealing keeps this for the objects that benchmark_objects lists. */
NEVER_NULL const struct code_functions *symbols_functions(struct symbols *symbols, const struct run *run,
                                                          const struct object *object);

/* With its options where DWARF has them, or NULL. It is sealed with the functions. */
const char *symbols_compiler(struct symbols *symbols, const struct run *run, const struct object *object);

typedef VEC(const struct object *) object_list;

/* Appends, once each, the executables of the selected processes, and those of their libraries that are
 * not in the system's library folders. */
void benchmark_objects(const struct run *run, object_list *objects);
