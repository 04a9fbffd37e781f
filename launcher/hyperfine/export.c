/* Writes the exports. Their readers expect hyperfine's layout to the byte. */
#include "launcher/hyperfine/export.h"

#include "common/base/output.h"
#include "common/base/text.h"
#include "launcher/hyperfine/ranking.h"

#include <jansson.h>
#include <math.h>

static json_t *json_of_text(const char *text)
{
    struct buffer valid = {0};
    text_append_utf8(&valid, text, strlen(text));
    json_t *json = json_string(buffer_text(&valid));
    buffer_free(&valid);
    return json;
}

static json_t *json_of_benchmark(const struct timed_benchmark *b)
{
    json_t *times = json_array(), *peaks = json_array(), *codes = json_array();
    VEC_EACH (run, &b->runs) {
        json_array_append_new(times, json_real(run->wall));
        json_array_append_new(peaks, json_integer((json_int_t)run->max_rss_bytes));
        json_array_append_new(codes, json_integer(run->exit_code));
    }
    json_t *parameters = b->parameters.count ? json_object() : NULL;
    VEC_EACH (parameter, &b->parameters)
        json_object_set_new(parameters, parameter->name, json_of_text(parameter->value));
    return json_pack("{so sf so? sf sf sf sf sf so so so so*}", "command", json_of_text(b->name), "mean",
                     b->wall.mean, "stddev", json_real(b->wall.stddev), "median", b->wall.median, "user",
                     b->user, "system", b->system, "min", b->wall.min, "max", b->wall.max, "times", times,
                     "memory_usage_byte", peaks, "exit_codes", codes, "parameters", parameters);
}

static void write_json(FILE *out, const struct timed_benchmarks *benchmarks)
{
    json_t *results = json_array(), *whole = json_pack("{so}", "results", results);
    for (size_t i = 0; i < benchmarks->finished; i++)
        json_array_append_new(results, json_of_benchmark(&benchmarks->all.items[i]));
    json_dumpf(whole, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(whole);
}

/* Writes the text with `escape` before each `special`. */
static void write_escaped(FILE *out, const char *text, char special, char escape)
{
    for (; *text; text++) {
        if (*text == special)
            fputc(escape, out);
        fputc(*text, out);
    }
}

static void write_field(FILE *out, const char *prefix, const char *text)
{
    const char *quote = strpbrk(text, "\",\r\n") ? "\"" : "";
    fprintf(out, "%s%s", quote, prefix);
    write_escaped(out, text, '"', '"');
    fputs(quote, out);
}

/* Never with an exponent. */
static void write_number(FILE *out, double seconds)
{
    char *text = xformat("%.12f", isnan(seconds) ? 0 : seconds);
    size_t length = strlen(text);
    while (text[length - 1] == '0')
        length--;
    fprintf(out, ",%.*s", (int)length - (text[length - 1] == '.'), text);
    free(text);
}

/* The last benchmark names the columns, since a reference has no parameters. */
static void write_csv(FILE *out, const struct timed_benchmarks *benchmarks)
{
    const struct timed_benchmark *last = &benchmarks->all.items[benchmarks->all.count - 1];
    fputs("command,mean,stddev,median,user,system,min,max", out);
    VEC_EACH (parameter, &last->parameters) {
        fputc(',', out);
        write_field(out, "parameter_", parameter->name);
    }
    fputc('\n', out);
    for (size_t i = 0; i < benchmarks->finished; i++) {
        const struct timed_benchmark *b = &benchmarks->all.items[i];
        const double figures[] = {b->wall.mean, b->wall.stddev, b->wall.median, b->user,
                                  b->system,    b->wall.min,    b->wall.max};
        write_field(out, "", b->name);
        for (size_t column = 0; column < COUNT_OF(figures); column++)
            write_number(out, figures[column]);
        for (size_t column = 0; column < last->parameters.count; column++) {
            fputc(',', out);
            write_field(out, "", b->parameters.count ? b->parameters.items[column].value : "");
        }
        fputc('\n', out);
    }
}

static const struct markup {
    const char *opening, *row_start, *after_name, *between, *row_end, *divider, *closing, *code;
} markups[EXPORT_FORMATS] = {
    [EXPORT_MARKDOWN] = {"", "| ", " | ", " | ", " |\n", "|:---|---:|---:|---:|---:|\n", "", "`"},
    [EXPORT_ASCIIDOC] = {"[cols=\"<,>,>,>,>\"]\n|===", "\n| ", " \n| ", " \n| ", " \n", "", "|===\n", "`"},
    [EXPORT_ORGMODE] = {"", "| ", "  |  ", " |  ", " |\n", "|--+--+--+--+--|\n", "", "="},
};

static void write_table(FILE *out, const struct markup *m, const struct hyperfine_options *options,
                        const struct timed_benchmarks *benchmarks)
{
    const struct time_unit *unit = time_unit_for(options->time_unit, benchmarks->all.items[0].wall.mean);
    fprintf(out, "%s%sCommand%sMean [%s]%sMin [%s]%sMax [%s]%sRelative%s%s", m->opening, m->row_start,
            m->after_name, unit->symbol, m->between, unit->symbol, m->between, unit->symbol, m->between,
            m->row_end, m->divider);
    rank_list ranks = ranking_against(benchmarks, ranking_fastest(benchmarks),
                                      hyperfine_option_is(options->sort, "mean-time"));
    VEC_EACH (rank, &ranks) {
        const struct summary *wall = &rank->benchmark->wall;
        fprintf(out, "%s%s", m->row_start, m->code);
        write_escaped(out, rank->benchmark->title, '|', '\\');
        fprintf(out, "%s%s%s", m->code, m->after_name, time_unit_format(unit, wall->mean).text);
        if (!isnan(wall->stddev))
            fprintf(out, " ± %s", time_unit_format(unit, wall->stddev).text);
        fprintf(out, "%s%s%s%s%s%.2f", m->between, time_unit_format(unit, wall->min).text, m->between,
                time_unit_format(unit, wall->max).text, m->between, rank->ratio);
        if (!isnan(rank->spread))
            fprintf(out, " ± %.2f", rank->spread);
        fputs(m->row_end, out);
    }
    fputs(m->closing, out);
    VEC_FREE(&ranks);
}

bool hyperfine_export(const struct hyperfine_options *options, const struct timed_benchmarks *benchmarks,
                      struct error *err)
{
    for (enum export_format format = 0; format < EXPORT_FORMATS; format++) {
        const char *path = options->exports[format];
        if (!path || (output_is_stdout(path) && benchmarks->finished < benchmarks->all.count))
            continue;
        struct output_file file;
        if (!output_check_input(path, options->input, err) ||
            !output_file_open(&file, path, (struct output_rules){0}, err))
            return fail(err, "Could not create export file '%s': %s", path, err->message);
        const char *margin = text_equal(path, "-") ? "\n" : "";
        fputs(margin, file.stream);
        if (benchmarks->finished && format == EXPORT_JSON)
            write_json(file.stream, benchmarks);
        else if (benchmarks->finished && format == EXPORT_CSV)
            write_csv(file.stream, benchmarks);
        else if (benchmarks->finished)
            write_table(file.stream, &markups[format], options, benchmarks);
        fputs(margin, file.stream);
        if (!output_file_commit(&file, err))
            return false;
    }
    return true;
}
