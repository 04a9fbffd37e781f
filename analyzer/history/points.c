/* Gathers runs into points, and puts those in the order of their commits. */
#include "analyzer/history/stages.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#define LONGEST_PAUSE_NS (3600 * NS_PER_SECOND * 4)

struct row {
    struct history_run source;
    size_t arrival;
    uint32_t tag; /* in the table of commits */
};
typedef VEC(struct row) row_list;

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static int time_order(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return ORDER(a->source.run->unix_ns, b->source.run->unix_ns) ?: ORDER(a->arrival, b->arrival);
}

/* A run that is in several files, as after `merge`, counts once. */
static row_list list_rows(struct history *history)
{
    row_list rows = {0};
    struct int_map seen = {0};
    VEC_EACH (digest, &history->digests) {
        VEC_EACH (run, &digest->runs) {
            uint64_t identity[] = {hash_text(run->id), hash_text(run->name), run->unix_ns,
                                   run->commit ? hash_text(run->commit) : 0};
            if (!*run->id || (*int_map_slot(&seen, hash_bytes(identity, sizeof identity)))++ == 0)
                VEC_PUSH(&rows, {{digest, run},
                                 rows.count,
                                 run->commit ? commits_add_tag(&history->commits, run->commit) : 0});
        }
    }
    int_map_free(&seen);
    VEC_SORT(&rows, time_order);
    return rows;
}

/* Hosted runners get a new name for each job. Names tell machines apart only if they come again. */
static bool host_names_last(const row_list *rows)
{
    struct int_map names = {0}, jobs = {0};
    VEC_EACH (row, rows) {
        const struct digest_run *run = row->source.run;
        uint64_t job[] = {hash_text(run->host), hash_text(run->commit ?: run->path)};
        int_map_slot(&names, job[0]);
        int_map_slot(&jobs, hash_bytes(job, sizeof job));
    }
    bool last = 4 * names.count <= jobs.count;
    int_map_free(&names);
    int_map_free(&jobs);
    return last;
}

struct placer {
    struct history *history;
    bool one_machine, by_host_name;
    struct string_pool names; /* numbered as the benchmarks are, until those are sorted */
    struct int_map latest; /* from a benchmark, place and machine to the number of its last point, from 1 */
    struct int_map places;
    struct int_map succeeding; /* the names of benchmarks that have ended with 0 */
    size_t last_rank;
    struct buffer text;
};

static const char *machine_of(struct placer *p, const struct digest_run *run)
{
    buffer_truncate(&p->text, 0);
    bool named = p->by_host_name && *run->host;
    buffer_puts(&p->text, named ? run->host : "");
    buffer_puts(&p->text, named && *run->hardware ? ": " : "");
    buffer_puts(&p->text, run->hardware);
    return string_pool_intern(&p->history->texts, p->one_machine ? "" : buffer_text(&p->text));
}

static bool follows_closely(const struct history_point *point, const struct digest_run *run)
{
    uint64_t last_ns =
        point->runs.count ? point->runs.items[point->runs.count - 1].run->unix_ns : point->unix_ns;
    return run->unix_ns - last_ns < LONGEST_PAUSE_NS || (point->runs.count && !run->commit && run->in_series);
}

/* A run may count whatever its exit code, but one that gives up early is no faster. */
static enum digest_use use_of(const struct placer *p, const struct digest_run *run)
{
    return run->exit_code > 0 && int_map_find(&p->succeeding, hash_text(run->name)) ? USE_FAILED : run->use;
}

static void add_to_point(struct history_point *point, struct history_run source, enum digest_use use)
{
    enum digest_use so_far = point->runs.count ? point->runs.items[0].run->use : use;
    point->failed += use == USE_FAILED;
    if (use < so_far)
        point->runs.count = 0;
    if (use != USE_FAILED && use <= so_far)
        VEC_PUSH(&point->runs, source);
}

static void place_row(struct placer *p, const struct row *row)
{
    struct history *history = p->history;
    const struct digest_run *run = row->source.run;
    uint32_t number = string_pool_add(&p->names, run->name, strlen(run->name));
    if (number == history->benchmarks.count)
        VEC_PUSH(&history->benchmarks, {run->name});
    struct history_benchmark *benchmark = &history->benchmarks.items[number];
    const struct commit *commit = run->commit ? history->commits.of_tag.items[row->tag] : NULL;
    const char *machine = machine_of(p, run), *path = run->path;
    if (commit && commit->rank)
        p->last_rank = commit->rank;

    uint64_t key[] = {number, hash_text(commit ? commit->id : run->batch), (uintptr_t)machine};
    uint64_t *latest = int_map_slot(&p->latest, hash_bytes(key, sizeof key));
    if (!*latest || !benchmark->points.items ||
        !follows_closely(&benchmark->points.items[*latest - 1], run)) {
        /* A file may hold many batches of a benchmark, and a commit be measured on many nights. */
        uint64_t visit[] = {hash_text(commit ? commit->id : path), number};
        visit[1] = (*int_map_slot(&p->latest, hash_bytes(visit, sizeof visit)))++;
        uint64_t place = hash_bytes(visit, sizeof visit);
        int_map_slot(&p->places, commit ? visit[0] : place);
        VEC_PUSH(&benchmark->points,
                 {commit, p->last_rank, run->unix_ns, row->arrival, place, path, machine, run->software});
        latest = int_map_slot(&p->latest, hash_bytes(key, sizeof key));
        *latest = benchmark->points.count;
    }
    add_to_point(&benchmark->points.items[*latest - 1], row->source, use_of(p, run));
}

int history_point_order(const struct history_point *a, const struct history_point *b)
{
    return ORDER(a->rank, b->rank) ?: ORDER(a->unix_ns, b->unix_ns) ?: ORDER(a->arrival, b->arrival);
}

static int point_order(const void *a, const void *b)
{
    return history_point_order(a, b);
}

static int name_order(const void *a, const void *b)
{
    return strcmp(((const struct history_benchmark *)a)->name, ((const struct history_benchmark *)b)->name);
}

static void warn_of_order(struct history *history, const row_list *rows, const char *repository)
{
    size_t unknown = 0, untagged = 0, undated = 0;
    const char *example = NULL;
    VEC_EACH (commit, &history->commits.commits) {
        history->by_commit |= (*commit)->rank > 0;
        unknown += !(*commit)->rank;
        example = (*commit)->rank ? example : example ?: (*commit)->id;
    }
    VEC_EACH (row, rows) {
        untagged += !row->source.run->commit;
        undated += row->source.run->unix_ns == UNMEASURED;
    }
    if (unknown && !history->by_commit)
        string_list_add(&history->warnings,
                        "runs are in the order of time, since %s%s has none of their commits%s",
                        repository ? "the repository in " : "the working directory", repository ?: "",
                        repository ? "" : "; --repo names the repository");
    else if (unknown)
        string_list_add(
            &history->warnings,
            "the repository lacks %zu of the commits, such as %.40s, so they are placed by when they "
            "were measured; if the clone is shallow, run 'git fetch --unshallow'",
            unknown, example);
    if (untagged && (history->by_commit || repository))
        string_list_add(&history->warnings,
                        "%zu run%s no tag 'commit', and so a place by time; record with --tag commit=ID",
                        untagged, untagged == 1 ? " has" : "s have");
    if (undated && !history->by_commit)
        string_list_add(&history->warnings, "%zu run%s no date, and so the order of the command line",
                        undated, undated == 1 ? " has" : "s have");
}

bool history_place_runs(struct history *history, const struct history_options *options, struct error *err)
{
    row_list rows = list_rows(history);
    bool ok = commits_resolve(&history->commits, options->repository, err);
    struct placer p = {history, options->one_machine, host_names_last(&rows)};
    if (ok) {
        VEC_EACH (row, &rows)
            if (row->source.run->use != USE_FAILED && row->source.run->exit_code == 0)
                int_map_slot(&p.succeeding, hash_text(row->source.run->name));
        VEC_EACH (row, &rows)
            place_row(&p, row);
        warn_of_order(history, &rows, options->repository);
    }
    VEC_EACH (benchmark, &history->benchmarks)
        VEC_SORT(&benchmark->points, point_order);
    VEC_SORT(&history->benchmarks, name_order);
    history->places = p.places.count;
    string_pool_free(&p.names);
    int_map_free(&p.latest);
    int_map_free(&p.places);
    int_map_free(&p.succeeding);
    buffer_free(&p.text);
    VEC_FREE(&rows);
    return ok;
}

const struct history_benchmark *history_find(const struct history *history, const char *name)
{
    return history->benchmarks.count
               ? bsearch(&(struct history_benchmark){name}, history->benchmarks.items,
                         history->benchmarks.count, sizeof(struct history_benchmark), name_order)
               : NULL;
}
