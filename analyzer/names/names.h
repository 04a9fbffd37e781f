/* Symbol names as people read them, and as they compare across builds: C++, Rust, OCaml and Swift.
 * Each function appends to `out`, passes a name it does not know through, and suits any thread. */
#pragma once

#include "common/base/buffer.h"

/* All that the symbol says: "std::vector<int>::push_back(int const&) (.cold)". */
void name_full(struct buffer *out, const char *symbol);

/* Without return type, parameters, template arguments or clone suffix: "std::vector<>::push_back()". */
void name_short(struct buffer *out, const char *symbol);

/* As perf has it, without return type or parameters: "std::vector<int>::push_back". */
void name_bare(struct buffer *out, const char *symbol);

/* The identity of a function across builds: its full name, less what changes for no reason, such as
 * ".llvm.N", ".constprop.N", ".cold", Rust's hashes and OCaml's stamps. Overloads and template
 * instances stay distinct; a function and its clones become one. */
void name_stable(struct buffer *out, const char *symbol);

/* The same for the short name, in which overloads and instances are one. */
void name_stable_short(struct buffer *out, const char *symbol);

/* "c++", "rust", "ocaml" or "go", by the symbol's form; or NULL. */
const char *name_language(const char *symbol);

/* A stable name as its author would write it: "Parser::next", "util.IsBlank". `language` may be NULL. */
void name_for_author(struct buffer *out, const char *stable, const char *language);

/* Leaves out each number that follows one of `markers`, which end with NULL. Compilers count closures, so
 * that a new one renames those after it. */
void name_without_numbers(struct buffer *out, const char *name, const char *const *markers);

/* What follows the bracket that closes the one at `open`, or else the end of the text. */
const char *name_past_brackets(const char *open);
