/* Merges an interpreter's frames with the native stack of the same moment, into the stack that the program's
 * author would draw: the language's functions, and below each the extensions that it calls. The interpreter's
 * own C functions, and the system's that those call, are left out, so their time is the function's own. */
#pragma once

#include "common/unwind/unwinder.h"
#include "common/wire/interpreted.h"
#include "launcher/sampler/mapped_files.h"
#include "launcher/sampler/named_functions.h"
#include "launcher/sampler/python_methods.h"

struct named_frame {
    uint32_t function, line;
    enum frame_anchor anchor;
    uint64_t address;
};

struct named_stack {
    const struct named_frame *frames; /* innermost first */
    size_t count;
    uint64_t interpreter_code; /* an address in the interpreter's own file */
    uint32_t flags;            /* of enum sample_flag */
    bool is_python;            /* whose C modules may be built in, and have no frames of their own */
};

/* One of the two. */
struct spliced_frame {
    const struct unwound_frame *native;
    uint32_t function, line;
};

/* A zeroed one is ready for use, given `functions`. */
struct splicer {
    struct named_functions *functions;
    VEC(struct built_in_methods {
        uint32_t file;
        struct python_methods methods;
    })
    built_in;
    VEC(struct spliced_frame) frames; /* the result, outermost first */
    VEC(size_t) callees;              /* for each named frame, how many native frames lie within it */
};

/* `named` has at least one frame. */
void splicer_merge(struct splicer *splicer, const struct named_stack *named, const struct unwound *native,
                   const struct code_space *space, const struct mapped_files *files);

void splicer_free(struct splicer *splicer);
