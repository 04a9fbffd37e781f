/* Writes sealed records. Numbers go in columns and addresses as differences, which compress best. */
#include "analyzer/symbols/sealed.h"
#include "common/base/text.h"
#include "common/wire/decode.h"

#include <errno.h>
#include <inttypes.h>
#include <zstd.h>

enum { COMPRESSION_LEVEL = 5 };

static const char *const types[CODE_PARTS] = {
    [PART_SUMMARY] = "sealed_object",
    [PART_FUNCTIONS] = "sealed_functions",
    [PART_PLACES] = "sealed_places",
    [PART_LISTINGS] = "sealed_code",
};

enum code_part sealed_part(const char *type)
{
    enum code_part part = 0;
    while (part < CODE_PARTS && !text_equal(types[part], type))
        part++;
    return part;
}

bool is_script_object(const struct object *object)
{
    return !object->build_id && text_starts_with(object->path, SCRIPT_OBJECT_PREFIX);
}

/* A stripped copy has the build ID of its original, so the size is always part of the key. */
void sealed_key(const struct object *object, struct buffer *key)
{
    buffer_printf(key, "%" PRIu64 " ", object->size_bytes);
    if (object->build_id)
        buffer_puts(key, object->build_id);
    else
        buffer_printf(key, "%" PRIu64 " %s", object->mtime_ns, object->path ? object->path : "");
}

static void pack_key(struct packer *p, const struct object *object)
{
    pack_u64(p, "size_bytes", object->size_bytes);
    if (object->build_id) {
        pack_string(p, "build_id", object->build_id);
    } else {
        pack_string(p, "path", object->path);
        pack_u64(p, "mtime_ns", object->mtime_ns);
    }
}

/* The map inside `data`, and the strings that its numbers refer to. */
struct contents {
    struct packer *p;
    struct string_pool texts;
};

static void pack_reference(struct contents *c, const char *text)
{
    if (text)
        pack_u64(c->p, NULL, string_pool_add(&c->texts, text, strlen(text)));
    else
        pack_null(c->p, NULL);
}

static void pack_summary(struct contents *c, const struct object_code *code, size_t first)
{
    (void)first;
    pack_u64(c->p, "text_bytes", code->summary.text_bytes);
    pack_array(c->p, "sections");
    VEC_EACH (section, &code->summary.sections) {
        pack_reference(c, section->name);
        pack_u64(c->p, NULL, section->size_bytes);
        pack_u64(c->p, NULL, section->executable);
    }
    pack_close(c->p);
}

static void pack_functions(struct contents *c, const struct object_code *code, size_t first)
{
    (void)first;
    pack_string(c->p, "compiler", code->compiler);
    pack_array(c->p, "gaps");
    uint64_t end = 0;
    VEC_EACH (function, &code->functions) {
        pack_u64(c->p, NULL, function->link_addr - end);
        end = function->link_addr + function->size_bytes;
    }
    pack_close(c->p);
    pack_array(c->p, "sizes");
    VEC_EACH (function, &code->functions)
        pack_u64(c->p, NULL, function->size_bytes);
    pack_close(c->p);
    pack_array(c->p, "names");
    VEC_EACH (function, &code->functions)
        pack_string(c->p, NULL, function->name);
    pack_close(c->p);
}

static int place_order(const void *a, const void *b)
{
    const struct place *x = a, *y = b;
    return ORDER(x->link_addr, y->link_addr);
}

static void pack_places(struct contents *c, const struct object_code *code, size_t first)
{
    VEC(struct place) sorted = {0};
    for (size_t i = first; i < code->places.count; i++)
        VEC_PUSH(&sorted, code->places.items[i]);
    VEC_SORT(&sorted, place_order);
    pack_array(c->p, "places");
    uint64_t previous = 0;
    VEC_EACH (place, &sorted) {
        pack_u64(c->p, NULL, place->link_addr - previous);
        pack_reference(c, place->function.name);
        pack_u64(c->p, NULL, place->function.link_addr);
        pack_u64(c->p, NULL, place->function.size_bytes);
        pack_u64(c->p, NULL, place->call_count);
        previous = place->link_addr;
    }
    pack_close(c->p);
    pack_array(c->p, "calls");
    VEC_EACH (place, &sorted) {
        for (uint32_t i = 0; i < place->call_count; i++) {
            const struct source_call *call = &code->calls.items[place->first_call + i];
            pack_reference(c, call->name);
            pack_reference(c, call->file);
            pack_u64(c->p, NULL, call->line);
        }
    }
    pack_close(c->p);
    pack_array(c->p, "definitions");
    VEC_EACH (place, &sorted) {
        for (uint32_t i = 0; i < place->call_count; i++) {
            pack_reference(c, code->calls.items[place->first_call + i].definition.file);
            pack_u64(c->p, NULL, code->calls.items[place->first_call + i].definition.line);
        }
    }
    pack_close(c->p);
    VEC_FREE(&sorted);
    pack_array(c->p, "problems");
    VEC_EACH (problem, &code->problems)
        pack_reference(c, *problem);
    pack_close(c->p);
}

static void pack_listing(struct contents *c, const struct listing *listing)
{
    pack_map(c->p, NULL);
    pack_string(c->p, "name", listing->name);
    pack_u64(c->p, "address", listing->link_addr);
    pack_u64(c->p, "machine", listing->machine);
    pack_bytes(c->p, "bytes", buffer_text(&listing->bytes), listing->bytes.size);
    pack_array(c->p, "lines");
    uint64_t previous = listing->link_addr;
    VEC_EACH (row, &listing->lines) {
        pack_u64(c->p, NULL, row->link_addr - previous);
        pack_reference(c, row->file);
        pack_u64(c->p, NULL, row->line);
        pack_reference(c, row->text);
        previous = row->link_addr;
    }
    pack_close(c->p);
    pack_array(c->p, "targets");
    VEC_EACH (target, &listing->targets) {
        pack_u64(c->p, NULL, target->link_addr);
        pack_reference(c, target->name);
    }
    pack_close(c->p);
    pack_array(c->p, "sources");
    VEC_EACH (source, &listing->sources) {
        pack_reference(c, source->path);
        pack_u64(c->p, NULL, source->state);
        pack_u64(c->p, NULL, source->crc);
    }
    pack_close(c->p);
    pack_close(c->p);
}

static void pack_listings(struct contents *c, const struct object_code *code, size_t first)
{
    pack_array(c->p, "functions");
    for (size_t i = first; i < code->listings.count; i++)
        pack_listing(c, code->listings.items[i]);
    pack_close(c->p);
}

void sealed_write_data(struct wire_writer *out, const char *type, const struct object *object,
                       const char *bytes, size_t size)
{
    size_t capacity = ZSTD_compressBound(size);
    char *data = xrealloc(NULL, capacity, 1);
    size = ZSTD_compress(data, capacity, bytes, size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        alloc_failed();
    struct packer *p = wire_begin(out, type);
    pack_key(p, object);
    pack_bytes(p, "data", data, size);
    wire_end(out);
    free(data);
}

static bool is_readable(const struct packer *plain)
{
    size_t length;
    return wire_measure(plain->data, plain->size, &length) == WIRE_WHOLE;
}

void sealed_write(struct wire_writer *out, const struct object *object, enum code_part part,
                  const struct object_code *code, size_t first)
{
    static void (*const packers[CODE_PARTS])(struct contents *, const struct object_code *, size_t) = {
        [PART_SUMMARY] = pack_summary,
        [PART_FUNCTIONS] = pack_functions,
        [PART_PLACES] = pack_places,
        [PART_LISTINGS] = pack_listings,
    };
    struct wire_writer scratch;
    wire_writer_init(&scratch, -1);
    struct contents c = {.p = wire_begin(&scratch, types[part])};
    packers[part](&c, code, first);
    pack_array(c.p, "texts");
    VEC_EACH (text, &c.texts.strings)
        pack_text(c.p, NULL, text->text, text->size);
    if (pack_finish(c.p) && is_readable(c.p)) {
        sealed_write_data(out, types[part], object, c.p->data, c.p->size);
    } else if (!out->failure) {
        out->failure = EMSGSIZE;
    }
    string_pool_free(&c.texts);
    wire_writer_free(&scratch);
}
