/* Each wait goes to the deepest of the user's functions on its stack. A parent's waits for its children count
 * even where they were put down as idle, since that can depend on how long they took. So do an edited
 * function's for a condition variable, which in a worker look like the wait for work.
 *
 * One delay often shows twice: a thread waits for a lock, and another for that thread. So a wait for
 * something that the run may itself hold up ranks below one for time, a file or a lock. */
#include "analyzer/compare/causes/wait_causes.h"

#include "analyzer/profile/waits.h"
#include "common/base/clock.h"

#include <math.h>

enum { MOST_CAUSES = 3 };
#define REAL_PART 0.2
#define ERRORS_IF_EDITED 2
#define ERRORS 3
#define TRACE 0.03

/* By the word that a reason starts with. What follows its colon comes after the phrase. */
static const struct wording {
    const char *word, *bare, *named;
    bool is_indirect;
} wordings[] = {
    {"lock", "for a lock", "for the lock on"},
    {"interpreter lock", "for the interpreter's lock", "", true},
    {"sleep", "in a sleep"},
    {"sync", "for a sync", "for a sync of"},
    {"read", "to read a file", "to read"},
    {"write", "to write a file", "to write"},
    {"open", "to open a file", "to open"},
    {"child", "for a child", "for the child", true},
    {"socket", "for a socket", "for the socket", true},
    {"pipe", "for a pipe", "", true},
    {"pipe from", "for a pipe", "for the pipe from", true},
    {"pipe to", "for a pipe", "for the pipe to", true},
    {"client of socket", "for a client", "for a client of", true},
    {"condition", "for a condition variable", "", true},
    {"channel", "for a channel", "", true},
    {"event", "in an event loop", "", true},
    {"goroutines", "with all its goroutines blocked", "", true},
    {"garbage collector", "for the garbage collector", "", true},
    {"page fault", "for pages to be read in"},
    {"unknown", "for something unknown"},
    {0},
};

/* One function's waits for one kind of thing. */
struct waiter {
    struct suspect suspect; /* a copy, whose texts are pooled and whose pointers are not to be followed */
    const char *editor;     /* the deepest edited function above it, or NULL */
    const char *word;
    double delta_ns, variance;
    struct int_map ns_by_run;
    /* Of its heaviest stack on each side. */
    struct example {
        uint64_t weight;
        const char *name, *file;
        uint32_t line;
    } examples[SIDES];
};

struct waiters {
    VEC(struct waiter) all;
    struct string_pool keys, texts;
};

struct walk {
    uint32_t frame, editor; /* or PROFILE_NONE */
};

static const char *pooled(struct waiters *waiters, const char *text)
{
    return text ? string_pool_intern(&waiters->texts, text) : NULL;
}

static bool holds(const struct source_function *source, const struct suspect *suspect)
{
    for (enum side side = BASE; source && !source->is_top_level && suspect->file && side < SIDES; side++)
        if (source->of[side] && text_equal(source->paths[side], suspect->file) &&
            suspect->line >= source->of[side]->first_line && suspect->line <= source->of[side]->last_line)
            return true;
    return false;
}

/* A function that has begun to wait is in none of the base's waits, so that they cannot tell whether it was
 * edited. But it, or the function around it, may well be in the CPU profiles. */
static const struct suspect *better_known(const struct blame *cpu, const struct suspect *suspect)
{
    if (!cpu || suspect->edit || suspect->source)
        return suspect;
    const struct suspect *best = suspect;
    VEC_EACH (other, &cpu->suspects.all) {
        if (holds(other->source, suspect))
            return other;
        if (other->edit && text_equal(other->name, suspect->name))
            best = other;
    }
    return best;
}

static uint32_t waiter_for(struct waiters *waiters, const struct suspect *suspect, const char *word)
{
    const char *key[] = {pooled(waiters, suspect->name), pooled(waiters, word),
                         suspect->file ? pooled(waiters, path_base_name(suspect->file)) : NULL};
    uint32_t index = string_pool_add(&waiters->keys, key, sizeof key);
    if (index < waiters->all.count)
        return index;
    struct waiter waiter = {*suspect, .word = key[1]};
    waiter.suspect.name = key[0];
    waiter.suspect.file = pooled(waiters, suspect->file);
    waiter.suspect.own = suspect->own && !(suspect->sampled && suspect->sampled->nameless);
    VEC_PUSH(&waiters->all, waiter);
    return index;
}

/* The waiter of a stack that ends a sample, or PROFILE_NONE. */
static uint32_t place(struct waiters *waiters, const struct sides *sides, const struct suspects *suspects,
                      enum side side, const struct profile_stack *stack, struct walk walk)
{
    const struct profile *profile = sides->profiles[side];
    char *word = wait_reason_named(&profile->functions.items[profile_function_at(profile, stack->location)]);
    char *name = strstr(word, ": ");
    if (name)
        *name = '\0';
    const struct suspect *suspect =
        walk.frame == PROFILE_NONE ? NULL : &suspects->all.items[suspects->of_frame[side][walk.frame]];
    uint32_t index = PROFILE_NONE;
    bool may_be_misjudged = text_equal(word, "condition") && suspect && suspect->edit > EDIT_NONE;
    if (suspect && (profile->stream.kind == STREAM_WAIT || text_equal(word, "child") || may_be_misjudged)) {
        index = waiter_for(waiters, suspect, word);
        struct waiter *waiter = &waiters->all.items[index];
        const struct profile_frame *call = &profile->frames.items[walk.frame];
        if (stack->self.weight > waiter->examples[side].weight) {
            waiter->examples[side] =
                (struct example){stack->self.weight, pooled(waiters, name ? name + strlen(": ") : NULL),
                                 pooled(waiters, call->file), call->line};
            if (walk.editor != PROFILE_NONE)
                waiter->editor = pooled(waiters, suspects->all.items[walk.editor].name);
        }
    }
    free(word);
    return index;
}

/* The waiter of each stack, for the caller to free. */
static uint32_t *group_stacks(struct waiters *waiters, const struct sides *sides,
                              const struct suspects *suspects, enum side side)
{
    const struct profile *profile = sides->profiles[side];
    uint32_t *groups = wait_frames_of(profile), *editors = xcalloc(profile->stacks.count, sizeof *editors);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack->location];
        editors[i] = stack->caller == PROFILE_NONE ? PROFILE_NONE : editors[stack->caller];
        for (uint32_t frame = 0; frame < location->frame_count; frame++) {
            uint32_t index = suspects->of_frame[side][location->first_frame + frame];
            if (suspects->all.items[index].edit == EDIT_CHANGED && !suspects->all.items[index].is_module)
                editors[i] = index;
        }
        struct walk walk = {groups[i], editors[i]};
        groups[i] = stack->self.samples ? place(waiters, sides, suspects, side, stack, walk) : PROFILE_NONE;
    }
    free(editors);
    return groups;
}

struct reader {
    struct waiters *waiters;
    const struct profile *profile;
    uint32_t *waiter_of_stack;
};

static void read_sample(void *context, const struct profile_sample *sample)
{
    const struct reader *reader = context;
    uint32_t index = reader->waiter_of_stack[sample->stack];
    const struct run *run = reader->profile->threads.items[sample->thread].run;
    if (index != PROFILE_NONE)
        *int_map_slot(&reader->waiters->all.items[index].ns_by_run, (uintptr_t)run) += sample->weight;
}

static void read_stream(struct search *search, struct waiters *waiters, enum stream_kind kind)
{
    struct sides sides =
        sides_open(search->pairing, search->symbols, &(struct stream_query){stream_kinds[kind].name},
                   &search->options->owners);
    if (!sides.missing) {
        struct suspects suspects = suspects_find(&sides, search->matching);
        VEC_EACH (suspect, &suspects.all)
            *suspect = *better_known(search->cpu, suspect);
        for (enum side side = BASE; side < SIDES; side++) {
            struct reader reader = {waiters, sides.profiles[side],
                                    group_stacks(waiters, &sides, &suspects, side)};
            profile_each_sample(reader.profile, read_sample, &reader);
            free(reader.waiter_of_stack);
        }
        suspects_free(&suspects);
    }
    sides_free(&sides);
}

/* The error is that between runs, and at least that of looks a millisecond apart. */
static void add_side(struct waiter *waiter, const struct benchmark *side, double sign)
{
    double count = 0, sum = 0, squares = 0;
    VEC_EACH (run, &side->profiled) {
        if (!run_stream(*run, &(struct stream_query){stream_kinds[STREAM_WAIT].name}))
            continue;
        double ns = (double)*int_map_slot(&waiter->ns_by_run, (uintptr_t)*run);
        count++;
        sum += ns;
        squares += ns * ns;
    }
    double mean = sum / count, spread = count > 1 ? (squares - sum * mean) / (count - 1) : 0;
    waiter->delta_ns += sign * mean;
    waiter->variance += fmax(spread, mean * (double)NS_PER_MS) / count;
}

static const struct wording *wording_of(const struct waiter *waiter)
{
    const struct wording *wording = wordings;
    while (wording->word && !text_equal(wording->word, waiter->word))
        wording++;
    return wording;
}

static bool is_edited(const struct waiter *waiter)
{
    return waiter->suspect.edit > EDIT_NONE && !waiter->suspect.is_module;
}

static int likelier_first(const void *left, const void *right)
{
    const struct waiter *a = left, *b = right;
    const int orders[] = {ORDER(b->suspect.own, a->suspect.own), ORDER(is_edited(b), is_edited(a)),
                          ORDER(wording_of(a)->is_indirect, wording_of(b)->is_indirect),
                          ORDER(fabs(b->delta_ns), fabs(a->delta_ns))};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->suspect.name, b->suspect.name);
}

static void add_cause(struct search *search, const struct waiter *waiter, enum tier tier, double counted_ns)
{
    const struct example *example = &waiter->examples[waiter->examples[HEAD].weight ? HEAD : BASE];
    const struct wording *wording = wording_of(waiter);
    const char *file = example->line ? example->file : waiter->suspect.file;
    uint32_t line = example->line ? example->line : waiter->suspect.line;
    struct buffer text = {0};
    buffer_puts(&text, waiter->suspect.name);
    if (file)
        buffer_printf(&text, line ? " (%s:%u)" : " (%s)", path_base_name(file), line);
    buffer_printf(&text, " waits %s %s a run ", human_ns(fabs(waiter->delta_ns)).text,
                  more_or_less(waiter->delta_ns));
    if (!wording->word)
        buffer_printf(&text, "in %s%s%s", waiter->word, example->name ? " " : "",
                      example->name ? example->name : "");
    else if (example->name && wording->named)
        buffer_printf(&text, strchr(example->name, ' ') ? "%s '%s'" : "%s %s", wording->named, example->name);
    else
        buffer_puts(&text, wording->bare);
    if (is_edited(waiter))
        buffer_puts(&text, waiter->suspect.edit == EDIT_CHANGED ? "; it was edited"
                           : waiter->suspect.edit == EDIT_ADDED ? "; it is new"
                                                                : "; it is gone");
    if (waiter->editor && waiter->editor != waiter->suspect.name)
        buffer_printf(&text, "; it is called from %s, which was edited", waiter->editor);
    struct cause *cause = search_add(search, tier, "waiting", waiter->suspect.name, &text, counted_ns);
    cause->file = file ? xstrdup(file) : NULL;
    cause->line = line;
}

/* A shell's wait for its child says nothing that the child's own does not. */
static bool stands_out(const struct waiter *waiter, bool by_edit)
{
    return fabs(waiter->delta_ns) >= (by_edit ? ERRORS_IF_EDITED : ERRORS) * sqrt(waiter->variance) &&
           (waiter->suspect.own || !text_equal(waiter->word, "child"));
}

static struct waiters waiters_of(struct search *search)
{
    struct waiters waiters = {0};
    read_stream(search, &waiters, STREAM_WAIT);
    read_stream(search, &waiters, STREAM_IDLE);
    VEC_EACH (waiter, &waiters.all) {
        add_side(waiter, search->pairing->base, -1);
        add_side(waiter, search->pairing->head, 1);
        int_map_free(&waiter->ns_by_run);
    }
    VEC_SORT(&waiters.all, likelier_first);
    return waiters;
}

/* The change in wall time, less what a busy machine added to it. */
static double own_delta_ns(const struct pairing *pairing, const struct change *wall)
{
    const struct change *overload = pairing_change(pairing, METRIC_OVERLOAD);
    return wall->delta * fmin(fmax(overload ? 1 - overload->delta / wall->delta : 1, NOTABLE_PART), 1);
}

/* The findings so far were weighed as parts of the change in CPU time. That of a function which waits for the
 * disk includes the kernel's work for it, so there the wait is the better thing to tell. */
static void reweigh_earlier(struct search *search, size_t count, double cpu_part, bool is_for_disk)
{
    const struct finding *first = &search->findings.items[count];
    for (struct finding *earlier = search->findings.items; earlier < first; earlier++) {
        earlier->weight *= fmin(fmax(cpu_part, 0), 1);
        if (earlier->tier == TIER_EDIT && first->tier == TIER_TIME &&
            earlier->weight < NOTABLE_PART * first->weight)
            earlier->tier = TIER_TIME;
        if ((is_for_disk || first->weight >= earlier->weight) &&
            text_equal(earlier->cause.subject, first->cause.subject))
            earlier->weight = fmin(earlier->weight, nextafter(first->weight, 0));
    }
}

/* Once a wait is known, it is not worth saying that its function is the only one to be edited, or that other
 * code takes a trace of the time. */
static void drop_trifles(struct search *search, size_t count)
{
    if (count == search->findings.count)
        return;
    const struct finding first = search->findings.items[count];
    size_t kept = 0;
    for (size_t i = 0; i < search->findings.count; i++) {
        struct finding *finding = &search->findings.items[i];
        bool is_trifle = finding->is_guess
                             ? text_equal(finding->cause.subject, first.cause.subject)
                             : finding->tier > TIER_EDIT && finding->weight < TRACE * first.weight;
        if (i < count && is_trifle)
            cause_free(&finding->cause);
        else
            search->findings.items[kept++] = *finding;
    }
    search->findings.count = kept;
}

size_t search_waits(struct search *search, const struct change *wall, double unexplained_ns)
{
    /* Waits are summed over whole runs, which says nothing of an iteration. */
    if (search->pairing->self_timed)
        return 0;
    struct waiters waiters = waiters_of(search);
    const struct change *cpu = pairing_change(search->pairing, METRIC_CPU);
    size_t earlier = search->findings.count, found = 0;
    double whole_ns = own_delta_ns(search->pairing, wall), left_ns = unexplained_ns, weight = INFINITY;
    VEC_EACH (waiter, &waiters.all) {
        double part = waiter->delta_ns / whole_ns;
        bool is_own = waiter->suspect.own, by_edit = is_edited(waiter) || waiter->editor;
        bool is_for_disk = text_equal(waiter->word, "sync");
        /* Work that takes longer keeps others waiting longer too. */
        bool is_new = is_edited(waiter) && !waiter->examples[BASE].weight;
        bool is_echo = isnan(left_ns)
                           ? (wording_of(waiter)->is_indirect && !is_new) || !(by_edit || is_for_disk)
                           : !(left_ns / wall->delta > REAL_PART);
        if (found == MOST_CAUSES || !(part > REAL_PART) || !stands_out(waiter, by_edit) ||
            (is_echo && (isnan(left_ns) || !is_own)))
            continue;
        /* Several threads may wait at once, for longer in all than the run was held up. */
        double counted_ns = fabs(waiter->delta_ns) < fabs(left_ns) ? waiter->delta_ns : left_ns;
        enum tier tier = by_edit ? TIER_EDIT : TIER_TIME;
        add_cause(search, waiter, is_echo || !is_own ? TIER_SECONDARY : tier, is_echo ? NAN : counted_ns);
        /* Falling weights keep the order of likelier_first. */
        weight = search->findings.items[earlier + found].weight = fmin(fmin(part, 1), nextafter(weight, 0));
        left_ns -= is_echo ? 0 : counted_ns;
        if (found++ == 0 && cpu)
            reweigh_earlier(search, earlier, cpu->delta / whole_ns, is_for_disk);
    }
    drop_trifles(search, earlier);
    VEC_FREE(&waiters.all);
    string_pool_free(&waiters.keys);
    string_pool_free(&waiters.texts);
    return found;
}
