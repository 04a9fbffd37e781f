/* The two versions of a program that one series measures in turn. */
#pragma once

#include "common/base/vec.h"

enum { SIDE_BASE, SIDE_HEAD, SIDES };

/* Whoever fills it in owns its strings. */
struct side {
    const char *directory;  /* where its commands start; NULL for this process's */
    string_list tags, meta; /* KEY=VALUE, for each of its runs */
};
