/* Prints results, warnings and the summary. */
#include "launcher/hyperfine/display.h"

#include "common/base/text.h"
#include "launcher/hyperfine/ranking.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define BOLD "1"
#define DIM "2"
#define STRONG "1;32"
#define GREEN "32"
#define BLUE "34"
#define PURPLE "35"
#define CYAN "36"

/* Ten standard deviations of a normal distribution, in median absolute deviations. */
#define OUTLIER_DEVIATIONS 14.826
#define SHORTEST_WITH_SHELL_SECONDS 0.005

struct display display_choose(const struct hyperfine_options *options)
{
    const char *style = options->style;
    if (!style || text_equal(style, "auto")) {
        bool shared = options->show_output || !isatty(STDOUT_FILENO);
        VEC_EACH (output, &options->outputs)
            shared |= text_equal(*output, "inherit");
        const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
        bool plain =
            !terminal || words_hold("dumb unknown", terminal, strlen(terminal)) || (no_colour && *no_colour);
        style = shared ? "basic" : plain ? "nocolor" : "full";
    }
    return (struct display){options, text_equal(style, "none"),
                            words_hold("full color", style, strlen(style)),
                            words_hold("full nocolor", style, strlen(style))};
}

/* Prints `before` as it is, and the rest in the colour. */
PRINTF_LIKE(4)
static void paint(const struct display *d, const char *before, const char *colour, const char *format, ...)
{
    fputs(before, stdout);
    if (d->coloured)
        printf("\033[%sm", colour);
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    if (d->coloured)
        fputs("\033[0m", stdout);
}

static void paint_time(const struct display *d, const char *before, const char *colour, int width,
                       const struct time_unit *unit, double seconds)
{
    int symbol_width = unit->per_second > 1 ? 2 : 1;
    paint(d, before, colour, "%*s %s", width ? width - 1 - symbol_width : 0,
          time_unit_format(unit, seconds).text, unit->symbol);
}

void display_title(const struct display *display, const struct timed_benchmark *benchmark, size_t number)
{
    if (display->silent)
        return;
    paint(display, "", BOLD, "Benchmark %zu", number);
    printf(": %s\n", benchmark->title);
    fflush(stdout);
}

static void print_times(const struct display *d, const struct timed_benchmark *b)
{
    const struct time_unit *unit = time_unit_for(d->options->time_unit, b->wall.mean);
    bool single = b->runs.count == 1;
    paint(d, "  Time (", STRONG, single ? "abs" : "mean");
    if (single) {
        paint_time(d, " ≡):        ", STRONG, 8, unit, b->wall.mean);
        printf("%11s", "");
    } else {
        paint(d, " ± ", GREEN, "σ");
        paint_time(d, "):     ", STRONG, 8, unit, b->wall.mean);
        paint_time(d, " ± ", GREEN, 8, unit, b->wall.stddev);
    }
    paint_time(d, "    [User: ", BLUE, 0, unit, b->user);
    paint_time(d, ", System: ", BLUE, 0, unit, b->system);
    puts("]");
    if (single)
        return;
    paint(d, "  Range (", CYAN, "min");
    paint(d, " … ", PURPLE, "max");
    paint_time(d, "):   ", CYAN, 8, unit, b->wall.min);
    paint_time(d, " … ", PURPLE, 8, unit, b->wall.max);
    paint(d, "    ", DIM, "%zu runs", b->runs.count);
    putchar('\n');
}

static const char *outlier_warning(const struct timed_benchmark *b)
{
    number_list deviations = {0};
    VEC_EACH (run, &b->runs)
        VEC_PUSH(&deviations, fabs(run->wall - b->wall.median));
    struct summary spread = summary_of(deviations.items, deviations.count);
    VEC_FREE(&deviations);
    double limit = OUTLIER_DEVIATIONS * spread.median;
    if (b->runs.count && b->runs.items[0].wall - b->wall.median > limit)
        return "The first benchmarking run was far slower than the rest. If it filled caches, --warmup fills "
               "them beforehand, and --prepare can empty them for every run.";
    return spread.max > limit ? "Statistical outliers were detected. Other programs may have been running; "
                                "'assay bench' spreads such noise over all the commands alike."
                              : NULL;
}

void display_result(const struct display *display, const struct timed_benchmark *benchmark, bool used_shell)
{
    if (!display->silent)
        print_times(display, benchmark);
    fflush(stdout);
    bool failed = false;
    VEC_EACH (run, &benchmark->runs)
        failed |= run->exit_code != 0;
    const char *warnings[] = {
        used_shell && benchmark->wall.min < SHORTEST_WITH_SHELL_SECONDS
            ? "Command took less than 5 ms, and the shell's start-up cannot be taken off so exactly. -N runs "
              "it with no shell."
            : NULL,
        failed ? "Ignoring non-zero exit code." : NULL,
        outlier_warning(benchmark),
    };
    for (size_t i = 0, printed = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i])
            fprintf(stderr, "%s  Warning: %s\n", printed++ ? "" : " \n", warnings[i]);
    if (!display->silent)
        puts(" ");
    fflush(stdout);
}

static void print_sentence(const struct display *d, const struct rank *rank, double reference_mean)
{
    double mean = rank->benchmark->wall.mean;
    bool same = mean == reference_mean;
    paint(d, same ? "    As fast (" : "", STRONG, "%*.2f", same ? 0 : 8, rank->ratio);
    if (!isnan(rank->spread))
        paint(d, " ± ", GREEN, "%.2f", rank->spread);
    paint(d,
          same                    ? ") as "
          : mean > reference_mean ? " times faster than "
                                  : " times slower than ",
          PURPLE, "%s", rank->benchmark->title);
    putchar('\n');
}

static void print_row(const struct display *d, const struct rank *rank)
{
    paint(d, "  ", STRONG, "%10.2f", rank->ratio);
    if (isnan(rank->spread))
        printf("%8s", "");
    else
        paint(d, " ± ", GREEN, "%5.2f", rank->spread);
    printf("  %s\n", rank->benchmark->title);
}

void display_summary(const struct display *display, const struct timed_benchmarks *benchmarks)
{
    if (display->silent || benchmarks->finished < 2)
        return;
    const struct timed_benchmark *fastest = ranking_fastest(benchmarks);
    if (fastest->wall.mean == 0) {
        fputs("Note: The benchmark comparison could not be computed: a command took no longer than the shell "
              "alone. -N runs it with no shell.\n",
              stderr);
        return;
    }
    const struct timed_benchmark *reference = display->options->reference ? benchmarks->all.items : fastest;
    bool by_time = !hyperfine_option_is(display->options->sort, "command");
    rank_list ranks = ranking_against(benchmarks, reference, by_time);
    paint(display, "", BOLD, by_time ? "Summary" : "Relative speed comparison");
    if (by_time)
        paint(display, "\n  ", CYAN, "%s", reference->title);
    puts(by_time ? " ran" : "");
    VEC_EACH (rank, &ranks) {
        if (!by_time)
            print_row(display, rank);
        else if (rank->benchmark != reference)
            print_sentence(display, rank, reference->wall.mean);
    }
    VEC_FREE(&ranks);
}
