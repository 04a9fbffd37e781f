/* The general engine: libunwind, stepping through a copy of a stack. It follows every register and
 * evaluates DWARF expressions, at many times the cost of a cached rule. */
#pragma once

#include "common/unwind/machine.h"
#include "common/unwind/space.h"
#include "common/unwind/stack_copy.h"

struct general_engine;

enum general_step { GENERAL_STEPPED, GENERAL_ROOT, GENERAL_FAILED };

NEVER_NULL struct general_engine *general_engine_new(void);
void general_engine_free(struct general_engine *engine);

/* Starts at a frame whose pc is ready to look up. The engine borrows all three until the next start. */
bool general_engine_start(struct general_engine *engine, const struct code_space *space,
                          struct stack_copy *stack, const struct registers *registers);

enum general_step general_engine_step(struct general_engine *engine);

/* A register of the frame that the engine has reached, or 0 if it is lost. */
uint64_t general_engine_register(struct general_engine *engine, unsigned number);
