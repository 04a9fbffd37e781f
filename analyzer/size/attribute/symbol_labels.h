/* Demangles a list of symbols on every processor. */
#pragma once

#include "analyzer/size/attribute/sources.h"
#include "analyzer/size/attribute/symbols.h"

/* Adds the names to `labels`, and returns the number there of each symbol's, for the caller to free. */
uint32_t *symbol_labels_new(const size_symbol_list *symbols, enum symbol_naming naming,
                            struct string_pool *labels);
