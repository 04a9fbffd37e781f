/* Walks the labellings of all levels side by side, and prints a row wherever one changes. */
#include "analyzer/render/text/size_map.h"

#include "analyzer/render/escape.h"

#include <inttypes.h>
#include <sys/param.h>

struct map {
    const struct labelling *labellings[SIZE_LEVEL_LIMIT + 1]; /* one for each level, then the layout's */
    size_t levels;
    const struct string_pool *labels;
    FILE *out;
};

static void print_row(const struct map *map, struct range range, int digits, const char *labels)
{
    fprintf(map->out, "%.*" PRIx64 "-%.*" PRIx64 "\t %10" PRIu64 "\t\t%s\n", digits, range.start, digits,
            range.end, range.end - range.start, labels);
}

/* The spans from `*span` on that have one label and leave no gap, as one. Leaves `*span` at the next. */
static struct range take_run(const struct range **span, const span_list *spans)
{
    struct range run = *(*span)++;
    for (; *span < spans->items + spans->count && (*span)->start == run.end && (*span)->owner == run.owner;
         ++*span)
        run.end = (*span)->end;
    return run;
}

static void print_domain(const struct map *map, enum size_domain domain)
{
    const span_list *layout = &map->labellings[map->levels]->spans[domain];
    uint64_t limit = layout->count ? layout->items[layout->count - 1].end : 0;
    int digits = limit > 1 ? (64 - __builtin_clzll(limit - 1) + 3) / 4 : 0;
    const struct range *next[SIZE_LEVEL_LIMIT + 1];
    struct range runs[SIZE_LEVEL_LIMIT + 1] = {0};
    for (size_t i = 0; i <= map->levels; i++)
        next[i] = map->labellings[i]->spans[domain].items;
    struct buffer text = {0};
    for (uint64_t done = 0; done < limit;) {
        struct range row = {done, UINT64_MAX};
        buffer_truncate(&text, 0);
        for (size_t i = 0; i <= map->levels; i++) {
            if (runs[i].end == done)
                runs[i] = take_run(&next[i], &map->labellings[i]->spans[domain]);
            row = (struct range){MAX(row.start, runs[i].start), MIN(row.end, runs[i].end)};
            if (i == map->levels)
                break;
            buffer_puts(&text, i ? "\t" : "");
            escape_terminal(&text, string_pool_text(map->labels, runs[i].owner));
        }
        if (row.start > done)
            print_row(map, (struct range){done, row.start}, digits, "[-- Nothing mapped --]");
        print_row(map, row, digits, buffer_text(&text));
        done = row.end;
    }
    buffer_free(&text);
    fputc('\n', map->out);
}

bool size_print_map(const char *path, struct size_scan *scan, const struct size_query *query,
                    const struct string_pool *labels, enum shown_sizes shown, FILE *out, struct error *err)
{
    struct map map = {.levels = query->level_count, labels, out};
    for (size_t i = 0; i < map.levels; i++)
        if (!(map.labellings[i] = size_scan_labelling(scan, &query->sources[i], err)))
            return false;
    map.labellings[map.levels] = size_scan_layout(scan);
    struct buffer name = {0};
    escape_terminal(&name, path);
    fprintf(out, "Maps for %s:\n\n", buffer_text(&name));
    buffer_free(&name);
    if (shown != SHOW_VM) {
        fputs("FILE MAP:\n", out);
        print_domain(&map, DOMAIN_FILE);
    }
    if (shown != SHOW_FILE) {
        fputs("VM MAP:\n", out);
        print_domain(&map, DOMAIN_VM);
    }
    return true;
}
