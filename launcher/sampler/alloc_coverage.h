/* Says which of a run's memory is out of the allocation sampler's sight, so that a small total misleads
 * nobody. */
#pragma once

#include "common/base/map.h"
#include "common/wire/value.h"

/* A zeroed one is empty. */
struct alloc_coverage {
    struct string_pool executed, sampled; /* the paths of programs */
    string_list notes;
};

/* A file was mapped or executed. It may be told more than once. */
void alloc_coverage_loading(struct alloc_coverage *coverage, const char *path);

/* Takes any message of a shim's. */
void alloc_coverage_message(struct alloc_coverage *coverage, const char *type, const wire_value *body);

/* Completes `notes`. */
void alloc_coverage_finish(struct alloc_coverage *coverage);
void alloc_coverage_free(struct alloc_coverage *coverage);
