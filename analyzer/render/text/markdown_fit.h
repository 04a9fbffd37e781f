/* Markdown that GitHub will take. */
#pragma once

#include <stdio.h>

enum { GITHUB_COMMENT_BYTES = 65536, GITHUB_SUMMARY_BYTES = 1 << 20 };

/* Prints as many whole lines of a document as fit in `most_bytes`, with a note if that is not all. A very
 * long line is cut, so that it does not crowd out the rest. */
void markdown_print_fitted(const char *markdown, size_t most_bytes, FILE *out);
