/* Finds a symbol by any of its names, and follows the search for it back to a root. */
#include "analyzer/size/reach/why.h"

#include "analyzer/size/attribute/symbol_labels.h"
#include "analyzer/size/reach/reach.h"
#include "common/base/text.h"

struct reference_graph {
    struct size_input input;
    struct reach reach;
    size_symbol_list symbols; /* aliases too */
    struct string_pool names;
    uint32_t *labels[NAMING_COUNT]; /* of each symbol; made on first use */
};

static bool list_symbols(struct reference_graph *graph, struct error *err)
{
    struct size_input *input = &graph->input;
    const struct elf_file *named = size_input_named_file(input);
    const struct elf_section *table = elf_file_section_of_type(named, SHT_SYMTAB);
    if (!table)
        return fail(err, "%s has no symbols; give the file as it was before stripping, or --debug-file",
                    input->path);
    elf_symbol_list entries = {0};
    bool ok = elf_symbols_read(named, table, &entries, err);
    VEC_EACH (entry, &entries)
        if (*entry->name && entry->section != SHN_UNDEF && entry->section != ELF_NO_SECTION)
            VEC_PUSH(&graph->symbols, {entry->name, size_symbol_address(input, input->members.items, entry)});
    VEC_FREE(&entries);
    return ok;
}

static bool check_supported(const struct size_input *input, struct error *err)
{
    if (!input->is_linked)
        return fail(err, "%s is not linked; references are followed in programs and shared libraries",
                    input->path);
    return size_input_machine(input) == EM_X86_64 || size_input_is_risc(input) ||
           fail(err, "%s is not for x86-64, ARM, AArch64 or RISC-V, whose references are followed",
                input->path);
}

struct reference_graph *reference_graph_new(const struct elf_file *file, const struct elf_file *debug,
                                            struct error *err)
{
    struct reference_graph *graph = xcalloc(1, sizeof *graph);
    graph->input = (struct size_input){.is_exact = true, .debug = debug};
    if (size_input_borrow(&graph->input, file, err) && check_supported(&graph->input, err) &&
        list_symbols(graph, err) && reach_search(&graph->reach, &graph->input, err))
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
    size_input_close(&graph->input);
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
    /* The compiler may have kept only a clone of the mangled name. */
    struct buffer stable = {0};
    symbol_name(&stable, name, NAMING_STABLE);
    target = target ?: find(graph, buffer_text(&stable), NAMING_STABLE);
    buffer_free(&stable);
    target = target ? target : find_unqualified(graph, name);
    if (!target)
        return WHY_NO_SYMBOL;
    chain->root = graph->reach.pieces[reach_piece_at(&graph->reach, target->start)].root;
    if (chain->root)
        follow_back(&graph->reach, target, chain);
    return chain->root ? WHY_FOUND : WHY_NO_CHAIN;
}

reference_link_list reference_graph_links(const struct reference_graph *graph)
{
    const struct reach *reach = &graph->reach;
    reference_link_list links = {0};
    /* Both count from 1: each symbol's link, and the last link on the way to each piece. */
    size_t *numbers = xcalloc(reach->symbols.count, sizeof *numbers);
    size_t *latest = xcalloc(reach->starts.count, sizeof *latest);
    VEC_EACH (symbol, &reach->symbols) {
        if (reach->pieces[reach_piece_at(reach, symbol->link_addr)].root) {
            VEC_PUSH(&links, {symbol->name, symbol->link_addr});
            numbers[symbol - reach->symbols.items] = links.count;
        }
    }
    VEC_EACH (piece, &reach->found) {
        const struct reached *way = &reach->pieces[*piece];
        const struct elf_symbol *symbol = elf_symbols_find(&reach->symbols, reach->starts.items[*piece]);
        size_t before = latest[way->from];
        size_t own = symbol && symbol->link_addr == reach->starts.items[*piece]
                         ? numbers[symbol - reach->symbols.items]
                         : 0;
        if (own && links.items) {
            links.items[own - 1].root = way->root;
            links.items[own - 1].before = (before ?: own) - 1;
        }
        latest[*piece] = own ?: before;
    }
    free(numbers);
    free(latest);
    return links;
}
