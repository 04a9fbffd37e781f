/* The lines of the diff that touch the functions of the causes. */
#pragma once

#include "analyzer/compare/why.h"
#include "analyzer/render/text/document.h"

void cause_diffs_print(struct document *document, const struct why *why, bool everything);
