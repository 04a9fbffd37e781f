/* A binary as it would ship. */
#pragma once

#include "analyzer/size/attribute/input.h"

/* Runs `TOOL -o COPY PATH` and opens the copy, as size_input_open does. It leaves no file behind. */
MUST_CHECK bool size_input_open_stripped(struct size_input *input, const char *path, const char *tool,
                                         struct error *err);
