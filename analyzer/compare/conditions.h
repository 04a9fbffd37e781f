/* Finds what differed around two benchmarks: the machine, its load, the environment, runtimes and libraries.
 */
#pragma once

#include "analyzer/compare/benchmark.h"

#define CONDITION_LIBRARY "library."
#define CONDITION_ARGUMENTS "arguments"
/* Where only a variable's name was recorded. */
#define CONDITION_VALUE_NOT_RECORDED "(set)"

struct condition_change {
    char *key;                  /* "env.OCAMLRUNPARAM", "host.cpu", "runtime.version", "library.libz.so" */
    struct property base, head; /* PROPERTY_NULL where it was absent; the change owns their texts */
};
typedef VEC(struct condition_change) condition_changes;

/* Sorted by key. */
condition_changes conditions_compare(const struct benchmark *base, const struct benchmark *head);
void condition_changes_free(condition_changes *changes);

/* Whether the difference shows that the runs were made on different machines. */
bool condition_names_machine(const struct condition_change *change);

/* A value as people read it. The caller frees it. */
NEVER_NULL char *condition_text(const struct property *value);
