/* Decides what is compared with what, and draws the conclusions that concern the whole. */
#include "analyzer/compare/comparison.h"

#include "analyzer/compare/cause_diffs.h"
#include "analyzer/compare/causes/explain.h"
#include "analyzer/compare/harness_rows.h"
#include "analyzer/compare/overload.h"
#include "analyzer/compare/pairing_measure.h"
#include "analyzer/compare/suite_gaps.h"
#include "common/base/text.h"
#include "common/stats/sequential.h"
#include "common/wire/meta.h"
#include "common/wire/simulation.h"

static void add_pairing(struct comparison *c, const struct benchmark *base, const struct benchmark *head)
{
    VEC_PUSH(&c->pairings, {.base = base, .head = head});
}

static bool same_parameters(const struct benchmark *a, const struct benchmark *b)
{
    VEC_EACH (entry, &a->runs.items[0]->meta)
        if (text_starts_with(entry->key, META_PARAMETER) &&
            !property_equal(entry, property_find(&b->runs.items[0]->meta, entry->key)))
            return false;
    return true;
}

static bool has_sides(const struct benchmark_set *set)
{
    VEC_EACH (benchmark, &set->benchmarks)
        if (benchmark->base_of || benchmark->is_head)
            return true;
    return false;
}

static bool match_sides(struct comparison *c, struct error *err)
{
    bool *paired = xcalloc(c->base.benchmarks.count, sizeof *paired);
    VEC_EACH (base, &c->base.benchmarks) {
        const struct benchmark *head = base->base_of ? benchmark_find(&c->base, base->base_of) : NULL;
        if (head) {
            add_pairing(c, base, head);
            paired[head - c->base.benchmarks.items] = true;
        } else if (base->base_of) {
            VEC_PUSH(&c->only_base, base);
        }
    }
    VEC_EACH (head, &c->base.benchmarks)
        if (!head->base_of && !paired[head - c->base.benchmarks.items])
            VEC_PUSH(&c->only_head, head);
    free(paired);
    return c->pairings.count || fail(err, "no benchmark ran in both the base and the head");
}

/* In a scan of several commands, each has the first command with the same parameters as its base. */
static bool match_within(struct comparison *c, struct error *err)
{
    const struct benchmark *first = c->base.benchmarks.items, *end = first + c->base.benchmarks.count;
    if (has_sides(&c->base))
        return match_sides(c, err);
    if (c->base.benchmarks.count < 2)
        return fail(err, "there is only one benchmark here, %s: name a second recording to compare it with",
                    first->name);
    for (const struct benchmark *head = first + 1; head < end; head++) {
        const struct benchmark *base = first;
        while (base < head && !same_parameters(head, base))
            base++;
        if (base < head)
            add_pairing(c, base, head);
    }
    bool one_command = !c->pairings.count;
    for (const struct benchmark *head = first + 1; one_command && head < end; head++)
        add_pairing(c, first, head);
    return true;
}

static bool match_by_name(struct comparison *c, struct error *err)
{
    const struct benchmark *base = c->base.benchmarks.items, *head = c->head.benchmarks.items;
    if (c->base.benchmarks.count == 1 && c->head.benchmarks.count == 1) {
        add_pairing(c, base, head);
        if (!text_equal(base->name, head->name))
            VEC_PUSH(&c->warnings, xformat("The recordings have no benchmark name in common, so their only "
                                           "ones are compared: %s and %s.",
                                           base->name, head->name));
        return true;
    }
    VEC_EACH (benchmark, &c->base.benchmarks) {
        const struct benchmark *partner = benchmark_find(&c->head, benchmark->name);
        if (partner)
            add_pairing(c, benchmark, partner);
        else
            VEC_PUSH(&c->only_base, benchmark);
    }
    VEC_EACH (benchmark, &c->head.benchmarks)
        if (!benchmark_find(&c->base, benchmark->name))
            VEC_PUSH(&c->only_head, benchmark);
    return c->pairings.count ||
           fail(err,
                "the recordings have no benchmark in common: the base has %s%s and the head has %s%s. "
                "Benchmarks are matched by name, which --name sets",
                base->name, c->only_base.count > 1 ? " among others," : "", head->name,
                c->only_head.count > 1 ? " among others" : "");
}

static void list_metrics(struct comparison *c, const struct benchmark *benchmark)
{
    VEC_EACH (run, &benchmark->timed)
        metric_list_extend(&c->metrics, c->base.symbols, *run);
}

/* A mean makes sense only of ratios that share no side. */
static bool is_suite(const struct comparison *c)
{
    for (size_t i = 1; i < c->pairings.count; i++)
        if (c->pairings.items[i].base == c->pairings.items[i - 1].base)
            return false;
    return c->pairings.count > 1;
}

/* Ratios of different selections may be averaged, as each benchmark of a suite can have its own. */
static void add_mean(struct comparison *c, size_t index)
{
    VEC(struct change) changes = {0};
    struct metric_change mean = {&c->metrics.items[index], .scope = SCOPE_WHOLE, .is_time = true};
    const struct pairing *odd = NULL;
    VEC_EACH (pairing, &c->pairings) {
        const struct metric_change *row = pairing->metrics.count ? &pairing->metrics.items[index] : NULL;
        /* A server's runs are its client's over again, so it would narrow the interval for nothing. */
        if (row && run_is_of_server(benchmark_example(pairing->head)))
            continue;
        if (row && row->state == VALUE_WITHHELD)
            odd = pairing;
        if (!row || row->missing || row->set_aside || !(row->change.base.min > 0 && row->change.head.min > 0))
            continue;
        if (changes.count && !text_equal(mean.scope.method, row->scope.method))
            odd = pairing;
        mean.scope.text = mean.scope.method = row->scope.method;
        mean.is_time &= row->is_time;
        VEC_PUSH(&changes, row->change);
    }
    mean.benchmarks = changes.count;
    if (changes.count > 1 && odd) {
        const char *missing = odd->metrics.items[index].missing;
        VEC_PUSH(&c->warnings,
                 xformat("There is no geometric mean of %s, because of %s: %s.", mean.metric->label,
                         odd->head->name, missing ? missing : "its scope differs from another's"));
    } else if (changes.count > 1) {
        mean.change = change_mean(changes.items, changes.count, c->confidence, c->margin);
        VEC_PUSH(&c->means, mean);
    }
    VEC_FREE(&changes);
}

static const struct condition_change *find_machine_change(const struct comparison *c)
{
    VEC_EACH (pairing, &c->pairings)
        VEC_EACH (condition, &pairing->conditions)
            if (condition_names_machine(condition))
                return condition;
    return NULL;
}

static void warn_about_whole(struct comparison *c)
{
    const struct condition_change *machine = find_machine_change(c);
    if (machine) {
        char *base = condition_text(&machine->base), *head = condition_text(&machine->head);
        VEC_PUSH(&c->warnings, xformat("The runs are from different machines (%s: %s and %s), so their times "
                                       "compare the machines too.",
                                       machine->key, base, head));
        free(base);
        free(head);
    }
    bool apart = false, simulated = false;
    VEC_EACH (pairing, &c->pairings) {
        bool is_counted = pairing_change(pairing, METRIC_SIMULATED);
        apart |= pairing->metrics.count && !pairing->rounds && !is_counted;
        simulated |= is_counted;
    }
    if (simulated)
        VEC_PUSH(&c->warnings, xstrdup("--simulate counts instructions, and cannot see time spent in sleeps "
                                       "and other waits, in the kernel, or on cache misses."));
    if (apart)
        VEC_PUSH(&c->warnings,
                 xstrdup("The runs were not interleaved, so drift in the machine's speed can pass "
                         "for a change. One 'assay bench' of both commands rules that out."));
}

static void measure_all(struct comparison *c, const struct comparison_options *options)
{
    size_t times = 0;
    VEC_EACH (pairing, &c->pairings) {
        times += benchmark_time_count(pairing->head);
        list_metrics(c, pairing->base);
        list_metrics(c, pairing->head);
    }
    /* A suite asks about one benchmark at a time, but in the end they are judged together. */
    size_t together = options->interim ? suite_size_of(c->pairings.items->head) : 0;
    c->confidence = confidence_for_each(times * (together ? together : 1));
    if (options->interim)
        c->confidence = sequential_confidence(c->pairings.items->head->runs.count, c->confidence);
    VEC_EACH (pairing, &c->pairings) {
        pairing_measure(pairing, &c->metrics, c->confidence, c->margin);
        overload_weigh(pairing);
        if (options->interim)
            continue;
        pairing->conditions = conditions_compare(pairing->base, pairing->head);
        why_explain(pairing, c->base.symbols, options->listings, &options->why);
    }
    if (is_suite(c))
        for (size_t index = 0; index < c->metrics.count; index++)
            add_mean(c, index);
    warn_about_whole(c);
}

struct comparison *comparison_new(struct benchmark_set *base, struct benchmark_set *head,
                                  const struct comparison_options *options, struct error *err)
{
    struct comparison *c = xcalloc(1, sizeof *c);
    c->base = *base;
    c->head = *head;
    *base = *head = (struct benchmark_set){0};
    c->margin = options->margin > 0 ? options->margin : DEFAULT_MARGIN;
    if (!(c->head.benchmarks.count ? match_by_name : match_within)(c, err)) {
        comparison_free(c);
        return NULL;
    }
    measure_all(c, options);
    cause_diffs_add(c->pairings.items, c->pairings.count);
    return c;
}

void comparison_free(struct comparison *c)
{
    if (!c)
        return;
    VEC_EACH (pairing, &c->pairings)
        pairing_free(pairing);
    VEC_FREE(&c->pairings);
    VEC_FREE(&c->only_base);
    VEC_FREE(&c->only_head);
    VEC_FREE(&c->means);
    string_list_free(&c->warnings);
    string_list_free(&c->gate.breaches);
    string_list_free(&c->gate.unchecked);
    string_list_free(&c->gate.unjudged);
    metric_list_free(&c->metrics);
    benchmark_set_free(&c->base);
    benchmark_set_free(&c->head);
    free(c);
}
