/* Builds, searches and stores outlines. */
#include "analyzer/outline/outline.h"

#include "common/base/text.h"

#include <inttypes.h>

void outline_free(struct outline *outline)
{
    VEC_FREE(&outline->functions);
    string_pool_free(&outline->texts);
}

const struct outline_function *outline_at_line(const struct outline *outline, uint32_t line)
{
    for (size_t i = VEC_COUNT_UP_TO(&outline->functions, first_line, line); i-- > 0;)
        if (line <= outline->functions.items[i].last_line)
            return &outline->functions.items[i];
    return NULL;
}

/* FNV-1a. Digests are stored, so they cannot follow hash_bytes, which is free to change. */
void digest_bytes(struct digest *digest, const void *bytes, size_t size)
{
    for (const uint8_t *at = bytes; size--; at++)
        digest->shape = (digest->shape ^ *at) * UINT64_C(0x100000001b3);
}

void digest_word(struct digest *digest, const char *word, size_t size)
{
    uint32_t place = string_pool_add(&digest->words, word, size);
    const uint8_t bytes[] = {0xff, (uint8_t)place, (uint8_t)(place >> 8), (uint8_t)(place >> 16)};
    digest_bytes(digest, bytes, sizeof bytes);
}

void outline_add(struct outline *outline, struct outline_function function, struct digest *digest)
{
    struct buffer words = {0};
    VEC_EACH (word, &digest->words.strings)
        buffer_printf(&words, "%s%s", words.size ? " " : "", word->text);
    function.name = string_pool_intern(&outline->texts, function.name);
    function.file = string_pool_intern(&outline->texts, function.file);
    function.words = string_pool_intern(&outline->texts, buffer_text(&words));
    function.shape = digest->shape;
    VEC_PUSH(&outline->functions, function);
    buffer_free(&words);
    string_pool_free(&digest->words);
}

struct method *method_set_add(struct method_set *methods, const char *name, size_t size)
{
    uint32_t index = string_pool_add(&methods->names, name, size);
    if (index == methods->all.count)
        VEC_PUSH(&methods->all, {0});
    return &methods->all.items[index];
}

void outline_add_methods(struct outline *outline, struct method_set *methods, const char *prefix,
                         const char *file)
{
    VEC_EACH (method, &methods->all) {
        char *name = xformat("%s%s", prefix, methods->names.strings.items[method - methods->all.items].text);
        if (outline)
            outline_add(outline, (struct outline_function){name, file, method->first_line, method->last_line},
                        &method->digest);
        else
            string_pool_free(&method->digest.words);
        free(name);
    }
    VEC_FREE(&methods->all);
    string_pool_free(&methods->names);
}

void outline_write(const struct outline *outline, struct buffer *text)
{
    VEC_EACH (d, &outline->functions)
        buffer_printf(text, "%s\t%s\t%" PRIu32 "\t%" PRIu32 "\t0x%" PRIx64 "\t%s\n", d->name, d->file,
                      d->first_line, d->last_line, d->shape, d->words);
}

void outline_read(struct outline *outline, char *text)
{
    enum { NAME, SOURCE, FIRST, LAST, SHAPE, WORDS, CELLS };
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *cells[CELLS];
        for (size_t i = 0; i < CELLS; i++)
            cells[i] = strsep(&line, "\t");
        uint64_t first, last, shape;
        if (cells[WORDS] && text_to_u64(cells[FIRST], &first) && text_to_u64(cells[LAST], &last) &&
            text_to_u64(cells[SHAPE], &shape))
            VEC_PUSH(&outline->functions,
                     {string_pool_intern(&outline->texts, cells[NAME]),
                      string_pool_intern(&outline->texts, cells[SOURCE]), (uint32_t)first, (uint32_t)last,
                      shape, string_pool_intern(&outline->texts, cells[WORDS])});
    }
}
