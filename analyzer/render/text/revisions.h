/* Says which revisions a comparison is of. */
#pragma once

#include "analyzer/compare/pairing.h"
#include "analyzer/render/text/document.h"

/* Prints nothing unless assay built both sides. */
void revisions_print(struct document *document, const struct pairing *pairing);
