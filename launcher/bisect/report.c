/* Words a search's result. */
#include "launcher/bisect/report.h"

#include "common/base/controls.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/git/revision_meta.h"

#include <math.h>

enum { SCHEMA = 1 };

#define SHORT(id) SHORT_ID_DIGITS, (id)

/* Subjects and a harness's names are untrusted. */
PRINTF_LIKE(2) static void print_line(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *line = xvformat(format, args);
    va_end(args);
    controls_blank(line, false);
    fprintf(out, "%s\n", line);
    free(line);
}

static char *subject_of(const char *commit)
{
    struct error ignored;
    return commit_subject(commit, &ignored) ?: xstrdup("");
}

static void print_commit(FILE *out, const char *lead, const char *commit)
{
    char *subject = subject_of(commit);
    print_line(out, "%s%.*s %s", lead, SHORT(commit), subject);
    free(subject);
}

static struct human human_value(const struct trial_metric *metric, double value)
{
    struct human human = text_equal(metric->unit, "ns")      ? human_ns(value)
                         : text_equal(metric->unit, "bytes") ? human_bytes(value)
                                                             : human_count(value);
    if (!words_hold("ns bytes count", metric->unit, strlen(metric->unit)))
        snprintf(human.text, sizeof human.text, "%.4g%s%.16s", value, *metric->unit ? " " : "", metric->unit);
    return human;
}

/* The bounds of the ratio, which are NaN where they are not known. */
static void ratio_interval(const struct bisection *b, const struct commit_change *change, double bounds[2])
{
    bool rising = b->result.metric->higher_is_better == b->improvements;
    double ends[] = {rising ? change->shift.low : -change->shift.high,
                     rising ? change->shift.high : -change->shift.low};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        bounds[i] = fabs(ends[i]) < 2 ? (2 + ends[i]) / (2 - ends[i]) : NAN;
}

/* "CPU time 10.2 ms → 11.3 ms, +10.1% (+8.0% to +12.2%)". The caller frees it. */
static char *describe_change(const struct bisection *b, const struct commit_change *change)
{
    const struct trial_metric *metric = b->result.metric;
    struct buffer text = {0};
    double bounds[2];
    ratio_interval(b, change, bounds);
    buffer_printf(&text, "%s %s → %s", metric->label, human_value(metric, change->before).text,
                  human_value(metric, change->after).text);
    if (change->before != change->after &&
        text_equal(human_value(metric, change->before).text, human_value(metric, change->after).text))
        buffer_printf(&text, ", %c%s", change->after > change->before ? '+' : '-',
                      human_value(metric, fabs(change->after - change->before)).text);
    if (isfinite(change->ratio))
        buffer_printf(&text, ", %+.*f%%", fabs(change->ratio - 1) < 0.02 ? 2 : 1, (change->ratio - 1) * 100);
    if (bounds[0] < bounds[1])
        buffer_printf(&text, " (%+.1f%% to %+.1f%%)", (bounds[0] - 1) * 100, (bounds[1] - 1) * 100);
    return buffer_take(&text);
}

static char *reason_of_ends(const struct bisection *b)
{
    const struct search_result *r = &b->result;
    char *change = describe_change(b, &r->change), *reason;
    double margin = r->metric->margin;
    if (r->change.decision == DECISION_OPEN && r->stand_in)
        reason =
            xformat("the %s of the ends is no %s, and %zu rounds did not show that they differ otherwise: %s",
                    r->stand_in->label, b->improvements ? "better" : "worse", r->ends.rounds, change);
    else if (r->change.decision == DECISION_OPEN)
        reason = xformat(
            "%zu rounds did not show that the ends differ: %s. --time-budget allows more, and --duet and "
            "--simulate have less noise",
            r->ends.rounds, change);
    else if (r->change.shift.high < -margin)
        reason =
            xformat("the bad end is the %s one: %s. %s --improvement finds where that happened",
                    b->improvements ? "worse" : "better", change, b->improvements ? "Leaving out" : "Adding");
    else if (margin > 0)
        reason = xformat("the ends do not differ by more than the margin of %g%%: %s", margin * 100, change);
    else
        reason = xformat("the ends do not differ: %s", change);
    free(change);
    return reason;
}

/* Why no one commit is blamed, for the caller to free; or NULL. */
static char *reason_of(const struct bisection *b)
{
    const struct search_result *r = &b->result;
    const struct step *step = search_leading_step(r);
    if (r->change.decision != DECISION_OVER)
        return reason_of_ends(b);
    if (!step && r->spread)
        return xformat(
            "the ends differ, but no one commit was found to make a tenth of the change: it is spread "
            "thinly, as over %.*s..%.*s, or lost in noise",
            SHORT(r->lost_after), SHORT(r->lost_by));
    if (!step)
        return xformat(
            "the ends differ, and the search led to %.*s..%.*s, but new runs did not confirm that. --duet "
            "and --simulate have less noise",
            SHORT(r->lost_after), SHORT(r->lost_by));
    if (step->before_fork)
        return xformat("the change lies on the good end's own branch, %.*s..%.*s, which the bad end lacks",
                       SHORT(step->commit), SHORT(step->before));
    if (step->broken.count)
        return xformat(
            "the change is in one of the %zu commits of %s..%s, and all but the last of them cannot be "
            "built or run",
            step->broken.count + 1, step->before, step->commit);
    return NULL;
}

static void print_step(const struct bisection *b, const struct step *step, FILE *out)
{
    VEC_EACH (commit, &step->broken)
        print_commit(out, "  ", *commit);
    print_commit(out, "  ", step->commit);
    if (step->merge)
        print_commit(out, "  merged by ", step->merge);
    char *change = describe_change(b, &step->change);
    print_line(out, "  Against %s%.*s: %s", step->broken.count || step->before_fork ? "" : "its parent ",
               SHORT(step->before), change);
    print_line(out, "  That is %.0f%% of the change between the ends.", step->share * 100);
    free(change);
}

void bisection_print(const struct bisection *b, FILE *out)
{
    const struct search_result *r = &b->result;
    const struct step *leading = search_leading_step(r);
    char *reason = reason_of(b);
    if (reason)
        print_line(out, "No commit is blamed: %s.", reason);
    else
        print_line(out, "%s is the first %s commit", leading->commit, b->improvements ? "better" : "bad");
    free(reason);
    if (leading)
        print_step(b, leading, out);
    VEC_EACH (step, &r->steps) {
        if (step == leading)
            continue;
        fputc('\n', out);
        print_line(out, "Another step%s", step->broken.count ? ", in one of these" : "");
        print_step(b, step, out);
    }
    if (r->change.decision == DECISION_OVER) {
        char *change = describe_change(b, &r->change);
        fputc('\n', out);
        print_line(out, "From %.*s to %.*s: %s", SHORT(b->good), SHORT(b->bad), change);
        free(change);
    }
    if (r->broken.count)
        print_line(out, "Skipped %zu commit%s that cannot be built or run.", r->broken.count,
                   r->broken.count == 1 ? "" : "s");
}

static json_t *json_of_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *change_json(const struct bisection *b, const struct commit_change *change, size_t rounds)
{
    double bounds[2];
    ratio_interval(b, change, bounds);
    return json_pack("{sososos[oo]sI}", "before", json_of_number(change->before), "after",
                     json_of_number(change->after), "ratio", json_of_number(change->ratio), "interval",
                     json_of_number(bounds[0]), json_of_number(bounds[1]), "rounds", (json_int_t)rounds);
}

static json_t *candidates_json(const struct step *step)
{
    json_t *commits = json_array();
    if (!step || step->before_fork)
        return commits;
    VEC_EACH (commit, &step->broken)
        json_array_append_new(commits, json_string(*commit));
    json_array_append_new(commits, json_string(step->commit));
    return commits;
}

static json_t *step_json(const struct bisection *b, const struct step *step)
{
    char *subject = subject_of(step->commit);
    json_t *json = json_pack("{sssossss?soso}", "commit", step->commit, "subject", json_of_text(subject),
                             "against", step->before, "merge", step->merge, "candidates",
                             candidates_json(step), "share", json_of_number(step->share));
    json_object_update_new(json, change_json(b, &step->change, step->rounds));
    free(subject);
    return json;
}

json_t *bisection_json(const struct bisection *b)
{
    const struct search_result *r = &b->result;
    const struct step *leading = search_leading_step(r);
    json_t *steps = json_array(), *broken = json_array();
    VEC_EACH (step, &r->steps)
        json_array_append_new(steps, step_json(b, step));
    VEC_EACH (commit, &r->broken)
        json_array_append_new(broken, json_pack("{ssso}", "commit", *commit, "reason",
                                                json_of_text(bisection_reason(b, *commit))));
    char *reason = reason_of(b);
    json_t *json =
        json_pack("{siss?sososssssssososo}", "schema", SCHEMA, "first_bad", reason ? NULL : leading->commit,
                  "reason", json_of_text(reason), "candidates", candidates_json(leading), "good", b->good,
                  "bad", b->bad, "metric", r->metric->key, "ends", change_json(b, &r->change, r->ends.rounds),
                  "steps", steps, "skipped", broken);
    free(reason);
    return json;
}
