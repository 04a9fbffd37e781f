/* What a repository says of the commits that runs are tagged with. */
#pragma once

#include "common/base/error.h"
#include "common/base/map.h"

struct commit {
    const char *id;      /* in full if the repository has it; else as it was tagged */
    const char *subject; /* or NULL */
    size_t rank;         /* among all the ancestors of the commits, from 1; or 0 if the repository lacks it */
    uint64_t unix_ns;    /* when it was committed, if it has a rank */
};

/* A zeroed one is empty. */
struct commit_table {
    struct string_pool tags;      /* as runs have them: ids, short ids or the names of tags */
    VEC(struct commit *) of_tag;  /* after commits_resolve; two tags may share one */
    VEC(struct commit *) commits; /* each once */
    struct string_pool texts;
};

/* Returns the number of the tag. */
uint32_t commits_add_tag(struct commit_table *table, const char *tag);

/* Asks the repository in `folder`, which must be one; or for NULL that of the working directory, if it has
 * one. */
MUST_CHECK bool commits_resolve(struct commit_table *table, const char *folder, struct error *err);

void commit_table_free(struct commit_table *table);
