/* Writes pprof's profile.proto, gzipped. Its few messages need only integers and nested bytes. */
#include "analyzer/render/export/export.h"
#include "common/base/cursor.h"
#include "common/base/text.h"

#include <zlib.h>

/* Field numbers. Ids are indexes plus 1, as pprof keeps 0 for "none". */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };

enum { WIRE_TYPE_BYTES = 2, FLUSH_BYTES = 64 << 10, GZIP_WINDOW_BITS = 15 + 16, GZIP_MEMORY_LEVEL = 8 };

struct encoder {
    const struct profile *profile;
    struct buffer top, message, part;
    struct string_pool strings, mappings, functions;
    z_stream gzip;
    FILE *out;
};

static void put_varint(struct buffer *out, uint64_t value)
{
    char bytes[LEB_MAX_BYTES];
    buffer_append(out, bytes, uleb_write(bytes, value));
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Empties `inner` into a field of `out`. */
static void put_nested(struct buffer *out, unsigned field, struct buffer *inner)
{
    put_varint(out, field << 3 | WIRE_TYPE_BYTES);
    put_varint(out, inner->size);
    buffer_append(out, buffer_text(inner), inner->size);
    buffer_truncate(inner, 0);
}

static void put_text(struct encoder *e, struct buffer *out, unsigned field, const char *text)
{
    if (text)
        put_number(out, field, string_pool_add(&e->strings, text, strlen(text)));
}

static void compress_top(struct encoder *e, int flush)
{
    e->gzip.next_in = (unsigned char *)e->top.data;
    e->gzip.avail_in = (unsigned)e->top.size;
    do {
        unsigned char block[16384];
        e->gzip.next_out = block;
        e->gzip.avail_out = sizeof block;
        deflate(&e->gzip, flush);
        fwrite(block, 1, sizeof block - e->gzip.avail_out, e->out);
    } while (e->gzip.avail_out == 0);
    buffer_truncate(&e->top, 0);
}

static void emit(struct encoder *e, unsigned field, struct buffer *message)
{
    put_nested(&e->top, field, message);
    if (e->top.size > FLUSH_BYTES)
        compress_top(e, Z_NO_FLUSH);
}

static void emit_type(struct encoder *e, unsigned field, const char *name, const char *unit)
{
    put_text(e, &e->message, TYPE_NAME, name);
    put_text(e, &e->message, TYPE_UNIT, unit);
    emit(e, field, &e->message);
}

static void emit_header(struct encoder *e, const struct export_request *request)
{
    const struct stream *stream = &e->profile->stream;
    const char *name = stream->unit == WEIGHT_EVENTS ? stream->event : stream_kinds[stream->kind].name;
    const char *unit = weight_units[stream->unit].long_name;
    emit_type(e, PROFILE_SAMPLE_TYPE, "samples", "count");
    emit_type(e, PROFILE_SAMPLE_TYPE, name, unit);
    emit_type(e, PROFILE_PERIOD_TYPE, name, unit);
    put_number(&e->top, PROFILE_PERIOD, stream->all.samples ? stream->all.weight / stream->all.samples : 0);
    const struct run *first = request->runs.items[0];
    if (first->started_unix_ns != UNMEASURED)
        put_number(&e->top, PROFILE_TIME, first->started_unix_ns);
    if (request->runs.count == 1 && first->wall_ns != UNMEASURED)
        put_number(&e->top, PROFILE_DURATION, first->wall_ns);
}

/* It says that it has all its names already, so that pprof looks for no binary. */
static uint32_t mapping_id(struct encoder *e, const char *path)
{
    size_t known = e->mappings.strings.count;
    uint32_t id = 1 + string_pool_add(&e->mappings, path, strlen(path));
    if (id > known) {
        put_number(&e->part, MAPPING_ID, id);
        put_text(e, &e->part, MAPPING_FILE, path);
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
            put_number(&e->part, field, true);
        emit(e, PROFILE_MAPPING, &e->part);
    }
    return id;
}

/* In pprof it is the function that has a file, so one of ours may be several of its. */
static uint32_t function_id(struct encoder *e, const struct profile_frame *frame)
{
    uint64_t key[] = {frame->function, (uintptr_t)frame->file};
    size_t known = e->functions.strings.count;
    uint32_t id = 1 + string_pool_add(&e->functions, key, sizeof key);
    if (id > known) {
        put_number(&e->part, FUNCTION_ID, id);
        const struct function *function = &e->profile->functions.items[frame->function];
        put_text(e, &e->part, FUNCTION_NAME, function->name);
        put_text(e, &e->part, FUNCTION_FILE, frame->file);
        if (frame->file == function->file)
            put_number(&e->part, FUNCTION_LINE, function->line);
        emit(e, PROFILE_FUNCTION, &e->part);
    }
    return id;
}

static void emit_location(struct encoder *e, size_t index, bool inlined)
{
    const struct profile_location *location = &e->profile->locations.items[index];
    const struct profile_frame *frames = &e->profile->frames.items[location->first_frame];
    const struct function *holder = &e->profile->functions.items[frames->function];
    put_number(&e->message, LOCATION_ID, index + 1);
    put_number(&e->message, LOCATION_MAPPING, mapping_id(e, holder->path ? holder->path : holder->object));
    put_number(&e->message, LOCATION_ADDRESS, location->addr);
    for (size_t i = inlined ? location->frame_count : 1; i-- > 0;) {
        uint32_t function = function_id(e, &frames[i]);
        put_number(&e->part, LINE_FUNCTION, function);
        put_number(&e->part, LINE_NUMBER, frames[i].line);
        put_nested(&e->message, LOCATION_LINE, &e->part);
    }
    emit(e, PROFILE_LOCATION, &e->message);
}

static void emit_sample(struct encoder *e, uint32_t stack)
{
    const struct profile_stack *stacks = e->profile->stacks.items;
    for (uint32_t at = stack; at != PROFILE_NONE; at = stacks[at].caller)
        put_varint(&e->part, stacks[at].location + 1);
    put_nested(&e->message, SAMPLE_LOCATIONS, &e->part);
    put_number(&e->message, SAMPLE_VALUE, stacks[stack].self.samples);
    put_number(&e->message, SAMPLE_VALUE, stacks[stack].self.weight);
    emit(e, PROFILE_SAMPLE, &e->message);
}

bool export_pprof(const struct export_request *request, FILE *out, struct error *err)
{
    (void)err;
    const struct profile *profile = request->profile;
    struct encoder e = {profile, .out = out};
    if (deflateInit2(&e.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        alloc_failed();
    string_pool_intern(&e.strings, "");
    emit_header(&e, request);
    /* pprof takes the first mapping for the program. */
    const struct process *program = run_main_process(request->runs.items[0]);
    if (program && program->exe)
        mapping_id(&e, program->exe->path);
    for (size_t i = 0; i < profile->locations.count; i++)
        emit_location(&e, i, request->inlined);
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        if (profile->stacks.items[i].self.samples)
            emit_sample(&e, i);
    VEC_EACH (string, &e.strings.strings) {
        text_append_utf8(&e.message, string->text, string->size);
        emit(&e, PROFILE_STRING, &e.message);
    }
    compress_top(&e, Z_FINISH);
    deflateEnd(&e.gzip);
    buffer_free(&e.top);
    buffer_free(&e.message);
    buffer_free(&e.part);
    string_pool_free(&e.strings);
    string_pool_free(&e.mappings);
    string_pool_free(&e.functions);
    return true;
}
