/* The symbol store: answers from a recording's sealed records, and turns to the object's file for the rest.
 */
#include "analyzer/symbols/store.h"

#include "analyzer/recording/recording.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/owner.h"
#include "analyzer/symbols/sealed.h"
#include "common/base/text.h"

#include <elf.h>
#include <sys/stat.h>
#include <zlib.h>

struct object_symbols {
    struct symbols *symbols;
    struct object object; /* set when a run asks for it */
    const char *build;
    struct object_code code;
    struct part_state {
        VEC(const struct sealed_record *) records; /* not read yet */
        size_t sealed, count;                      /* of places or listings; 0 or 1 of the others */
    } parts[CODE_PARTS];
    struct int_map place_at, listing_at; /* an index, plus 1 */
    struct binary *binary;
    const char *missing;
    struct code_functions named;
    bool has_names, was_reconsidered;
};

struct symbols {
    struct string_pool strings, keys;
    VEC(struct object_symbols *) objects; /* by the number of their key */
    struct int_map indexed;               /* recordings */
    struct binary_finder *finder;
    struct source_cache sources; /* of scripts */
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

static void object_free(struct object_symbols *entry)
{
    for (size_t part = 0; part < CODE_PARTS; part++)
        VEC_FREE(&entry->parts[part].records);
    object_code_free(&entry->code);
    int_map_free(&entry->place_at);
    int_map_free(&entry->listing_at);
    binary_close(entry->binary);
    VEC_FREE(&entry->named.all);
    free(entry);
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    VEC_FREE_ALL(&symbols->objects, object_free);
    string_pool_free(&symbols->strings);
    string_pool_free(&symbols->keys);
    int_map_free(&symbols->indexed);
    binary_finder_free(symbols->finder);
    source_cache_free(&symbols->sources);
    buffer_free(&symbols->scratch);
    free(symbols);
}

struct string_pool *store_strings(struct symbols *symbols)
{
    return &symbols->strings;
}

static struct object_symbols *find_or_add(struct symbols *symbols, const struct recording *recording,
                                          const struct object *object)
{
    struct buffer *key = &symbols->scratch;
    buffer_truncate(key, 0);
    buffer_append(key, &recording, sizeof recording);
    sealed_key(object, key);
    uint32_t number = string_pool_add(&symbols->keys, key->data, key->size);
    if (number == symbols->objects.count) {
        struct object_symbols *entry = xcalloc(1, sizeof *entry);
        entry->symbols = symbols;
        entry->build = string_pool_intern(&symbols->strings, buffer_text(key) + sizeof recording);
        VEC_PUSH(&symbols->objects, entry);
    }
    return symbols->objects.items[number];
}

static void index_recording(struct symbols *symbols, const struct recording *recording)
{
    struct int_map seen = {0};
    VEC_EACH (record, &recording->sealed) {
        enum code_part part = sealed_part(record->type);
        /* Recordings that were joined by cat repeat themselves. */
        if (part == CODE_PARTS || (*int_map_slot(&seen, record->range.size << 32 | record->crc))++)
            continue;
        struct object_symbols *entry = find_or_add(symbols, recording, &record->object);
        VEC_PUSH(&entry->parts[part].records, record);
    }
    int_map_free(&seen);
}

struct object_symbols *store_object(struct symbols *symbols, const struct run *run,
                                    const struct object *object)
{
    if (run->recording && (*int_map_slot(&symbols->indexed, (uintptr_t)run->recording))++ == 0)
        index_recording(symbols, run->recording);
    struct object_symbols *entry = find_or_add(symbols, run->recording, object);
    /* Copies of one build share their code, and any of them that is still there will do. */
    if (entry->missing && !text_equal(entry->object.path, object->path))
        entry->missing = NULL;
    if (!entry->binary && !entry->missing)
        entry->object = *object;
    return entry;
}

static int fullest_last(const void *left, const void *right)
{
    const struct sealed_record *a = *(const struct sealed_record *const *)left;
    const struct sealed_record *b = *(const struct sealed_record *const *)right;
    size_t a_bytes = sealed_expanded_bytes(a), b_bytes = sealed_expanded_bytes(b);
    return ORDER(a_bytes, b_bytes) ?: ORDER(a->crc, b->crc);
}

/* Reads the part's sealed records, the first time. Where they disagree, as a stripped copy does with its
 * original, the last one read holds; so their order is not left to the file. */
static struct part_state *read_sealed(struct object_symbols *entry, enum code_part part)
{
    struct part_state *state = &entry->parts[part];
    if (!state->records.count)
        return state;
    struct object_code *code = &entry->code;
    VEC_SORT(&state->records, fullest_last);
    VEC_EACH (record, &state->records)
        if (sealed_read(*record, &entry->symbols->strings, code))
            state->count = 1;
    VEC_FREE(&state->records);
    if (part == PART_PLACES)
        for (state->count = 0; state->count < code->places.count; state->count++)
            *int_map_slot(&entry->place_at, code->places.items[state->count].link_addr) = state->count + 1;
    if (part == PART_LISTINGS)
        for (state->count = 0; state->count < code->listings.count; state->count++)
            *int_map_slot(&entry->listing_at, code->listings.items[state->count]->link_addr) =
                state->count + 1;
    state->sealed = state->count;
    return state;
}

static struct binary *binary_of(struct object_symbols *entry)
{
    if (entry->binary || entry->missing)
        return entry->binary;
    struct symbols *symbols = entry->symbols;
    struct error err;
    entry->binary = binary_open(symbols->finder, &entry->object, &symbols->strings, &err);
    if (!entry->binary)
        entry->missing = string_pool_intern(&symbols->strings, err.message);
    return entry->binary;
}

/* Whether the files now have debug information that they lacked when the object was sealed. */
static bool files_know_more(struct object_symbols *entry)
{
    if (!binary_of(entry)) {
        entry->missing = NULL;
        return false;
    }
    call_list calls = {0};
    binary_compiler(entry->binary);
    VEC_EACH (place, &entry->code.places) {
        calls.count = 0;
        binary_calls(entry->binary, place->link_addr, &calls);
    }
    VEC_FREE(&calls);
    return binary_problems(entry->binary)->count < entry->code.problems.count;
}

/* What was sealed without a debug file gives way once that is there. */
static struct part_state *load(struct object_symbols *entry, enum code_part part)
{
    if (part != PART_SUMMARY && !entry->was_reconsidered) {
        entry->was_reconsidered = true;
        read_sealed(entry, PART_PLACES);
        if (entry->code.problems.count && files_know_more(entry)) {
            for (enum code_part each = PART_FUNCTIONS; each < CODE_PARTS; each++) {
                VEC_FREE(&entry->parts[each].records);
                entry->parts[each] = (struct part_state){0};
            }
            entry->code.places.count = entry->code.calls.count = entry->code.problems.count = 0;
            int_map_free(&entry->place_at);
        }
    }
    return read_sealed(entry, part);
}

static void note_problems(struct object_symbols *entry)
{
    VEC_EACH (problem, binary_problems(entry->binary)) {
        const char *text = string_pool_intern(&entry->symbols->strings, *problem);
        bool is_known = false;
        VEC_EACH (known, &entry->code.problems)
            is_known |= *known == text;
        if (!is_known)
            VEC_PUSH(&entry->code.problems, text);
    }
}

const problem_list *object_problems(const struct object_symbols *entry)
{
    return &entry->code.problems;
}

const void *object_build(const struct object_symbols *entry)
{
    return entry->build;
}

const struct elf_file *object_open_file(const struct object_symbols *entry, const struct elf_file **debug)
{
    *debug = NULL;
    return entry->binary ? binary_file(entry->binary, debug) : NULL;
}

const char *object_missing(const struct object_symbols *entry)
{
    return entry->missing;
}

const struct code_summary *symbols_summary(struct symbols *symbols, const struct run *run,
                                           const struct object *object)
{
    struct object_symbols *entry = store_object(symbols, run, object);
    struct part_state *state = load(entry, PART_SUMMARY);
    struct code_summary *summary = &entry->code.summary;
    if (!state->count && binary_of(entry)) {
        binary_summarize(entry->binary, summary);
        state->count = 1;
    }
    summary->reason = state->count ? NULL : entry->missing;
    if (!state->count)
        summary->text_bytes = UNMEASURED;
    return summary;
}

const symbol_list *object_functions(struct object_symbols *entry)
{
    struct part_state *state = load(entry, PART_FUNCTIONS);
    if (!state->count && binary_of(entry)) {
        VEC_EACH (function, binary_functions(entry->binary))
            VEC_PUSH(&entry->code.functions, *function);
        entry->code.compiler = binary_compiler(entry->binary);
        state->count = 1;
        /* Problems are sealed with the places, so there must be one. */
        const struct source_call *unused;
        if (binary_problems(entry->binary)->count)
            object_place(entry, 0, &unused);
    }
    return state->count ? &entry->code.functions : NULL;
}

const char *symbols_compiler(struct symbols *symbols, const struct run *run, const struct object *object)
{
    struct object_symbols *entry = store_object(symbols, run, object);
    return object_functions(entry) ? entry->code.compiler : NULL;
}

const struct code_functions *symbols_functions(struct symbols *symbols, const struct run *run,
                                               const struct object *object)
{
    struct object_symbols *entry = store_object(symbols, run, object);
    if (!entry->has_names && object_functions(entry)) {
        entry->has_names = true;
        enum code_owner owner = object_owner(object->path);
        VEC_EACH (function, &entry->code.functions)
            VEC_PUSH(&entry->named.all, function_of_symbol(&symbols->strings, function, object->path, owner,
                                                           (struct definition){0}));
    }
    entry->named.reason = entry->has_names ? NULL : entry->missing;
    return &entry->named;
}

struct place object_place(struct object_symbols *entry, uint64_t link_addr, const struct source_call **calls)
{
    struct part_state *state = load(entry, PART_PLACES);
    struct object_code *code = &entry->code;
    const uint64_t *number = int_map_find(&entry->place_at, link_addr);
    struct place place = {.link_addr = link_addr};
    if (number) {
        place = code->places.items[*number - 1];
    } else if (binary_of(entry)) {
        const struct symbol *function = symbol_list_find(binary_functions(entry->binary), link_addr);
        if (function)
            place.function = *function;
        place.first_call = (uint32_t)code->calls.count;
        binary_calls(entry->binary, link_addr, &code->calls);
        place.call_count = (uint32_t)code->calls.count - place.first_call;
        VEC_PUSH(&code->places, place);
        note_problems(entry);
        *int_map_slot(&entry->place_at, link_addr) = ++state->count;
    }
    *calls = place.call_count ? &code->calls.items[place.first_call] : NULL;
    return place;
}

static const struct listing *find_listing(struct object_symbols *entry, uint64_t key)
{
    load(entry, PART_LISTINGS);
    const uint64_t *number = int_map_find(&entry->listing_at, key);
    return number ? entry->code.listings.items[*number - 1] : NULL;
}

static const struct listing *add_listing(struct object_symbols *entry, struct listing *listing)
{
    VEC_PUSH(&entry->code.listings, listing);
    *int_map_slot(&entry->listing_at, listing->link_addr) = ++entry->parts[PART_LISTINGS].count;
    return listing;
}

const struct listing *object_listing(struct object_symbols *entry, const struct symbol *function)
{
    const struct listing *listing = find_listing(entry, function->link_addr);
    return listing || !binary_of(entry) ? listing
                                        : add_listing(entry, binary_listing(entry->binary, function));
}

static struct object_symbols *scripts_of(struct symbols *symbols, const struct run *run)
{
    char *path = xformat(SCRIPT_OBJECT_PREFIX "%s", run->id);
    struct object object = {.path = (char *)string_pool_take(&symbols->strings, path)};
    return store_object(symbols, run, &object);
}

/* It stands in for an address. */
static uint64_t script_key(const struct function *function)
{
    char *text = xformat("%s\n%s\n%u:%u", function->name, function->file, function->line, function->column);
    uint64_t key = crc32(0, (const unsigned char *)text, (unsigned)strlen(text));
    free(text);
    return key;
}

const struct listing *store_script(struct symbols *symbols, const struct run *run,
                                   const struct function *function)
{
    return find_listing(scripts_of(symbols, run), script_key(function));
}

const struct listing *store_read_script(struct symbols *symbols, const struct run *run,
                                        const struct function *function, const line_numbers *sampled)
{
    struct listing *listing =
        source_list_script(&symbols->sources, run, function, sampled, &symbols->strings);
    listing->link_addr = script_key(function);
    return add_listing(scripts_of(symbols, run), listing);
}

/* A script has no symbols to miss. */
static bool is_script(const char *path)
{
    struct stat info;
    char start[SELFMAG + 1];
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && file_read_short(path, start, sizeof start) &&
           start[0] != ELFMAG0;
}

void store_list_missing(const struct symbols *symbols, string_list *reasons)
{
    VEC_EACH (item, &symbols->objects) {
        const char *path = (*item)->object.path, *reason = (*item)->missing;
        /* Runtimes come without the debug files that they name, as the system's libraries do. */
        bool is_runtime = object_owner(path) == OWNER_RUNTIME;
        if ((*item)->binary)
            VEC_EACH (problem, binary_problems((*item)->binary))
                if (!is_runtime || !text_ends_with(*problem, "was not found"))
                    string_list_add(reasons, "some debug information: %s", *problem);
        if (!reason || (!(*item)->object.build_id && is_script(path)))
            continue;
        bool is_sentence = text_starts_with(reason, path) && text_starts_with(reason + strlen(path), " is ");
        VEC_PUSH(reasons,
                 is_sentence ? xformat("%s, which%s", path, reason + strlen(path)) : xstrdup(reason));
    }
}

bool store_has_unsealed(const struct symbols *symbols)
{
    VEC_EACH (entry, &symbols->objects)
        for (size_t part = 0; part < CODE_PARTS; part++)
            if ((*entry)->parts[part].count > (*entry)->parts[part].sealed)
                return true;
    return false;
}

void store_seal(const struct symbols *symbols, struct wire_writer *out)
{
    VEC_EACH (item, &symbols->objects) {
        const struct object_symbols *entry = *item;
        for (enum code_part part = 0; part < CODE_PARTS; part++)
            if (entry->parts[part].count > entry->parts[part].sealed)
                sealed_write(out, &entry->object, part, &entry->code, entry->parts[part].sealed);
    }
}
