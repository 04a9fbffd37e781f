/* Reads the source lines that a listing refers to. */
#pragma once

#include "analyzer/symbols/code.h"

/* The files that have been read. A zeroed one is empty. */
struct source_cache {
    struct int_map by_path; /* paths are pooled, so their addresses tell them apart */
    VEC(struct source_text *) files;
};

void source_cache_free(struct source_cache *cache);

/* Sets the text of each line, and lists the files. `built_ns` is the mtime of the program. */
void source_fill_listing(struct source_cache *cache, struct listing *listing, uint64_t built_ns,
                         struct string_pool *strings);

typedef VEC(uint32_t) line_numbers;

/* The lines of an interpreted or JIT function, for the caller to free: all of a short one, and of a long one
 * those around the `sampled` ones. */
NEVER_NULL struct listing *source_list_script(struct source_cache *cache, const struct run *run,
                                              const struct function *function, const line_numbers *sampled,
                                              struct string_pool *strings);

/* Whether the file is here, and is not what it was when the listing was made. */
bool source_has_changed(const struct source_file *source);
