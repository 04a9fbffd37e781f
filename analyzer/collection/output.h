/* A recording made from others. It appears whole or not at all, and never in place of an input. */
#pragma once

#include "common/base/output.h"
#include "common/wire/writer.h"

struct derived_output {
    struct output_file file;
    struct wire_writer writer;
};

/* Refuses a path that is one of `inputs`, and without `force` any existing file. "-" is standard output. */
MUST_CHECK bool derived_output_open(struct derived_output *out, const char *path, bool force,
                                    const string_list *inputs, struct error *err);
MUST_CHECK bool derived_output_commit(struct derived_output *out, struct error *err);

/* Discards the output unless it was committed. A zeroed one may be closed. */
void derived_output_close(struct derived_output *out);
