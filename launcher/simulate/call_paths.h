/* Turns a call graph into stacks. Each instruction's count stays exact. Which callers it ran under is exact
 * for a function that calls nothing, and otherwise shared out by what each caller spent in the function. */
#pragma once

#include "launcher/simulate/callgrind.h"

struct call_step {
    uint32_t function;
    uint64_t address;
};

/* `steps` are outermost first, and end with the instruction. */
typedef void call_path_visitor(void *context, const struct call_step *steps, size_t count,
                               uint64_t instructions);

/* Shows paths whose instructions add up to the dump's total. Sorts the dump's costs and calls. */
void call_paths_visit(struct callgrind_dump *dump, call_path_visitor *visit, void *context);
