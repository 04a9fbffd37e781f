/* Why is this linked? The references between the symbols of a program or a shared library. */
#pragma once

#include "common/base/vec.h"
#include "common/elf/file.h"

struct reference_graph;

/* Returns NULL if the file is an object, has no symbols, or is for a machine whose code is not scanned.
 * The graph borrows `file`. A stripped one takes the symbols of `debug`, or if that is NULL of a debug file
 * that it searches for. */
struct reference_graph *reference_graph_new(const struct elf_file *file, const struct elf_file *debug,
                                            struct error *err);
void reference_graph_free(struct reference_graph *graph);

struct reference_chain {
    const char *root;  /* what keeps the first symbol: "entry point", "exported", "constructor"... */
    string_list names; /* by name_stable, from the root to the symbol; the chain owns them */
};

enum why_result { WHY_FOUND, WHY_NO_CHAIN, WHY_NO_SYMBOL };

/* Fills a zeroed chain with a shortest one to a symbol that has `name` as its raw, short, full or
 * stable name, or as the last part of it. The caller releases it with string_list_free(&chain->names). */
enum why_result reference_graph_why(struct reference_graph *graph, const char *name,
                                    struct reference_chain *chain);

/* A symbol that some root leads to. */
struct reference_link {
    const char *name; /* mangled; it lives as long as the graph */
    uint64_t link_addr;
    const char *root;
    size_t before; /* the index of the link before it in a shortest chain; its own, for the first */
};

typedef VEC(struct reference_link) reference_link_list;

/* All of them, by address. The caller frees the list. */
reference_link_list reference_graph_links(const struct reference_graph *graph);
