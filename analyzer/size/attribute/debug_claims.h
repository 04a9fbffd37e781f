/* The claims that DWARF gives. The input must be linked, and have DWARF itself or in its debug file. */
#pragma once

#include "analyzer/dwarf/units.h"
#include "analyzer/size/attribute/symbols.h"

/* Each unit's source file owns its code, its variables and its share of the debug sections. */
MUST_CHECK bool claim_compile_units(struct claims *claims, const struct size_input *input,
                                    const struct debug_units *units, const size_symbol_list *symbols,
                                    struct error *err);

/* Each instruction belongs to "FILE:LINE", which for inlined code is where it was written. */
MUST_CHECK bool claim_source_lines(struct claims *claims, const struct size_input *input,
                                   const struct debug_units *units, const size_symbol_list *symbols,
                                   struct error *err);
