/* The measurer of a real search. */
#include "launcher/bisect/bisection.h"

#include "common/base/output.h"
#include "common/base/text.h"
#include "common/git/git.h"
#include "common/git/revision_meta.h"
#include "launcher/bisect/lineage.h"
#include "launcher/revisions/range.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

/* However slow the command is, a decision may take this many. */
enum { FEWEST_USUAL_ROUNDS = 40 };

static bool list_line(void *context, const char *from, const char *to, commit_list *line, struct error *err)
{
    return lineage_list_line(&((struct bisection *)context)->texts, from, to, line, err);
}

static bool list_parents(void *context, const char *commit, commit_list *parents, struct error *err)
{
    return lineage_list_parents(&((struct bisection *)context)->texts, commit, parents, err);
}

static void tell(void *context, const char *commit, const char *text)
{
    (void)context;
    warn_user("%.*s: %s", SHORT_ID_DIGITS, commit, text);
}

static char *batch_path(const struct bisection *b, const struct trial *trial)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/batches/%zu-%zu", b->journal.path, trial->number, trial->batches);
    for (size_t i = 0; i < trial->count; i++)
        buffer_printf(&path, "-%.*s", SHORT_ID_DIGITS, trial->commits[i]);
    return buffer_take(&path);
}

static bool store_batch(const char *path, const json_t *batch, struct error *err)
{
    struct output_file out;
    if (!output_file_open(&out, path, OUTPUT_UNCHECKED, err))
        return false;
    json_dumpf(batch, out.stream, JSON_COMPACT);
    return output_file_commit(&out, err);
}

static json_t *next_batch(struct bisection *b, const struct trial *trial, size_t rounds, struct error *err)
{
    char *path = batch_path(b, trial);
    json_t *batch = b->replays ? json_load_file(path, 0, NULL) : NULL;
    if (batch && !trial->number && !trial->batches)
        warn_user("resuming an interrupted search; --restart forgets its runs");
    if (!batch) {
        b->replays = false;
        batch = commit_runner_measure(&b->runner, trial, MIN(rounds, b->most_rounds), err);
        if (batch && !store_batch(path, batch, err)) {
            json_decref(batch);
            batch = NULL;
        }
    }
    free(path);
    return batch;
}

static void note_broken(struct bisection *b, struct trial *trial, const char *commit,
                        const struct error *cause)
{
    trial->broken = commit;
    *int_map_slot(&b->reasons, (uintptr_t)commit) =
        string_pool_add(&b->texts, cause->message, strlen(cause->message));
    if (commit != b->good && commit != b->bad)
        warn_user("%.*s: skipped, since %.*s", SHORT_ID_DIGITS, commit, (int)strcspn(cause->message, ";\n"),
                  cause->message);
}

static bool take_batch(struct bisection *b, struct trial *trial, const json_t *batch, struct error *err)
{
    const char *broken = json_string_value(json_object_get(batch, "broken"));
    if (broken) {
        error_set(err, "%s", json_string_value(json_object_get(batch, "reason")) ?: "");
        note_broken(b, trial, string_pool_intern(&b->texts, broken), err);
        return true;
    }
    const json_t *metrics = json_object_get(batch, "metrics");
    if (!trial->metrics.count && trial->key) {
        VEC_PUSH(&trial->metrics, *b->result.metric);
        trial->metrics.items->role = ROLE_MAIN;
        memset(trial->metrics.items->values, 0, sizeof trial->metrics.items->values);
    } else if (!trial->metrics.count && !trial_choose_metrics(trial, metrics, &b->metric, &b->texts, err)) {
        return false;
    }
    trial->spent_ns += json_number_value(json_object_get(batch, "spent_ns"));
    trial->most_rounds = trial_add_rounds(trial, metrics) ? b->most_rounds : trial->rounds;
    double affordable = fmin(b->budget_ns / trial->spent_ns * (double)trial->rounds, (double)b->most_rounds);
    trial->usual_rounds = MAX((size_t)affordable, FEWEST_USUAL_ROUNDS);
    size_t lacking = trial_find_unmeasured(trial);
    if (lacking < trial->count) {
        error_set(err, "no run in %.*s gave %s", SHORT_ID_DIGITS, trial->commits[lacking],
                  trial->metrics.items->key);
        note_broken(b, trial, trial->commits[lacking], err);
    }
    return true;
}

static bool measure(void *context, struct trial *trial, size_t rounds, struct error *err)
{
    struct bisection *b = context;
    json_t *batch = next_batch(b, trial, rounds, err);
    bool taken = batch && !interrupt_signal() && take_batch(b, trial, batch, err);
    trial->batches++;
    json_decref(batch);
    return taken;
}

static const char *resolve(struct bisection *b, const char *revision, struct error *err)
{
    char *id = git_commit_id(NULL, revision, err);
    return id ? string_pool_take(&b->texts, id) : NULL;
}

/* Its lock makes a second search of the same kind wait for this one, and then use its runs. */
static bool open_journal(struct bisection *b, const char *settings, bool restart, struct error *err)
{
    const struct builder *builder = b->runner.builder;
    char *key = xformat("bisect %s %s\n%s%s", b->good, b->bad, builder->recipe, settings);
    bool opened =
        cache_entry_open(&b->journal, &builder->cache, key, err) && cache_entry_lock(&b->journal, err);
    char *batches = xformat("%s/batches", b->journal.path);
    if (opened && restart)
        folder_remove(batches);
    opened = opened && folder_make(batches, err);
    b->replays = true;
    free(batches);
    free(key);
    return opened;
}

bool bisection_search(struct bisection *b, const char *good, const char *bad, const char *settings,
                      bool restart, struct error *err)
{
    if (!(b->good = resolve(b, good, err)) || !(b->bad = resolve(b, bad, err)))
        return false;
    char *fork = commit_fork(b->good, b->bad, err);
    bool related = fork;
    free(fork);
    return related && open_journal(b, settings, restart, err) &&
           search_steps(&(struct search_request){b->good, b->bad, b->improvements},
                        &(struct measurer){b, list_line, list_parents, measure, tell}, &b->result, err);
}

const char *bisection_reason(const struct bisection *b, const char *commit)
{
    const uint64_t *place = int_map_find(&b->reasons, (uintptr_t)commit);
    return place ? string_pool_text(&b->texts, (uint32_t)*place) : "";
}

void bisection_close(struct bisection *b)
{
    commit_runner_close(&b->runner);
    if (interrupt_signal())
        cache_entry_close(&b->journal);
    else
        cache_entry_remove(&b->journal);
    search_result_free(&b->result);
    int_map_free(&b->reasons);
    string_pool_free(&b->texts);
}
