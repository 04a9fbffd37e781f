/* Reads sealed records. A value of the wrong type reads as absent, so only sizes and order need checks. */
#include "analyzer/symbols/sealed.h"

#include "analyzer/recording/fields.h"
#include "common/wire/decode.h"

#include <zstd.h>

enum { MAX_PROBLEMS = 16 };

struct contents {
    const wire_value *map;
    struct string_pool *strings;
    VEC(const char *) texts;
};

/* Reads an array that holds rows, one after another. */
struct cells {
    const wire_value *array;
    size_t at;
};

static size_t cells_left(const struct cells *cells)
{
    size_t count = wire_count(cells->array);
    return cells->at < count ? count - cells->at : 0;
}

static uint64_t next_number(struct cells *cells)
{
    uint64_t number;
    return wire_as_u64(wire_at(cells->array, cells->at++), &number) ? number : 0;
}

static const char *next_text(const struct contents *c, struct cells *cells)
{
    uint64_t index;
    bool known = wire_as_u64(wire_at(cells->array, cells->at++), &index) && index < c->texts.count;
    return known ? c->texts.items[index] : NULL;
}

static void read_summary(const struct contents *c, struct object_code *code)
{
    code->summary.text_bytes = wire_u64(c->map, "text_bytes", UNMEASURED);
    code->summary.sections.count = 0;
    for (struct cells cells = {wire_get(c->map, "sections")}; cells_left(&cells);) {
        struct code_section section = {.name = next_text(c, &cells)};
        section.size_bytes = next_number(&cells);
        section.executable = next_number(&cells);
        if (section.name)
            VEC_PUSH(&code->summary.sections, section);
    }
}

static void read_functions(const struct contents *c, struct object_code *code)
{
    code->compiler = pooled_from_wire(c->strings, wire_get(c->map, "compiler"));
    code->functions.count = 0;
    const wire_value *names = wire_get(c->map, "names");
    struct cells gaps = {wire_get(c->map, "gaps")}, sizes = {wire_get(c->map, "sizes")};
    for (uint64_t end = 0; cells_left(&gaps);) {
        struct symbol function = {.name = pooled_from_wire(c->strings, wire_at(names, gaps.at))};
        function.size_bytes = next_number(&sizes);
        if (__builtin_add_overflow(end, next_number(&gaps), &function.link_addr) ||
            __builtin_add_overflow(function.link_addr, function.size_bytes, &end))
            break;
        VEC_PUSH(&code->functions, function);
    }
}

static void read_places(const struct contents *c, struct object_code *code)
{
    struct cells places = {wire_get(c->map, "places")}, calls = {wire_get(c->map, "calls")};
    struct cells definitions = {wire_get(c->map, "definitions")};
    for (uint64_t link_addr = 0; cells_left(&places);) {
        link_addr += next_number(&places);
        struct place place = {.link_addr = link_addr, .first_call = (uint32_t)code->calls.count};
        place.function.name = next_text(c, &places);
        place.function.link_addr = next_number(&places);
        place.function.size_bytes = next_number(&places);
        for (uint64_t count = next_number(&places); count && cells_left(&calls); count--) {
            struct source_call call = {.name = next_text(c, &calls)};
            call.file = next_text(c, &calls);
            call.line = (uint32_t)next_number(&calls);
            call.definition.file = next_text(c, &definitions);
            call.definition.line = (uint32_t)next_number(&definitions);
            VEC_PUSH(&code->calls, call);
            place.call_count++;
        }
        VEC_PUSH(&code->places, place);
    }
    code->problems.count = 0;
    for (struct cells cells = {wire_get(c->map, "problems")}; cells_left(&cells);) {
        const char *problem = next_text(c, &cells);
        if (problem && code->problems.count < MAX_PROBLEMS)
            VEC_PUSH(&code->problems, problem);
    }
}

static struct listing *read_listing(const struct contents *c, const wire_value *map)
{
    struct listing *listing = xcalloc(1, sizeof *listing);
    listing->name = pooled_from_wire(c->strings, wire_get(map, "name"));
    listing->link_addr = wire_u64(map, "address", 0);
    listing->machine = wire_u64(map, "machine", 0);
    size_t size;
    const char *bytes = wire_as_bytes(wire_get(map, "bytes"), &size);
    if (bytes)
        buffer_append(&listing->bytes, bytes, size);
    uint64_t link_addr = listing->link_addr;
    for (struct cells cells = {wire_get(map, "lines")}; cells_left(&cells);) {
        link_addr += next_number(&cells);
        struct listing_line row = {.link_addr = link_addr, .file = next_text(c, &cells)};
        row.line = (uint32_t)next_number(&cells);
        row.text = next_text(c, &cells);
        VEC_PUSH(&listing->lines, row);
    }
    for (struct cells cells = {wire_get(map, "targets")}; cells_left(&cells);) {
        struct symbol target = {.link_addr = next_number(&cells), .size_bytes = 1};
        target.name = next_text(c, &cells);
        if (target.name)
            VEC_PUSH(&listing->targets, target);
    }
    for (struct cells cells = {wire_get(map, "sources")}; cells_left(&cells);) {
        struct source_file source = {.path = next_text(c, &cells)};
        uint64_t state = next_number(&cells);
        source.state = state < SOURCE_STATES ? state : SOURCE_MISSING;
        source.crc = (uint32_t)next_number(&cells);
        if (source.path)
            VEC_PUSH(&listing->sources, source);
    }
    return listing;
}

static void read_listings(const struct contents *c, struct object_code *code)
{
    const wire_value *functions = wire_get(c->map, "functions");
    for (size_t i = 0; i < wire_count(functions); i++)
        VEC_PUSH(&code->listings, read_listing(c, wire_at(functions, i)));
}

size_t sealed_expanded_bytes(const struct sealed_record *record)
{
    uint64_t claimed = record->data ? ZSTD_getFrameContentSize(record->data, record->data_bytes) : 0;
    return claimed > SEALED_MAX_BYTES || claimed / SEALED_MAX_EXPANSION > record->data_bytes ? 0 : claimed;
}

char *sealed_expand(const struct sealed_record *record, size_t *size)
{
    size_t claimed = sealed_expanded_bytes(record);
    if (!claimed)
        return NULL;
    char *plain = xrealloc(NULL, claimed + 1, 1);
    *size = ZSTD_decompress(plain, claimed, record->data, record->data_bytes);
    if (*size == claimed)
        return plain;
    free(plain);
    return NULL;
}

bool sealed_read(const struct sealed_record *record, struct string_pool *strings, struct object_code *code)
{
    static void (*const readers[CODE_PARTS])(const struct contents *, struct object_code *) = {
        [PART_SUMMARY] = read_summary,
        [PART_FUNCTIONS] = read_functions,
        [PART_PLACES] = read_places,
        [PART_LISTINGS] = read_listings,
    };
    size_t size = 0;
    enum code_part part = sealed_part(record->type);
    char *plain = part < CODE_PARTS ? sealed_expand(record, &size) : NULL;
    struct wire_decoder decoder = {0};
    struct contents c = {.map = plain ? wire_decode(&decoder, plain, size) : NULL, .strings = strings};
    const wire_value *texts = wire_get(c.map, "texts");
    for (size_t i = 0; i < wire_count(texts); i++)
        VEC_PUSH(&c.texts, pooled_from_wire(strings, wire_at(texts, i)));
    if (texts)
        readers[part](&c, code);
    VEC_FREE(&c.texts);
    wire_decoder_free(&decoder);
    free(plain);
    return texts != NULL;
}
