/* Reads the source lines that a listing refers to. */
#pragma once

#include "analyzer/symbols/facts.h"

/* The files that have been read. A zeroed one is empty. */
struct source_cache {
    struct int_map by_path; /* paths are pooled, so their addresses tell them apart */
    VEC(struct source_text *) files;
};

void source_cache_free(struct source_cache *cache);

/* Sets the text of each line, and lists the files. `built_ns` is the mtime of the program. */
void source_fill_listing(struct source_cache *cache, struct listing *listing, uint64_t built_ns,
                         struct string_pool *strings);

/* Whether the file is here, and is not what it was when the listing was made. */
bool source_has_changed(const struct source_file *source);
