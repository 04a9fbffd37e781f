/* The size of the machine code that the OCaml compiler made for a program, as orun counts it. */
#pragma once

#include "analyzer/recording/model.h"

/* Fails if the file has changed since the run, or has lost the symbols. Bytecode has a size of 0. */
MUST_CHECK bool ocaml_code_size(const struct object *exe, uint64_t *size_bytes, struct error *err);
