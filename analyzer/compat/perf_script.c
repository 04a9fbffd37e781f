/* Prints samples in perf's fields, which the tools that fold stacks match with patterns. */
#include "analyzer/compat/perf_script.h"

#include "analyzer/render/escape.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#include <inttypes.h>

enum {
    FIELD_COMMAND = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_TIME = 1 << 3,
    FIELD_PERIOD = 1 << 4,
    FIELD_EVENT = 1 << 5,
    FIELD_ADDRESS = 1 << 6,
    FIELD_SYMBOL = 1 << 7,
    FIELD_OBJECT = 1 << 8,
    FIELD_OFFSET = 1 << 9,
    FIELD_RECORDED_CPU = 1 << 10, /* shown if `perf record` was asked for it */
    FIELD_CPU = 1 << 11,
    FIELD_LINE = 1 << 12,
    USUAL_FIELDS = (FIELD_CPU - 1) & ~FIELD_PID,
};

/* Scripts ask for the last by habit: only a tracepoint has a trace. */
static const struct {
    const char *name;
    unsigned field;
} field_names[] = {
    {"comm", FIELD_COMMAND},
    {"pid", FIELD_PID},
    {"tid", FIELD_TID},
    {"time", FIELD_TIME},
    {"period", FIELD_PERIOD},
    {"event", FIELD_EVENT},
    {"ip", FIELD_ADDRESS},
    {"sym", FIELD_SYMBOL},
    {"dso", FIELD_OBJECT},
    {"symoff", FIELD_OFFSET},
    {"cpu", FIELD_CPU | FIELD_RECORDED_CPU},
    {"srcline", FIELD_LINE},
    {"trace", 0},
};

static bool apply_field(const char *word, bool relative, unsigned *fields, struct error *err)
{
    if (relative != (*word == '+' || *word == '-'))
        return fail(err, "-F takes a list of fields, or of changes such as +pid, but not both");
    for (size_t i = 0; i < COUNT_OF(field_names); i++) {
        if (text_equal(word + relative, field_names[i].name)) {
            *fields = *word == '-' ? *fields & ~field_names[i].field : *fields | field_names[i].field;
            return true;
        }
    }
    return fail(
        err, "-F takes comm, pid, tid, cpu, time, period, event, ip, sym, symoff, dso and srcline, not '%s'",
        word + relative);
}

bool perf_script_fields(const string_list *lists, unsigned *fields, struct error *err)
{
    *fields = USUAL_FIELDS;
    bool ok = true;
    VEC_EACH (list, lists) {
        string_list words = {0};
        /* Fields may be given for one type of event. Here, those for sampling are those for all. */
        bool typed = text_starts_with(*list, "hw:") || text_starts_with(*list, "sw:");
        const char *text = *list + (typed ? strlen("hw:") : 0);
        string_list_split(&words, text, ',');
        bool relative = *text == '+' || *text == '-';
        *fields = relative ? *fields : 0;
        ok = ok && (words.count || fail(err, "-F needs a field"));
        VEC_EACH (word, &words)
            ok = ok && apply_field(*word, relative, fields, err);
        string_list_free(&words);
    }
    return ok;
}

struct entry {
    struct profile_sample sample;
    const struct profile *profile;
    size_t arrival;
};

struct listing {
    VEC(struct entry) entries;
    const struct profile *profile; /* the one being collected */
    const struct perf_script_style *style;
};

static void collect(void *context, const struct profile_sample *sample)
{
    struct listing *listing = context;
    if (perf_filter_admits(&listing->style->filter, listing->profile, sample))
        VEC_PUSH(&listing->entries, (struct entry){*sample, listing->profile, listing->entries.count});
}

static int by_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return ORDER(a->sample.t, b->sample.t) ?: ORDER(a->arrival, b->arrival);
}

static void append_heading(struct buffer *line, const struct entry *entry,
                           const struct perf_script_style *style, bool padded)
{
    const struct profile_sample *sample = &entry->sample;
    const struct profile_thread *thread = &entry->profile->threads.items[sample->thread];
    unsigned fields = style->fields;
    if (fields & FIELD_COMMAND) {
        struct buffer name = {0};
        escape_terminal(&name, thread->name);
        buffer_printf(line, "%*s ", padded ? 16 : 0, buffer_text(&name));
        buffer_free(&name);
    }
    if ((fields & FIELD_PID) && (fields & FIELD_TID))
        buffer_printf(line, "%5" PRIu32 "/%-5" PRIu32 " ", thread->process->pid, thread->tid);
    else if (fields & (FIELD_PID | FIELD_TID))
        buffer_printf(line, "%5" PRIu32 " ", fields & FIELD_PID ? thread->process->pid : thread->tid);
    if (fields & FIELD_CPU)
        buffer_printf(line, "[%03" PRIu32 "] ", sample->cpu - 1);
    if (fields & FIELD_TIME)
        buffer_printf(line, "%5" PRIu64 ".%0*" PRIu64 ": ", sample->t / NS_PER_SECOND,
                      style->nanoseconds ? 9 : 6,
                      sample->t % NS_PER_SECOND / (style->nanoseconds ? 1 : NS_PER_US));
    if (fields & FIELD_PERIOD)
        buffer_printf(line, "%10" PRIu64 " ", sample->weight);
    if (fields & FIELD_EVENT) {
        escape_terminal(line, entry->profile->stream.event);
        buffer_puts(line, ": ");
    }
}

/* Frame 0 is the function that holds the location, and the others were inlined there. */
static void append_frame(struct buffer *line, const struct entry *entry,
                         const struct perf_script_style *style, uint32_t stack, uint32_t frame)
{
    unsigned fields = style->fields;
    const struct profile *profile = entry->profile;
    const struct profile_location *location =
        &profile->locations.items[profile->stacks.items[stack].location];
    const struct profile_frame *frames = &profile->frames.items[location->first_frame];
    const struct function *function = &profile->functions.items[frames[frame].function];
    buffer_printf(line, "%16" PRIx64, location->addr);
    if (fields & FIELD_SYMBOL) {
        buffer_putc(line, ' ');
        escape_terminal(line, function->name);
        const struct function *holder = &profile->functions.items[frames->function];
        if ((fields & FIELD_OFFSET) && holder->addr && !holder->nameless &&
            location->addr - holder->addr < holder->size_bytes)
            buffer_printf(line, "+0x%" PRIx64, location->addr - holder->addr);
    }
    if (!frame && (fields & FIELD_OBJECT)) {
        char *object = perf_object_name(&profile->threads.items[entry->sample.thread], function, true);
        buffer_puts(line, " (");
        escape_terminal(line, object);
        buffer_putc(line, ')');
        free(object);
    }
    if (fields & FIELD_LINE) {
        buffer_puts(line, "\n  ");
        const char *file = frames[frame].file ?: "??";
        escape_terminal(line, style->full_paths ? file : path_base_name(file));
        buffer_printf(line, ":%" PRIu32, frames[frame].line);
    }
    buffer_puts(line, frame ? " (inlined)" : "");
}

static void append_stack(struct buffer *text, const struct entry *entry,
                         const struct perf_script_style *style)
{
    const struct profile *profile = entry->profile;
    buffer_putc(text, '\n');
    uint64_t depth = 0;
    for (uint32_t at = entry->sample.stack; at != PROFILE_NONE && depth++ < style->max_stack;
         at = profile->stacks.items[at].caller) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[at].location];
        for (uint32_t frame = style->no_inline ? 1 : location->frame_count; frame--;) {
            buffer_putc(text, '\t');
            append_frame(text, entry, style, at, frame);
            buffer_putc(text, '\n');
        }
    }
}

static bool lacks_cpus(const struct listing *listing)
{
    VEC_EACH (entry, &listing->entries)
        if (!entry->sample.cpu)
            return true;
    return false;
}

bool perf_script_print(const struct perf_data *data, struct perf_script_style *style, FILE *out,
                       struct error *err)
{
    if (data->shows_cpus && (style->fields & FIELD_RECORDED_CPU))
        style->fields |= FIELD_CPU;
    bool stacks = data->call_graphs && !style->hide_call_graph && (style->fields & FIELD_ADDRESS);
    struct listing listing = {.style = style};
    VEC_EACH (profile, &data->profiles) {
        listing.profile = *profile;
        profile_each_sample(*profile, collect, &listing);
    }
    if ((style->fields & FIELD_CPU) && lacks_cpus(&listing)) {
        VEC_FREE(&listing.entries);
        return fail(err, "these samples do not say which CPU took them, as those of 'perf record' do; leave "
                         "cpu out of -F");
    }
    if (style->header)
        perf_header_print(data, out);
    VEC_SORT(&listing.entries, by_time);
    struct buffer text = {0};
    uint64_t start_t = style->relative_times && listing.entries.count ? listing.entries.items->sample.t : 0;
    VEC_EACH (entry, &listing.entries) {
        entry->sample.t -= start_t;
        buffer_truncate(&text, 0);
        append_heading(&text, entry, style, !stacks);
        if (stacks) {
            append_stack(&text, entry, style);
        } else if (style->fields & FIELD_ADDRESS) {
            buffer_putc(&text, ' ');
            append_frame(&text, entry, style, entry->sample.stack, 0);
        }
        buffer_putc(&text, '\n');
        fputs(buffer_text(&text), out);
    }
    buffer_free(&text);
    VEC_FREE(&listing.entries);
    return true;
}
