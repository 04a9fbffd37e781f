/* Fills in parameters. Scripts look for hyperfine's complaints, so these begin as they do. */
#include "launcher/hyperfine/benchmarks.h"

#include "common/base/text.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_BENCHMARKS = 100000, MOST_DECIMALS = 15 };

static void split_values(const char *at, string_list *values)
{
    do {
        struct buffer value = {0};
        for (; *at && *at != ','; at++) {
            at += at[0] == '\\' && (at[1] == ',' || at[1] == '\\');
            buffer_putc(&value, *at);
        }
        VEC_PUSH(values, buffer_take(&value));
    } while (*at++);
}

/* Backwards, since in a scan the last parameter varies fastest, and in hyperfine the first. */
static bool add_lists(const string_list *lists, parameter_scan *scan, struct error *err)
{
    for (size_t i = lists->count; i >= 2; i -= 2) {
        VEC_EACH (known, scan)
            if (text_equal(known->name, lists->items[i - 2]))
                return fail(err, "Duplicate parameter names: %s", known->name);
        struct parameter parameter = {xstrdup(lists->items[i - 2])};
        split_values(lists->items[i - 1], &parameter.values);
        VEC_PUSH(scan, parameter);
        if (scan_combinations(scan) > MOST_BENCHMARKS)
            return fail(err, "The parameters have more than %d combinations", MOST_BENCHMARKS);
    }
    return true;
}

/* A value is written with as many decimals as were typed. */
struct decimal {
    double value;
    int places;
};

static bool read_decimal(const char *text, struct decimal *decimal, struct error *err)
{
    char *end;
    const char *point = strchr(text, '.');
    *decimal = (struct decimal){strtod(text, &end), point ? (int)strlen(point + 1) : 0};
    return (*text && !*end && !text[strspn(text, "+-.0123456789")] && decimal->places <= MOST_DECIMALS) ||
           fail(err, "Error while parsing parameter scan arguments ('%s' is not a number)", text);
}

static bool add_range(const struct hyperfine_options *options, parameter_scan *scan, struct error *err)
{
    struct decimal from, to, step;
    char **words = options->range.items;
    if (!read_decimal(words[1], &from, err) || !read_decimal(words[2], &to, err) ||
        !read_decimal(options->step ? options->step : "1", &step, err))
        return false;
    if (!options->step && (from.places || to.places))
        return fail(err, "A step size is required for a range of fractions; give it with -D");
    if (to.value < from.value)
        return fail(err, "Empty parameter range");
    if (step.value <= 0)
        return fail(err, "%s is not a valid parameter step", step.value == 0 ? "Zero" : options->step);
    double steps = floor((to.value - from.value) / step.value + 1e-9);
    if (!(steps < MOST_BENCHMARKS))
        return fail(err, "Parameter range is too large");
    struct parameter parameter = {xstrdup(words[0])};
    for (int i = 0; i <= (int)steps; i++) {
        double value = from.value + i * step.value;
        string_list_add(&parameter.values, "%.*f", i ? MAX(from.places, step.places) : from.places,
                        fabs(value) < step.value * 1e-9 && i ? 0 : value);
    }
    VEC_PUSH(scan, parameter);
    return true;
}

static bool check_counts(const struct hyperfine_options *o, size_t scanned, struct error *err)
{
    if (!o->range.count && !o->lists.count && o->names.count > scanned)
        return fail(err, "Too many --command-name options: Expected %zu at most", scanned);
    if ((o->range.count || o->lists.count) && o->names.count > 1 && o->names.count != scanned)
        return fail(err, "'--command-name' has been specified %zu times; give it once, or %zu times",
                    o->names.count, scanned);
    const struct {
        const char *name;
        size_t count;
    } repeated[] = {
        {"prepare", o->prepares.count}, {"conclude", o->concludes.count}, {"output", o->outputs.count}};
    size_t all = scanned + (o->reference != NULL);
    for (size_t i = 0; i < COUNT_OF(repeated); i++)
        if (repeated[i].count > 1 && repeated[i].count != all)
            return fail(err,
                        "The '--%s' option has to be provided once, or once for each of the %zu benchmarks",
                        repeated[i].name, all);
    VEC_EACH (output, &o->outputs)
        if (!strchr(*output, '/') && !words_hold("null pipe inherit", *output, strlen(*output)))
            return fail(err, "Unknown output policy '%s'. For a file of that name, write './%s'.", *output,
                        *output);
    return true;
}

static const char *one_of(const string_list *given, size_t index)
{
    return given->count ? given->items[index % given->count] : NULL;
}

static char *filled(const parameter_scan *scan, size_t combination, const char *text)
{
    return text ? scan_substitute(scan, combination, text) : NULL;
}

static void add(struct timed_benchmarks *benchmarks, const struct hyperfine_options *o, const char *command,
                const char *name, const parameter_scan *scan, size_t combination)
{
    size_t index = benchmarks->all.count;
    struct timed_benchmark added = {
        .command = filled(scan, combination, command),
        .name = filled(scan, combination, name ? name : command),
        .setup = filled(scan, combination, o->setup),
        .prepare = filled(scan, combination, one_of(&o->prepares, index)),
        .conclude = filled(scan, combination, one_of(&o->concludes, index)),
        .cleanup = filled(scan, combination, o->cleanup),
        .output = o->show_output ? "inherit" : one_of(&o->outputs, index) ?: "null",
    };
    struct buffer unused = {0};
    for (size_t i = scan->count; i-- > 0;) {
        struct parameter_value parameter = {scan->items[i].name, scan_value(scan, combination, i)};
        VEC_PUSH(&added.parameters, parameter);
        char *placeholder = xformat("{%s}", parameter.name);
        if (!strstr(command, placeholder))
            buffer_printf(&unused, "%s%s = %s", unused.size ? ", " : " (", parameter.name, parameter.value);
        free(placeholder);
    }
    VEC_SORT(&added.parameters, string_order);
    added.title = xformat("%s%s%s", added.name, buffer_text(&unused), unused.size ? ")" : "");
    buffer_free(&unused);
    VEC_PUSH(&benchmarks->all, added);
}

bool timed_benchmarks_expand(struct timed_benchmarks *benchmarks, const struct hyperfine_options *options,
                             struct error *err)
{
    *benchmarks = (struct timed_benchmarks){0};
    parameter_scan *scan = &benchmarks->scan;
    if (!add_lists(&options->lists, scan, err) || (options->range.count && !add_range(options, scan, err)))
        return false;
    size_t typed = options->commands.count, scanned = scan_combinations(scan) * typed;
    if (!check_counts(options, scanned, err))
        return false;
    if (options->reference)
        add(benchmarks, options, options->reference, options->reference_name, &(parameter_scan){0}, 0);
    for (size_t i = 0; i < scanned; i++)
        add(benchmarks, options, options->commands.items[i % typed],
            scan->count || i < options->names.count ? one_of(&options->names, i) : NULL, scan, i / typed);
    return true;
}

void timed_benchmarks_free(struct timed_benchmarks *benchmarks)
{
    VEC_EACH (benchmark, &benchmarks->all) {
        char *texts[] = {benchmark->command, benchmark->name,     benchmark->title,  benchmark->setup,
                         benchmark->prepare, benchmark->conclude, benchmark->cleanup};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
        VEC_FREE(&benchmark->parameters);
        VEC_FREE(&benchmark->runs);
    }
    VEC_FREE(&benchmarks->all);
    scan_free(&benchmarks->scan);
}
