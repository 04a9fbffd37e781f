/* What `assay ls` lists: rows of runs, processes or compiled methods, and the columns that they have. */
#pragma once

#include "analyzer/recording/model.h"
#include "analyzer/render/json/values.h"

enum listing_unit {
    LISTING_TEXT,
    LISTING_NAME,
    LISTING_ID,
    LISTING_WORDS,
    LISTING_NUMBER,
    LISTING_NS,
    LISTING_BYTES
};

struct listing_column {
    const char *key, *heading;
    enum listing_unit unit;
};

struct listing {
    const char *name;                     /* of the rows, in the plural */
    const struct listing_column *columns; /* the last is zeroed; rows may have more keys */
    /* A row that is part of a run names it by "run_id" and "run". */
    void (*add_rows)(const struct run *run, json_t *rows);
};

extern const struct listing run_listing, process_listing, method_listing;
