/* Prints samples in perf's default fields, which the tools that fold stacks match with patterns. */
#include "analyzer/compat/perf_script.h"

#include "analyzer/render/escape.h"
#include "common/base/clock.h"

#include <inttypes.h>

struct entry {
    struct profile_sample sample;
    const struct profile *profile;
    size_t arrival;
};

struct listing {
    VEC(struct entry) entries;
    const struct profile *profile; /* the one being collected */
};

static void collect(void *context, const struct profile_sample *sample)
{
    struct listing *listing = context;
    VEC_PUSH(&listing->entries, (struct entry){*sample, listing->profile, listing->entries.count});
}

static int by_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->sample.t != b->sample.t ? ORDER(a->sample.t, b->sample.t) : ORDER(a->arrival, b->arrival);
}

static void append_heading(struct buffer *line, const struct entry *entry, bool padded)
{
    const struct profile_sample *sample = &entry->sample;
    const struct profile_thread *thread = &entry->profile->threads.items[sample->thread];
    struct buffer name = {0};
    escape_terminal(&name, thread->name);
    buffer_printf(line, "%*s %5" PRIu32 " %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ", padded ? 16 : 0,
                  buffer_text(&name), thread->tid, sample->t / NS_PER_SECOND,
                  sample->t % NS_PER_SECOND / NS_PER_US, sample->weight);
    escape_terminal(line, entry->profile->event);
    buffer_puts(line, ": ");
    buffer_free(&name);
}

/* Frame 0 is the function that holds the location, and the others were inlined there. */
static void append_frame(struct buffer *line, const struct entry *entry, uint32_t stack, uint32_t frame)
{
    const struct profile *profile = entry->profile;
    const struct profile_location *location =
        &profile->locations.items[profile->stacks.items[stack].location];
    const struct profile_function *function =
        &profile->functions.items[profile->frames.items[location->first_frame + frame].function];
    char *object = frame ? xstrdup("inlined")
                         : perf_object_name(&profile->threads.items[entry->sample.thread], function, true);
    buffer_printf(line, "%16" PRIx64 " ", location->addr);
    escape_terminal(line, function->name);
    buffer_puts(line, " (");
    escape_terminal(line, object);
    buffer_puts(line, ")\n");
    free(object);
}

static void append_stack(struct buffer *text, const struct entry *entry)
{
    const struct profile *profile = entry->profile;
    buffer_putc(text, '\n');
    for (uint32_t at = entry->sample.stack; at != PROFILE_NONE; at = profile->stacks.items[at].caller) {
        for (uint32_t frame = profile->locations.items[profile->stacks.items[at].location].frame_count;
             frame--;) {
            buffer_putc(text, '\t');
            append_frame(text, entry, at, frame);
        }
    }
    buffer_putc(text, '\n');
}

void perf_script_print(const struct perf_data *data, FILE *out)
{
    struct listing listing = {0};
    VEC_EACH (profile, &data->profiles) {
        listing.profile = *profile;
        profile_each_sample(*profile, collect, &listing);
    }
    VEC_SORT(&listing.entries, by_time);
    struct buffer text = {0};
    VEC_EACH (entry, &listing.entries) {
        buffer_truncate(&text, 0);
        append_heading(&text, entry, !data->call_graphs);
        if (data->call_graphs) {
            append_stack(&text, entry);
        } else {
            buffer_putc(&text, ' ');
            append_frame(&text, entry, entry->sample.stack, 0);
        }
        fputs(buffer_text(&text), out);
    }
    buffer_free(&text);
    VEC_FREE(&listing.entries);
}
