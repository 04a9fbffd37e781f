/* Prints counts in the columns of perf 6.1. People parse all three forms, so digits are never grouped. */
#include "launcher/compat/stat_report.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "launcher/compat/stat_metric.h"

#include <inttypes.h>
#include <math.h>

/* A row with everything worked out. */
struct line {
    char *event;
    int cpu;
    const char *missing; /* what stands for the value, or NULL */
    double value;
    int decimals;
    const char *unit;
    bool repeated;
    double noise_percent, running_ns, running_percent;
    struct stat_metric metric;
    char interval[32]; /* or empty */
};

/* perf's "+-" is the standard error of the mean. */
static double standard_error(const struct series *series)
{
    double count = (double)series->count;
    return count < 2 ? 0 : sqrt(series->squares / (count - 1) / count);
}

static double noise_percent(const struct series *series)
{
    return series->mean > 0 ? 100 * standard_error(series) / series->mean : 0;
}

/* A count of some kinds of core is named as perf names it: cpu_core/LLC-loads/u. */
static char *name_of(const struct stat_row *row)
{
    if (!*row->cores || text_starts_with(row->event, row->cores))
        return xformat("%s%s", row->event, row->user_only ? ":u" : "");
    if (text_starts_with(row->event, "cpu/"))
        return xformat("%s%s%s", row->cores, row->event + strlen("cpu"), row->user_only ? "u" : "");
    return xformat("%s/%s/%s", row->cores, row->event, row->user_only ? "u" : "");
}

static struct line line_of(const struct stat_report *report, const struct stat_row *row)
{
    static const char *const units[] = {[STAT_EVENTS] = "", [STAT_CPU_NS] = "msec", [STAT_NS] = "ns"};
    bool in_ms = row->unit == STAT_CPU_NS;
    struct line line = {
        .event = name_of(row),
        .cpu = row->cpu,
        .missing = row->unsupported   ? "<not supported>"
                   : row->value.count ? NULL
                                      : "<not counted>",
        .value = in_ms ? row->value.mean / NS_PER_MS : row->value.mean,
        .decimals = in_ms || row->scaled_unit ? 2 : 0,
        .unit = row->scaled_unit ? row->scaled_unit : units[row->unit],
        .repeated = report->elapsed_ns.count > 1,
        .noise_percent = noise_percent(&row->value),
        .running_ns = row->running_ns.mean,
        .running_percent =
            row->enabled_ns.mean > 0 ? 100 * (row->running_ns.mean / row->enabled_ns.mean) : 100,
        .metric = stat_metric_of(report, row),
    };
    if (report->interval_end_ns)
        snprintf(line.interval, sizeof line.interval, "%" PRIu64 ".%09" PRIu64,
                 report->interval_end_ns / NS_PER_SECOND, report->interval_end_ns % NS_PER_SECOND);
    return line;
}

static void print_text(const struct line *line, const struct stat_style *style, FILE *out)
{
    if (*line->interval)
        fprintf(out, "%16s ", line->interval);
    if (style->per_cpu)
        fprintf(out, "CPU%-7d ", line->cpu);
    if (line->missing)
        fprintf(out, "%18s %-4s %-25s", line->missing, line->unit, line->event);
    else
        fprintf(out, "%18.*f %-4s %-32s", line->decimals, line->value, line->unit, line->event);
    if (style->cgroup)
        fprintf(out, " %s", style->cgroup);
    const struct stat_metric *metric = &line->metric;
    if (metric->unit)
        fprintf(out, " # %*.*f%s %-23s", 5 + metric->decimals, metric->decimals, metric->value,
                metric->percent ? "%" : "", metric->unit);
    else
        fprintf(out, "%35s", "");
    if (line->noise_percent > 0)
        fprintf(out, "  ( +-%6.2f%% )", line->noise_percent);
    if (line->running_percent < 100)
        fprintf(out, "  (%.2f%%)", line->running_percent);
    fputc('\n', out);
}

static const char *bare_unit(const struct stat_metric *metric)
{
    return metric->unit ? metric->unit + strspn(metric->unit, " ") : "";
}

static void print_separated(const struct line *line, const struct stat_style *style, FILE *out)
{
    const char *gap = style->separator;
    if (*line->interval)
        fprintf(out, "%16s%s", line->interval, gap);
    if (style->per_cpu)
        fprintf(out, "CPU%d%s", line->cpu, gap);
    if (line->missing)
        fputs(line->missing, out);
    else
        fprintf(out, "%.*f", line->decimals, line->value);
    fprintf(out, "%s%s%s%s%s", gap, line->unit, gap, line->event, gap);
    if (style->cgroup)
        fprintf(out, "%s%s", style->cgroup, gap);
    if (line->repeated)
        fprintf(out, "%.2f%%%s", line->noise_percent, gap);
    fprintf(out, "%.0f%s%.2f%s", line->running_ns, gap, line->running_percent, gap);
    if (line->metric.unit)
        fprintf(out, "%.*f", line->metric.decimals, line->metric.value);
    fprintf(out, "%s%s\n", gap, bare_unit(&line->metric));
}

static void print_json_text(const char *key, const char *text, FILE *out)
{
    fprintf(out, "\"%s\" : \"", key);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    fputs("\", ", out);
}

static void print_json(const struct line *line, const struct stat_style *style, FILE *out)
{
    fputc('{', out);
    if (*line->interval)
        fprintf(out, "\"interval\" : %s, ", line->interval);
    if (style->per_cpu)
        fprintf(out, "\"cpu\" : \"%d\", ", line->cpu);
    if (line->missing)
        print_json_text("counter-value", line->missing, out);
    else
        fprintf(out, "\"counter-value\" : \"%f\", ", line->value);
    print_json_text("unit", line->unit, out);
    print_json_text("event", line->event, out);
    if (style->cgroup)
        print_json_text("cgroup", style->cgroup, out);
    if (line->repeated)
        fprintf(out, "\"variance\" : %.2f, ", line->noise_percent);
    fprintf(out, "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, ", line->running_ns,
            line->running_percent);
    fprintf(out, "\"metric-value\" : %f, \"metric-unit\" : \"%s\"}\n", line->metric.value,
            bare_unit(&line->metric));
}

static void print_heading(const struct stat_report *report, const struct stat_style *style, FILE *out)
{
    fprintf(out, "\n Performance counter stats for %s", style->subject);
    if (report->elapsed_ns.count > 1)
        fprintf(out, " (%" PRIu64 " runs)", report->elapsed_ns.count);
    fputs(":\n\n", out);
}

static void print_footing(const struct stat_report *report, FILE *out)
{
    double seconds = report->elapsed_ns.mean / NS_PER_SECOND;
    if (report->elapsed_ns.count > 1) {
        double error = standard_error(&report->elapsed_ns) / NS_PER_SECOND;
        int decimals = error > 0 ? (int)fmin(fmax(ceil(-log10(error)) + 2, 0), 9) : 9;
        fprintf(out, "\n %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", decimals, seconds, decimals,
                error, noise_percent(&report->elapsed_ns));
        return;
    }
    fprintf(out, "\n %17.9f seconds time elapsed\n\n", seconds);
    if (report->has_usage)
        fprintf(out, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
                (double)report->user_ns / NS_PER_SECOND, (double)report->sys_ns / NS_PER_SECOND);
}

void stat_print_interval_heading(const struct stat_style *style, FILE *out)
{
    if (!style->json && !style->separator)
        fprintf(out, "#           time %s            counts unit events\n",
                style->per_cpu ? "CPU        " : "");
}

void stat_print(const struct stat_report *report, const struct stat_style *style, FILE *out)
{
    bool framed = !style->json && !style->separator && !report->interval_end_ns;
    if (framed)
        print_heading(report, style, out);
    VEC_EACH (row, &report->rows) {
        struct line line = line_of(report, row);
        (style->json ? print_json : style->separator ? print_separated : print_text)(&line, style, out);
        free(line.event);
    }
    if (framed)
        print_footing(report, out);
    fflush(out);
}
