/* The symbol store: answers from a recording's sealed records, and turns to the object's file for the rest.
 */
#include "analyzer/symbols/store.h"

#include "analyzer/recording/recording.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/sealed.h"
#include "common/base/text.h"

enum { RELEASE_BYTES = 8 << 20 };

struct stored_record {
    const char *bytes;
    size_t size, expanded_bytes;
};

struct known_object {
    struct symbols *symbols;
    const struct object *object; /* NULL until a run asks for it */
    const char *build;
    struct facts facts;
    struct known_part {
        VEC(struct stored_record) records; /* not read yet */
        size_t sealed, count;              /* of places or listings; 0 or 1 of the others */
    } parts[FACTS_PARTS];
    struct int_map place_at, listing_at; /* an index, plus 1 */
    struct binary *binary;
    const char *missing;
    struct code_functions named;
    bool has_names;
};

struct symbols {
    struct string_pool strings, keys;
    VEC(struct known_object *) objects; /* by the number of their key */
    struct int_map indexed;             /* recordings */
    struct binary_finder *finder;
    struct buffer scratch;
};

struct symbols *symbols_new(void)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->finder = binary_finder_new(&(struct binary_search){0});
    return symbols;
}

void symbols_search_also(struct symbols *symbols, const struct binary_search *search)
{
    binary_finder_free(symbols->finder);
    symbols->finder = binary_finder_new(search);
}

static void known_free(struct known_object *known)
{
    for (size_t part = 0; part < FACTS_PARTS; part++)
        VEC_FREE(&known->parts[part].records);
    facts_free(&known->facts);
    int_map_free(&known->place_at);
    int_map_free(&known->listing_at);
    binary_close(known->binary);
    VEC_FREE(&known->named.all);
    free(known);
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    VEC_EACH (known, &symbols->objects)
        known_free(*known);
    VEC_FREE(&symbols->objects);
    string_pool_free(&symbols->strings);
    string_pool_free(&symbols->keys);
    int_map_free(&symbols->indexed);
    binary_finder_free(symbols->finder);
    buffer_free(&symbols->scratch);
    free(symbols);
}

struct string_pool *store_strings(struct symbols *symbols)
{
    return &symbols->strings;
}

static struct known_object *find_or_add(struct symbols *symbols, const struct recording *recording,
                                        const struct object *object)
{
    struct buffer *key = &symbols->scratch;
    buffer_truncate(key, 0);
    buffer_append(key, &recording, sizeof recording);
    sealed_key(object, key);
    uint32_t number = string_pool_add(&symbols->keys, key->data, key->size);
    if (number == symbols->objects.count) {
        struct known_object *known = xcalloc(1, sizeof *known);
        known->symbols = symbols;
        known->build = string_pool_intern(&symbols->strings, buffer_text(key) + sizeof recording);
        VEC_PUSH(&symbols->objects, known);
    }
    return symbols->objects.items[number];
}

static void index_recording(struct symbols *symbols, const struct recording *recording)
{
    struct wire_reader reader;
    wire_reader_init(&reader, recording->file.data, recording->file.size);
    reader.offset = recording->sealed_offset;
    struct int_map seen = {0};
    size_t released = 0;
    struct wire_record record;
    for (enum wire_step step; (step = wire_next(&reader, &record)) != WIRE_END;) {
        if (record.offset - released > RELEASE_BYTES) {
            file_view_release(&recording->file, released, record.offset - released);
            released = record.offset;
        }
        enum facts_part part = step == WIRE_RECORD ? sealed_part(record.type) : FACTS_PARTS;
        /* Recordings that were joined by cat repeat themselves. */
        if (part == FACTS_PARTS ||
            (*int_map_slot(&seen, record.size << 32 | wire_u64(record.body, "crc", 0)))++)
            continue;
        struct object object = sealed_object(record.body);
        struct known_object *known = find_or_add(symbols, recording, &object);
        VEC_PUSH(&known->parts[part].records,
                 {record.bytes, record.size, sealed_expanded_bytes(record.body)});
        free(object.path);
        free(object.build_id);
    }
    int_map_free(&seen);
    wire_reader_free(&reader);
}

struct known_object *store_object(struct symbols *symbols, const struct run *run, const struct object *object)
{
    if (run->recording && (*int_map_slot(&symbols->indexed, (uintptr_t)run->recording))++ == 0)
        index_recording(symbols, run->recording);
    struct known_object *known = find_or_add(symbols, run->recording, object);
    /* Copies of one build share their facts, and any of them that is still there will do. */
    if (known->missing && !text_equal(known->object->path, object->path))
        known->missing = NULL;
    if (!known->binary && !known->missing)
        known->object = object;
    return known;
}

static int fullest_last(const void *left, const void *right)
{
    const struct stored_record *a = left, *b = right;
    if (a->expanded_bytes != b->expanded_bytes)
        return ORDER(a->expanded_bytes, b->expanded_bytes);
    return a->size != b->size ? ORDER(a->size, b->size) : memcmp(a->bytes, b->bytes, a->size);
}

/* Reads the part's sealed records, the first time. Where they disagree, as a stripped copy does with its
 * original, the last one read holds; so their order is not left to the file. */
static struct known_part *load(struct known_object *known, enum facts_part part)
{
    struct known_part *state = &known->parts[part];
    if (!state->records.count)
        return state;
    struct facts *facts = &known->facts;
    struct wire_decoder decoder = {0};
    VEC_SORT(&state->records, fullest_last);
    VEC_EACH (record, &state->records)
        if (sealed_read(wire_decode(&decoder, record->bytes, record->size), part, &known->symbols->strings,
                        facts))
            state->count = 1;
    wire_decoder_free(&decoder);
    VEC_FREE(&state->records);
    if (part == FACTS_PLACES)
        for (state->count = 0; state->count < facts->places.count; state->count++)
            *int_map_slot(&known->place_at, facts->places.items[state->count].link_addr) = state->count + 1;
    if (part == FACTS_LISTINGS)
        for (state->count = 0; state->count < facts->listings.count; state->count++)
            *int_map_slot(&known->listing_at, facts->listings.items[state->count]->link_addr) =
                state->count + 1;
    state->sealed = state->count;
    return state;
}

static struct binary *binary_of(struct known_object *known)
{
    if (known->binary || known->missing)
        return known->binary;
    struct symbols *symbols = known->symbols;
    struct error err;
    known->binary = binary_open(symbols->finder, known->object, &symbols->strings, &err);
    if (!known->binary)
        known->missing = string_pool_intern(&symbols->strings, err.message);
    return known->binary;
}

const void *known_build(const struct known_object *known)
{
    return known->build;
}

const char *known_missing(const struct known_object *known)
{
    return known->missing;
}

const struct code_summary *symbols_summary(struct symbols *symbols, const struct run *run,
                                           const struct object *object)
{
    struct known_object *known = store_object(symbols, run, object);
    struct known_part *state = load(known, FACTS_SUMMARY);
    struct code_summary *summary = &known->facts.summary;
    if (!state->count && binary_of(known)) {
        binary_summarize(known->binary, summary);
        state->count = 1;
    }
    summary->reason = state->count ? NULL : known->missing;
    if (!state->count)
        summary->text_bytes = UNMEASURED;
    return summary;
}

const symbol_list *known_functions(struct known_object *known)
{
    struct known_part *state = load(known, FACTS_FUNCTIONS);
    if (!state->count && binary_of(known)) {
        VEC_EACH (function, binary_functions(known->binary))
            VEC_PUSH(&known->facts.functions, *function);
        known->facts.compiler = binary_compiler(known->binary);
        state->count = 1;
    }
    return state->count ? &known->facts.functions : NULL;
}

const struct code_functions *symbols_functions(struct symbols *symbols, const struct run *run,
                                               const struct object *object)
{
    struct known_object *known = store_object(symbols, run, object);
    if (!known->has_names && known_functions(known)) {
        known->has_names = true;
        known->named.compiler = known->facts.compiler;
        VEC_EACH (function, &known->facts.functions)
            VEC_PUSH(&known->named.all, store_name(symbols, function, path_base_name(object->path)));
    }
    known->named.reason = known->has_names ? NULL : known->missing;
    return &known->named;
}

struct place known_place(struct known_object *known, uint64_t link_addr, const struct source_call **calls)
{
    struct known_part *state = load(known, FACTS_PLACES);
    struct facts *facts = &known->facts;
    const uint64_t *number = int_map_find(&known->place_at, link_addr);
    struct place place = {.link_addr = link_addr};
    if (number) {
        place = facts->places.items[*number - 1];
    } else if (binary_of(known)) {
        const struct symbol *function = symbol_list_find(binary_functions(known->binary), link_addr);
        if (function)
            place.function = *function;
        place.first_call = (uint32_t)facts->calls.count;
        binary_calls(known->binary, link_addr, &facts->calls);
        place.call_count = (uint32_t)facts->calls.count - place.first_call;
        VEC_PUSH(&facts->places, place);
        *int_map_slot(&known->place_at, link_addr) = ++state->count;
    }
    *calls = place.call_count ? &facts->calls.items[place.first_call] : NULL;
    return place;
}

const struct listing *known_listing(struct known_object *known, const struct symbol *function)
{
    struct known_part *state = load(known, FACTS_LISTINGS);
    const uint64_t *number = int_map_find(&known->listing_at, function->link_addr);
    if (number)
        return known->facts.listings.items[*number - 1];
    if (!binary_of(known))
        return NULL;
    struct listing *listing = binary_listing(known->binary, function);
    VEC_PUSH(&known->facts.listings, listing);
    *int_map_slot(&known->listing_at, function->link_addr) = ++state->count;
    return listing;
}

void store_list_missing(const struct symbols *symbols, string_list *reasons)
{
    VEC_EACH (known, &symbols->objects)
        if ((*known)->missing)
            VEC_PUSH(reasons, xstrdup((*known)->missing));
}

bool store_has_unsealed(const struct symbols *symbols)
{
    VEC_EACH (known, &symbols->objects)
        for (size_t part = 0; part < FACTS_PARTS; part++)
            if ((*known)->parts[part].count > (*known)->parts[part].sealed)
                return true;
    return false;
}

void store_seal(const struct symbols *symbols, struct wire_writer *out)
{
    VEC_EACH (item, &symbols->objects) {
        const struct known_object *known = *item;
        for (enum facts_part part = 0; part < FACTS_PARTS; part++)
            if (known->parts[part].count > known->parts[part].sealed)
                sealed_write(out, known->object, part, &known->facts, known->parts[part].sealed);
    }
}
