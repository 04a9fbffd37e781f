/* As little of each language's syntax as it takes to find its functions. */
#pragma once

#include "common/base/buffer.h"

enum block_end { ENDS_BY_BRACE, ENDS_BY_INDENT, ENDS_BY_WORD };

struct syntax {
    const char *extensions; /* each between spaces */
    /* Patterns for the line that begins a function or a class. The first group that matched is its name. */
    const char *function, *class;
    enum block_end end;
    bool nests; /* a function within a function counts as one of its own */
    const char *line_comment, *comment_open, *comment_close;
    const char *quotes, *multiline_quotes;
    bool regex_literals, triple_quotes;
    /* For a script, which is read when the program runs: a pattern whose first group to match is a module
     * that the line imports. Otherwise NULL. */
    const char *import;
};

/* By the file's extension; NULL if the language is unknown. */
const struct syntax *syntax_of(const char *path);

/* Stands for each byte of a literal, in masked text. */
#define MASKED '\1'

/* Returns a copy for the caller to free, with the same length and line ends, in which comments are spaces and
 * literals are MASKED. */
NEVER_NULL char *syntax_mask(const struct syntax *syntax, const char *text);
