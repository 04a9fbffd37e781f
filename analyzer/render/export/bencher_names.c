/* Shortens names in a way that is the same from one export to the next. */
#include "analyzer/render/export/bencher_names.h"

#include "common/base/text.h"

#include <ctype.h>

enum { MOST_BYTES = 64, END_BYTES = 26 };

static bool claim_slug(const char *name, struct string_pool *slugs)
{
    struct buffer slug = {0};
    bool after_gap = false;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        bool is_kept = isalnum(*c) || *c >= 0x80;
        if (is_kept)
            buffer_printf(&slug, "%s%c", after_gap && slug.size ? "-" : "", tolower(*c));
        after_gap = !is_kept;
    }
    size_t known = slugs->strings.count;
    bool is_new = string_pool_add(slugs, buffer_text(&slug), slug.size) == known;
    buffer_free(&slug);
    return is_new;
}

static bool is_inside_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

char *bencher_name(const char *name, struct string_pool *slugs)
{
    size_t length = strlen(name), head = length, tail = length;
    if (length && length <= MOST_BYTES && claim_slug(name, slugs))
        return xstrdup(name);
    if (length > 2 * END_BYTES) {
        for (head = END_BYTES; head && is_inside_character(name[head]);)
            head--;
        for (tail = length - END_BYTES; is_inside_character(name[tail]);)
            tail++;
    }
    for (uint32_t hash = (uint32_t)hash_bytes(name, length);; hash++) {
        char *fitted = xformat("%.*s%s%s-%08x", (int)head, name, head < tail ? "-" : "", name + tail, hash);
        if (claim_slug(fitted, slugs))
            return fitted;
        free(fitted);
    }
}
