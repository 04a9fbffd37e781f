/* A kit is the part of an installation that a target needs: the static programs and the shim. */
#pragma once

#include "common/base/vec.h"

struct kit {
    char *prefix;
    char hash[17]; /* of the files' names, kinds and contents */
    VEC(struct kit_file {
        char *name;        /* below the prefix */
        char *link_target; /* or NULL, for a regular file */
        bool executable;
    })
    files;
};

/* The caller frees the kit, whatever the result of either. */
MUST_CHECK bool kit_open(struct kit *kit, const char *prefix, struct error *err);
/* Finds the kit for a machine as `uname -m` names it. */
MUST_CHECK bool kit_find(struct kit *kit, const char *machine, struct error *err);
void kit_free(struct kit *kit);
