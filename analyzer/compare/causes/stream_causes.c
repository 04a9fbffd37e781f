/* Puts the culprits of a stream into words. */
#include "analyzer/compare/causes/culprits.h"
#include "analyzer/compare/causes/search.h"
#include "common/base/text.h"
#include "common/wire/simulation.h"

#include <ctype.h>
#include <math.h>

enum { MOST_STREAM_CAUSES = 3 };

/* A callee is named from this part of its caller's change. */
#define NOTABLE_CALLEE 0.25

static const struct wording {
    const char *kind, *verb;
} wordings[STREAM_KINDS] = {
    [STREAM_CPU] = {"function", "takes"},
    [STREAM_WAIT] = {"waiting", "waits"},
    [STREAM_ALLOC] = {"allocation", "allocates"},
    [STREAM_PEAK] = {"allocation", "holds"},
};

struct sentence {
    const struct blame *blame;
    const struct stream *stream;
    const struct culprit *culprit;
    struct buffer text;
    char *through;
    const char *file;
    uint32_t line;
    const struct metric *iteration_of; /* or NULL */
};

static const struct suspect *suspect_at(const struct sentence *s, uint32_t index)
{
    return &s->blame->suspects.all.items[index];
}

static struct human amount_text(const struct sentence *s, double amount)
{
    return weight_units[s->stream->unit].human(fabs(amount));
}

/* "310 ms more a run" */
static void put_change(struct sentence *s, double delta)
{
    buffer_printf(&s->text, "%s %s", amount_text(s, delta).text, more_or_less(delta));
    if (s->stream->unit == WEIGHT_EVENTS)
        buffer_printf(&s->text, " %s", s->stream->event);
    if (s->iteration_of && s->stream->kind != STREAM_PEAK)
        buffer_printf(&s->text, " an iteration of %s", s->iteration_of->label);
    else
        buffer_puts(&s->text, s->stream->kind == STREAM_PEAK ? " at the peak" : " a run");
}

/* V8 tells no method's class, and Python no function's module, without which another's "compile" says little.
 * The caller frees it. */
static char *full_name(const struct suspect *suspect)
{
    const struct function *sampled = suspect->sampled;
    const char *language = sampled && sampled->language ? sampled->language : "";
    if (text_equal(language, "javascript") && suspect->source && suspect->has_own_name) {
        const char *name = suspect->source->of[source_function_side(suspect->source)]->name,
                   *holder = source_function_holder(name);
        /* What holds it may also be a function, which has no capital. */
        if (holder && isupper((unsigned char)*holder))
            return xstrdup(holder);
    }
    if (!text_equal(language, "python") || suspect->own || suspect->is_module || !sampled->file)
        return xstrdup(suspect->name);
    char *module = module_name_of(sampled), *name = xformat("%s.%s", module, suspect->name);
    free(module);
    return name;
}

static void put_name(struct sentence *s, const struct suspect *suspect)
{
    char *name = full_name(suspect);
    buffer_puts(&s->text, name);
    free(name);
    const struct function *sampled = suspect->sampled;
    if (!suspect->own && sampled && sampled->kind == CODE_NATIVE && !sampled->nameless &&
        strstr(sampled->object, ".so"))
        buffer_printf(&s->text, " (%s)", sampled->object);
}

static void put_subject(struct sentence *s, const struct suspect *suspect)
{
    put_name(s, suspect);
    if (suspect->own && suspect->file && !strstr(suspect->name, path_base_name(suspect->file))) {
        buffer_printf(&s->text, " (%s", path_base_name(suspect->file));
        buffer_printf(&s->text, suspect->line ? ":%u)" : ")", suspect->line);
    }
}

/* ", 290 ms of it in re.compile", for up to two callees; and the collector's part. */
static void put_callees(struct sentence *s)
{
    const struct culprit *culprit = s->culprit;
    const struct group *callee = NULL;
    size_t named = 0;
    for (double left = culprit->delta - culprit->collecting; named < 2; named++) {
        callee = culprits_largest_group(s->blame, culprit->suspect, GROUP_BY_CALLEE,
                                        culprit->delta < 0 ? -1 : 1, callee);
        double delta = callee ? blame_difference(s->blame, callee).delta : 0;
        delta = fabs(delta) < fabs(left) ? delta : left;
        if (!callee || !(delta / culprit->delta >= NOTABLE_CALLEE))
            break;
        left -= delta;
        bool is_all = delta / culprit->delta > 0.95;
        buffer_printf(&s->text, named ? " and %s in " : ", %s of it in ",
                      is_all ? "all" : amount_text(s, delta).text);
        put_name(s, suspect_at(s, callee->other));
        s->through = named ? s->through : full_name(suspect_at(s, callee->other));
    }
    if (culprit->collecting / culprit->delta >= NOTABLE_PART)
        buffer_printf(&s->text, named ? " and %s in %s" : ", %s of it in %s",
                      amount_text(s, culprit->collecting).text, "garbage collection");
}

static void put_edit(struct sentence *s, const struct suspect *suspect)
{
    const struct source_function *source = suspect->source;
    if (source && source->of[BASE] && source->of[HEAD] &&
        !text_equal(source->of[BASE]->name, source->of[HEAD]->name))
        buffer_printf(&s->text, "; it was called %s", source->of[BASE]->name);
    if (source && source->edit == EDIT_CHANGED)
        buffer_puts(&s->text, "; it was edited");
    else if (fabs(suspect->grown_bytes) >= NOTABLE_BYTES)
        buffer_printf(&s->text, "; it %s by %s", suspect->grown_bytes > 0 ? "grew" : "shrank",
                      human_bytes(fabs(suspect->grown_bytes)).text);
    else if (suspect->edit == EDIT_CHANGED)
        buffer_puts(&s->text, "; its machine code differs");
    else if (suspect->edit == EDIT_NONE)
        buffer_puts(&s->text, "; its code is the same, so look at its calls and its data");
}

static void describe_function(struct sentence *s)
{
    const struct culprit *culprit = s->culprit;
    const struct suspect *subject = suspect_at(s, culprit->subject);
    put_subject(s, subject);
    buffer_puts(&s->text, subject->is_library             ? " is a different build, and"
                          : subject->edit == EDIT_ADDED   ? " is new, and"
                          : subject->edit == EDIT_REMOVED ? " is gone, so the program"
                                                          : "");
    buffer_printf(&s->text, " %s ", wordings[s->stream->kind].verb);
    put_change(s, culprit->delta);
    if (culprit->subject != culprit->suspect) {
        buffer_puts(&s->text, ", called from ");
        put_name(s, suspect_at(s, culprit->suspect));
        return;
    }
    put_callees(s);
    if (subject->own)
        put_edit(s, subject);
}

/* Returns the module's name, for the caller to free: as the line that imports it has it, if that is known. */
static char *describe_import(struct sentence *s, uint32_t importer)
{
    bool by_samples = importer != PROFILE_NONE;
    char *module = by_samples ? module_name_of(suspect_at(s, s->culprit->suspect)->sampled) : xstrdup("");
    enum side side = s->culprit->delta > 0 ? HEAD : BASE;
    struct new_word line = edits_new_import(&s->blame->suspects.edits, side, module);
    const struct suspect *by = by_samples && importer != s->culprit->suspect ? suspect_at(s, importer) : NULL;
    if (line.function) {
        free(module);
        module = xmemdup(line.word, line.length);
    }
    s->file = line.function ? line.function->paths[side] : by ? by->file : NULL;
    s->line = line.function || !by || by->is_module ? 0 : by->line;
    buffer_printf(&s->text, "%s is %s imported", module, side == HEAD ? "now" : "no longer");
    if (s->file)
        buffer_printf(&s->text, " by %s", by && s->line ? by->name : path_base_name(s->file));
    buffer_printf(&s->text, ", which %s ", wordings[s->stream->kind].verb);
    put_change(s, s->culprit->delta);
    return module;
}

/* Returns the subject, for the caller to free. */
static char *describe_runtime(struct sentence *s, const char **kind)
{
    static const struct {
        const char *kind, *subject, *opening;
    } runtimes[] = {
        [CULPRIT_COLLECTOR] = {"gc", "gc threads", "The collector's threads take"},
        [CULPRIT_COMPILER] = {"jit", "jit threads", "The JIT compiler's threads take"},
        [CULPRIT_CLASS_LOADING] = {"import", "class loading", "Loading classes takes"},
        [CULPRIT_UNSAMPLED] = {"unsampled", "unsampled time",
                               "What could not be sampled, such as the kernel, takes"},
    };
    enum culprit_kind which = s->culprit->kind;
    *kind = runtimes[which].kind;
    struct new_word used = {0};
    if (which == CULPRIT_CLASS_LOADING && s->culprit->delta > 0)
        used = edits_new_import(&s->blame->suspects.edits, HEAD, NULL);
    char *class = used.function ? xmemdup(used.word, used.length) : NULL;
    if (class)
        buffer_printf(&s->text, "%s is now loaded, and loading classes takes ", class);
    else
        buffer_printf(&s->text, "%s ", runtimes[which].opening);
    put_change(s, s->culprit->delta);
    return class ? class : xstrdup(runtimes[which].subject);
}

static void add_cause(struct search *search, struct sentence *s, enum tier tier, double whole)
{
    const struct culprit *culprit = s->culprit;
    const struct suspect *place = culprit->subject == PROFILE_NONE ? NULL : suspect_at(s, culprit->subject);
    uint32_t importer = place ? s->blame->presence[culprit->suspect].importer : PROFILE_NONE;
    const char *kind = place && place->is_library ? "library" : wordings[s->stream->kind].kind;
    char *subject = NULL;
    bool is_import = importer != PROFILE_NONE || culprit->kind == CULPRIT_IMPORT;
    s->iteration_of = search->pairing->iteration.result;
    s->file = place ? place->file : NULL;
    s->line = place ? place->line : 0;
    if (is_import) {
        kind = "import";
        subject = describe_import(s, importer);
    } else if (!place) {
        subject = describe_runtime(s, &kind);
    } else if (culprit->kind == CULPRIT_LONE_EDIT) {
        put_subject(s, place);
        buffer_printf(&s->text, " is the only function in use that was edited; the change %s",
                      isnan(culprit->delta) ? "is spread over others" : "shows in other code, as follows");
    } else {
        describe_function(s);
    }
    subject = subject || !place ? subject : full_name(place);
    bool is_edit = is_import || (place && suspect_at(s, culprit->suspect)->edit > EDIT_NONE);
    double weight = culprit->kind == CULPRIT_LONE_EDIT ? 1 : fabs(culprit->delta) / fmax(fabs(whole), 1e-3);
    enum tier own_tier = is_edit && weight > 2 * NOTABLE_PART ? TIER_EDIT
                         : place && place->own                ? TIER_TIME
                                                              : TIER_SECONDARY;
    double delta = culprit->is_echo ? NAN : culprit->delta;
    struct cause *cause = search_add(search, own_tier > tier ? own_tier : tier, kind, subject, &s->text,
                                     s->stream->unit == WEIGHT_NS ? delta : NAN);
    search->findings.items[search->findings.count - 1].weight = weight;
    search->findings.items[search->findings.count - 1].is_guess = culprit->kind == CULPRIT_LONE_EDIT;
    cause->delta_bytes = s->stream->unit == WEIGHT_BYTES ? delta : place ? place->grown_bytes : NAN;
    cause->file = s->file ? xstrdup(s->file) : NULL;
    cause->line = s->line;
    cause->through = s->through;
    free(subject);
}

size_t search_stream(struct search *search, const struct blame *blame, enum tier tier)
{
    const struct change *cpu = blame->sides->is_cpu_time ? pairing_change(search->pairing, METRIC_CPU) : NULL;
    cpu = blame->sides->is_simulated ? pairing_change(search->pairing, METRIC_SIMULATED) : cpu;
    struct evidence evidence = {change_is_certain(cpu), !cpu || isnan(cpu->delta_low),
                                !search->setting_changed};
    double whole;
    culprit_list culprits = culprits_find(blame, evidence, &whole);
    size_t first = search->findings.count;
    VEC_EACH (culprit, &culprits)
        add_cause(search, &(struct sentence){blame, &blame->sides->profiles[HEAD]->stream, culprit}, tier,
                  whole);
    VEC_FREE(&culprits);
    search_keep_best(search, first, MOST_STREAM_CAUSES);
    return search->findings.count - first;
}
