/* Opens and commits the output of `merge` and `strip`. */
#include "analyzer/collection/output.h"

#include "common/base/text.h"

#include <sys/stat.h>
#include <unistd.h>

static bool may_write(const char *path, bool force, const string_list *inputs, struct error *err)
{
    struct stat output;
    if (output_is_stdout(path))
        return !isatty(STDOUT_FILENO) || fail(err, "a recording is not text; redirect the output");
    if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    VEC_EACH (input, inputs)
        if (!output_check_input(path, *input, err))
            return false;
    return force || !output.st_size || fail(err, "%s exists; --force replaces it", path);
}

bool derived_output_open(struct derived_output *out, const char *path, bool force, const string_list *inputs,
                         struct error *err)
{
    *out = (struct derived_output){0};
    if (!may_write(path, force, inputs, err) || !output_file_open(&out->file, path, OUTPUT_UNCHECKED, err))
        return false;
    wire_writer_init(&out->writer, fileno(out->file.stream));
    return true;
}

bool derived_output_commit(struct derived_output *out, struct error *err)
{
    if (!wire_flush(&out->writer))
        return fail(err, "cannot write %s: %s", out->file.path, strerror(out->writer.failure));
    return output_file_commit(&out->file, err);
}

void derived_output_close(struct derived_output *out)
{
    output_file_discard(&out->file);
    wire_writer_free(&out->writer);
}
