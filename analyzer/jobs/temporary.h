/* Recognises the random parts of temporary files' names, which differ from one run to the next. */
#pragma once

#include "common/base/buffer.h"

/* Appends a path or a line of shell, with a star in place of each random part. */
void temporary_append_masked(struct buffer *out, const char *text);

/* Whether the file's own name is random, and so says nothing. That of its folder may be. */
bool temporary_is_nameless(const char *path);
