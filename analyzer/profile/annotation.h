/* A function's instructions, interleaved with their source, and the samples of each. */
#pragma once

#include "analyzer/disasm/disasm.h"
#include "analyzer/profile/profile.h"

/* What is shown unless the user asks for more. Shares are of the whole profile. */
#define ANNOTATION_FUNCTION_SHARE 0.01
#define ANNOTATION_INSTRUCTION_SHARE 0.003
enum { ANNOTATION_CONTEXT_ROWS = 15 };

enum annotation_kind {
    ANNOTATION_SOURCE, /* the line that the next instructions come from */
    ANNOTATION_INSTRUCTION,
    ANNOTATION_LINE, /* of an interpreted or JIT function; all come before any instruction */
    ANNOTATION_SKIPPED
};

struct annotation_row {
    enum annotation_kind kind;
    const char *text; /* UTF-8. NULL for skipped rows, and for a source line that could not be read. */
    const char *file; /* of a source line or an instruction, or NULL */
    uint32_t line;
    uint64_t addr;      /* of an instruction */
    size_t skipped;     /* how many rows this one stands for */
    struct tally self;  /* a source line has the sum of the instructions that follow it */
    struct tally total; /* of an ANNOTATION_LINE: with what it calls */
};

struct annotation {
    const char *reason; /* NULL, or why there are no rows */
    VEC(struct annotation_row) rows;
    string_list notes;    /* part of the report: sources that are missing, or newer than the program */
    string_list warnings; /* about this machine: sources that have changed since they were sealed */
    struct string_pool texts;
    enum syntax syntax;
};

/* Every row of the function with this index. */
struct annotation annotation_build(const struct profile *profile, uint32_t function);
struct annotation annotation_build_in(const struct profile *profile, uint32_t function, enum syntax syntax);

/* Keeps `context_rows` around each instruction or line that has at least `min_share` (or around the hottest,
 * if none has), and puts one skipped row in each gap. */
void annotation_trim(struct annotation *annotation, const struct profile *profile, double min_share,
                     size_t context_rows);

void annotation_free(struct annotation *annotation);
