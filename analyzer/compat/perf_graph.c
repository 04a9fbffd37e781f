/* Sorting the chains puts those with the same beginning side by side, so a branch of the tree is a range of
 * them, and no tree is built. */
#include "analyzer/compat/perf_graph.h"

#include "analyzer/render/escape.h"
#include "common/base/text.h"

#include <inttypes.h>

static bool parse_word(struct perf_graph_style *style, const char *word, bool *had_number)
{
    static const char *const forms[] = {"none", "graph", "flat", "folded", "fractal"};
    static const char *const figures[] = {"percent", "period", "count"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (text_equal(word, forms[i]))
            return style->form = i, true;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (text_equal(word, figures[i]))
            return style->figure = i, true;
    if (text_equal(word, "caller") || text_equal(word, "callee"))
        return style->order = text_equal(word, "caller") ? GRAPH_CALLER_FIRST : GRAPH_CALLEE_FIRST, true;
    if (text_equal(word, "function"))
        return true;
    if (*had_number)
        return text_to_u64(word, &style->branch_limit);
    return (*had_number = text_to_double(word, &style->least_percent));
}

bool perf_graph_style_parse(struct perf_graph_style *style, const char *text, struct error *err)
{
    string_list words = {0};
    string_list_split(&words, text, ',');
    bool ok = true, had_number = false;
    VEC_EACH (word, &words)
        ok = ok && (parse_word(style, *word, &had_number) ||
                    fail(err,
                         "-g takes graph, fractal, flat, folded or none; a least percentage, then a limit on "
                         "branches; caller or callee; and "
                         "percent, period or count; not '%s'",
                         *word));
    string_list_free(&words);
    return ok;
}

struct drawing {
    const struct perf_graph_style *style;
    const struct profile *profile;
    FILE *out;
    struct buffer margin; /* the bars of the branches that are still open */
};

/* The chains from `first` up to `end`, which agree in their first `shared` functions. */
struct branch {
    const struct perf_chain *first, *end;
    size_t shared;
    struct tally sum;
};
typedef VEC(struct branch) branch_list;

static size_t shared_length(const struct perf_chain *a, const struct perf_chain *b, size_t known)
{
    while (known < a->length && known < b->length && a->functions[known] == b->functions[known])
        known++;
    return known;
}

static int by_functions(const void *left, const void *right)
{
    const struct perf_chain *a = left, *b = right;
    size_t shared = shared_length(a, b, 0);
    return shared < a->length && shared < b->length ? ORDER(a->functions[shared], b->functions[shared])
                                                    : ORDER(a->length, b->length);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return ORDER(b->sum.weight, a->sum.weight) ?: ORDER(a->first, b->first);
}

static double percent_of(const struct drawing *d, struct tally part, const struct branch *parent)
{
    if (d->style->form != GRAPH_FRACTAL)
        return 100 * profile_share(d->profile, part);
    return parent->sum.weight ? 100.0 * (double)part.weight / (double)parent->sum.weight : 0;
}

/* Splits by the function that follows those shared, or with `whole` by the entire chain. Leaves out the
 * chains that end there, and the branches that are too light. */
static branch_list split(const struct drawing *d, const struct branch *parent, bool whole)
{
    branch_list branches = {0};
    size_t at = parent->shared;
    for (const struct perf_chain *chain = parent->first; chain < parent->end;) {
        if (chain->length == at) {
            chain++;
            continue;
        }
        struct branch branch = {chain};
        for (; chain < parent->end && (whole ? by_functions(chain, branch.first) == 0
                                             : chain->functions[at] == branch.first->functions[at]);
             chain++)
            tally_add(&branch.sum, chain->sum);
        branch.end = chain;
        branch.shared = shared_length(branch.first, chain - 1, at);
        if (percent_of(d, branch.sum, parent) >= d->style->least_percent)
            VEC_PUSH(&branches, branch);
    }
    VEC_SORT(&branches, heaviest_first);
    if (d->style->branch_limit && branches.count > d->style->branch_limit)
        branches.count = d->style->branch_limit;
    return branches;
}

static const char *name_at(const struct drawing *d, const struct branch *branch, size_t at)
{
    return d->profile->functions.items[branch->first->functions[at] & ~PERF_INLINED].name;
}

static void print_name(const struct drawing *d, const struct branch *branch, size_t at, char after)
{
    struct buffer name = {0};
    escape_terminal(&name, name_at(d, branch, at));
    fprintf(d->out, "%s%s%c", buffer_text(&name),
            branch->first->functions[at] & PERF_INLINED ? " (inlined)" : "", after);
    buffer_free(&name);
}

/* Each of the branch's functions from `at` on, below one another. */
static void print_names(const struct drawing *d, const struct branch *branch, size_t at)
{
    for (; at < branch->shared; at++) {
        fputs(buffer_text(&d->margin), d->out);
        print_name(d, branch, at, '\n');
    }
}

static void print_figure(const struct drawing *d, const char *before, struct tally sum,
                         const struct branch *parent, const char *after)
{
    if (d->style->figure == GRAPH_PERCENT)
        fprintf(d->out, "%s%.2f%%%s", before, percent_of(d, sum, parent), after);
    else
        fprintf(d->out, "%s%" PRIu64 "%s", before, d->style->figure == GRAPH_COUNT ? sum.samples : sum.weight,
                after);
}

static void draw_branches(struct drawing *d, const struct branch *parent)
{
    branch_list branches = split(d, parent, false);
    size_t margin_size = d->margin.size;
    /* A fractal's figures add up at each fork, so one more branch stands for all that is not drawn. */
    struct tally rest = d->style->form == GRAPH_FRACTAL && branches.count ? parent->sum : (struct tally){0};
    for (size_t i = 0; rest.samples && i < branches.count; i++)
        rest = (struct tally){rest.samples - branches.items[i].sum.samples,
                              rest.weight - branches.items[i].sum.weight};
    VEC_EACH (branch, &branches) {
        bool last = branch + 1 == branches.items + branches.count && !rest.samples;
        fprintf(d->out, "%s|          \n%s", buffer_text(&d->margin), buffer_text(&d->margin));
        print_figure(d, last ? " --" : "|--", branch->sum, parent, "--");
        print_name(d, branch, parent->shared, '\n');
        buffer_printf(&d->margin, "%-11s", last ? "" : "|");
        print_names(d, branch, parent->shared + 1);
        draw_branches(d, branch);
        buffer_truncate(&d->margin, margin_size);
    }
    if (rest.samples) {
        fputs(buffer_text(&d->margin), d->out);
        print_figure(d, " --", rest, parent, "--[...]\n");
    }
    VEC_FREE(&branches);
}

/* What all chains begin with is the trunk, which needs no figure. */
static void draw_tree(struct drawing *d, struct branch all, const char *heading)
{
    buffer_printf(&d->margin, "%12s", "");
    branch_list tops = split(d, &all, false);
    bool drawn = tops.count > 0;
    if (drawn && tops.items[0].end - tops.items[0].first == all.end - all.first) {
        all = tops.items[0];
        size_t first = heading && text_equal(heading, name_at(d, &all, 0));
        branch_list below = split(d, &all, false);
        drawn = first < all.shared || below.count;
        VEC_FREE(&below);
        if (first < all.shared) {
            fprintf(d->out, "%s|\n%s---", buffer_text(&d->margin), buffer_text(&d->margin));
            print_name(d, &all, first, '\n');
            buffer_puts(&d->margin, "   ");
            print_names(d, &all, first + 1);
        }
    }
    VEC_FREE(&tops);
    draw_branches(d, &all);
    fputs(drawn ? "\n" : "", d->out);
}

static void list_chains(struct drawing *d, const struct branch *all)
{
    buffer_printf(&d->margin, "%16s", "");
    branch_list chains = split(d, all, true);
    VEC_EACH (chain, &chains) {
        if (d->style->form == GRAPH_FLAT) {
            print_figure(d, "           ", chain->sum, all, "\n");
            print_names(d, chain, 0);
            fputc('\n', d->out);
            continue;
        }
        print_figure(d, "", chain->sum, all, " ");
        for (size_t at = 0; at < chain->shared; at++)
            print_name(d, chain, at, at + 1 < chain->shared ? ';' : '\n');
    }
    VEC_FREE(&chains);
}

void perf_graph_print(const struct perf_graph_style *style, const struct profile *profile,
                      perf_chain_list *chains, const char *heading, FILE *out)
{
    if (!chains->count)
        return;
    VEC_SORT(chains, by_functions);
    struct drawing drawing = {style, profile, out};
    struct branch all = {chains->items, chains->items + chains->count};
    VEC_EACH (chain, chains)
        tally_add(&all.sum, chain->sum);
    if (style->form == GRAPH_TREE || style->form == GRAPH_FRACTAL)
        draw_tree(&drawing, all, heading);
    else
        list_chains(&drawing, &all);
    buffer_free(&drawing.margin);
}
