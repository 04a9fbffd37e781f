/* Prints the answer of `assay size --why`. A chain without a root means that none was found. */
#pragma once

#include "analyzer/size/reach/why.h"

#include <stdio.h>

void size_chain_print_text(const char *symbol, const struct reference_chain *chain, FILE *out);
