/* Finds what differed around two benchmarks: the machine, its load, the environment, runtimes and libraries.
 */
#pragma once

#include "analyzer/compare/benchmark.h"

struct condition_change {
    char *key;           /* "env.OCAMLRUNPARAM", "host.cpu", "runtime.version", "library.libz.so" */
    json_t *base, *head; /* strings or numbers; JSON's null where it was absent */
};
typedef VEC(struct condition_change) condition_changes;

/* Sorted by key. */
condition_changes conditions_compare(const struct benchmark *base, const struct benchmark *head);
void condition_changes_free(condition_changes *changes);

/* A value as people read it. The caller frees it. */
NEVER_NULL char *condition_text(const json_t *value);
