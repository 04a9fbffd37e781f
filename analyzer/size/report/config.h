/* What to measure and how to show it, from bloaty's configuration files and the command line. */
#pragma once

#include "analyzer/size/report/rows.h"

struct custom_source {
    char *name;
    const struct size_source *base;
    VEC(struct size_rewrite) rewrites;
};

/* It owns its strings. */
struct size_config {
    string_list files[SIDE_COUNT], debug_files, source_names;
    char *filter;
    const char *map;           /* the linker's map or script, which it borrows; or NULL */
    uint64_t row_limit;        /* 0 is none */
    enum symbol_naming naming; /* of the source "symbols" */
    enum size_order order;
    bool has_order;
    bool stable_names;
    VEC(struct custom_source) custom_sources;
};

#define SIZE_CONFIG_DEFAULTS ((struct size_config){.row_limit = 20, .naming = NAMING_SHORT})

/* Both add to what the configuration holds already. An error names the line. */
MUST_CHECK bool size_config_read(struct size_config *config, const char *path, struct error *err);
MUST_CHECK bool size_config_parse(struct size_config *config, const char *text, size_t size, const char *path,
                                  struct error *err);
void size_config_free(struct size_config *config);

/* Adds the named source as the query's next level. The query borrows from the configuration. */
MUST_CHECK bool size_query_add_source(struct size_query *query, const struct size_config *config,
                                      const char *name, struct error *err);
