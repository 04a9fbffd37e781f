/* Finds a symbol by any of its names, and follows the search for it back to a root. */
#include "analyzer/size/reach/why.h"

#include "analyzer/dwarf/debug_files.h"
#include "analyzer/size/attribute/symbol_labels.h"
#include "analyzer/size/reach/reach.h"
#include "common/base/text.h"

struct reference_graph {
    struct elf_file *found_debug;
    struct reach reach;
    size_symbol_list symbols; /* aliases too */
    struct string_pool names;
    uint32_t *labels[NAMING_COUNT]; /* of each symbol; made on first use */
};

static bool list_symbols(struct reference_graph *graph, const struct elf_file *named, struct error *err)
{
    const struct elf_section *table = elf_file_section_of_type(named, SHT_SYMTAB);
    if (!table)
        return fail(err, "%s has no symbols; give the file as it was before stripping, or --debug-file",
                    elf_file_info(named)->path);
    elf_symbol_list entries = {0};
    bool ok = elf_symbols_read(named, table, &entries, err);
    VEC_EACH (entry, &entries)
        if (*entry->name && entry->section != SHN_UNDEF && entry->section != ELF_NO_SECTION)
            VEC_PUSH(&graph->symbols, {entry->name, entry->type == STT_TLS ? 0 : entry->link_addr});
    VEC_FREE(&entries);
    return ok;
}

static bool check_supported(const struct elf_info *info, struct error *err)
{
    if (info->header.e_type == ET_REL)
        return fail(err, "%s is not linked; references are followed in programs and shared libraries",
                    info->path);
    return (info->header.e_machine == EM_X86_64 && info->is_64_bit) ||
           fail(err, "%s is not for x86-64, the one machine whose references are followed", info->path);
}

struct reference_graph *reference_graph_new(const struct elf_file *file, const struct elf_file *debug,
                                            struct error *err)
{
    struct reference_graph *graph = xcalloc(1, sizeof *graph);
    const struct elf_file *named = file;
    if (!elf_file_section_of_type(file, SHT_SYMTAB)) {
        struct debug_search search = {0};
        graph->found_debug = debug ? NULL : debug_file_open(file, &search);
        string_list_free(&search.problems);
        named = debug ? debug : graph->found_debug ? graph->found_debug : file;
    }
    if (check_supported(elf_file_info(file), err) && list_symbols(graph, named, err) &&
        reach_search(&graph->reach, file, named, err))
        return graph;
    reference_graph_free(graph);
    return NULL;
}

void reference_graph_free(struct reference_graph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < NAMING_COUNT; i++)
        free(graph->labels[i]);
    string_pool_free(&graph->names);
    VEC_FREE(&graph->symbols);
    reach_free(&graph->reach);
    elf_file_close(graph->found_debug);
    free(graph);
}

static bool is_nearer(const struct reach *reach, const struct size_symbol *a, const struct size_symbol *b)
{
    const struct reached *to_a = &reach->pieces[reach_piece_at(reach, a->start)];
    const struct reached *to_b = &reach->pieces[reach_piece_at(reach, b->start)];
    return to_a->root && (!to_b->root || to_a->rank < to_b->rank);
}

/* Of the symbols that are spelled `name`, the one nearest to a root; or NULL. */
static const struct size_symbol *find(struct reference_graph *graph, const char *name,
                                      enum symbol_naming naming)
{
    if (!graph->labels[naming])
        graph->labels[naming] = symbol_labels_new(&graph->symbols, naming, &graph->names);
    uint32_t wanted = string_pool_find(&graph->names, name, strlen(name));
    const struct size_symbol *best = NULL;
    for (size_t i = 0; i < graph->symbols.count; i++)
        if (graph->labels[naming][i] == wanted &&
            (!best || is_nearer(&graph->reach, &graph->symbols.items[i], best)))
            best = &graph->symbols.items[i];
    return best;
}

/* Whether `name` is `label` without its "()", or without that and some of its namespaces. */
static bool is_tail_of(const char *label, const char *name)
{
    size_t length = strlen(label) - (text_ends_with(label, "()") ? 2 : 0);
    size_t name_length = strlen(name);
    if (length < name_length || memcmp(label + length - name_length, name, name_length) != 0)
        return false;
    return length == name_length || strchr(":.", label[length - name_length - 1]);
}

/* The shortest name that fits is taken: "run" is more likely run() than a lambda's local of that name. */
static const struct size_symbol *find_unqualified(struct reference_graph *graph, const char *name)
{
    const char *best = NULL;
    for (size_t i = 0; i < graph->symbols.count; i++) {
        const char *label = string_pool_text(&graph->names, graph->labels[NAMING_STABLE_SHORT][i]);
        if (is_tail_of(label, name) && (!best || strlen(label) < strlen(best)))
            best = label;
    }
    return best ? find(graph, best, NAMING_STABLE_SHORT) : NULL;
}

static void add_link(struct reference_chain *chain, const char *symbol)
{
    struct buffer name = {0};
    symbol_name(&name, symbol, NAMING_STABLE);
    /* A function and its cold part have one name. */
    if (chain->names.count == 0 ||
        strcmp(chain->names.items[chain->names.count - 1], buffer_text(&name)) != 0)
        VEC_PUSH(&chain->names, buffer_take(&name));
    buffer_free(&name);
}

static void follow_back(const struct reach *reach, const struct size_symbol *target,
                        struct reference_chain *chain)
{
    add_link(chain, target->name);
    for (uint32_t piece = reach_piece_at(reach, target->start); reach->pieces[piece].from != piece;) {
        piece = reach->pieces[piece].from;
        const struct elf_symbol *symbol = elf_symbols_find(&reach->symbols, reach->starts.items[piece]);
        if (symbol)
            add_link(chain, symbol->name);
    }
    for (size_t first = 0, last = chain->names.count; first + 1 < last; first++) {
        char *name = chain->names.items[first];
        chain->names.items[first] = chain->names.items[--last];
        chain->names.items[last] = name;
    }
}

enum why_result reference_graph_why(struct reference_graph *graph, const char *name,
                                    struct reference_chain *chain)
{
    static const enum symbol_naming namings[] = {NAMING_RAW, NAMING_STABLE, NAMING_SHORT, NAMING_FULL,
                                                 NAMING_STABLE_SHORT};
    const struct size_symbol *target = NULL;
    for (size_t i = 0; i < COUNT_OF(namings) && !target; i++)
        target = find(graph, name, namings[i]);
    target = target ? target : find_unqualified(graph, name);
    if (!target)
        return WHY_NO_SYMBOL;
    chain->root =
        target->start ? graph->reach.pieces[reach_piece_at(&graph->reach, target->start)].root : NULL;
    if (chain->root)
        follow_back(&graph->reach, target, chain);
    return chain->root ? WHY_FOUND : WHY_NO_CHAIN;
}
