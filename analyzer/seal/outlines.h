/* Keeps the outlines of the sampled code in a recording, and finds them again. */
#pragma once

#include "analyzer/outline/outline.h"
#include "analyzer/profile/profile.h"
#include "common/wire/writer.h"

/* The code that one benchmark ran, by absolute paths. A zeroed one is empty. */
struct sampled_code {
    const struct run *run; /* the first that was added */
    struct string_pool sources, class_path;
    struct string_pool runtime_sources; /* those of `sources` that came with a language or the system */
    uint64_t
        built_ns; /* the latest that a compiled source can be of: when the last of its programs was made */
};

void sampled_code_add(struct sampled_code *code, const struct profile *profile);
void sampled_code_free(struct sampled_code *code);

/* A frame's file as `sources` has it. The caller frees it. */
NEVER_NULL char *sampled_code_path(const struct sampled_code *code, const char *file);

/* Reads the outline of a source or class path entry as it was for this code. False if none was sealed. */
bool sampled_code_outline(const struct sampled_code *code, const char *path, struct outline *outline);

/* The JVM does not tell where a class is from. With published jars on the class path, one that is in none of
 * the other entries becomes a dependency's. */
void outlines_mark_dependencies(struct profile *profile);

/* The outlines that a recording lacks. A zeroed one is empty. */
struct new_outlines {
    struct string_pool names; /* of the benchmarks, each with its side */
    VEC(struct sampled_code) benchmarks;
    VEC(struct new_outline {
        struct object file;
        struct buffer text;
    })
    records;
    struct string_pool paths; /* that were tried */
    size_t bytes;
};

/* Notes the code of one run's profile. */
void new_outlines_note(struct new_outlines *outlines, const struct run *run, const struct profile *profile);

/* Outlines each file that was noted, and its counterpart in another benchmark's checkout, which may have been
 * too quick there to be sampled. */
void new_outlines_make(struct new_outlines *outlines);

void new_outlines_write(const struct new_outlines *outlines, struct wire_writer *out);
void new_outlines_free(struct new_outlines *outlines);
