/* Fills the embedded page with a title and the report's JSON. */
#include "analyzer/report/page.h"

#include "analyzer/render/escape.h"
#include "common/base/map.h"

#include <assert.h>
#include <string.h>

extern const char report_page[];

struct page {
    FILE *out;
    const char *rest; /* of the embedded page */
    bool in_list;
    size_t list_length;
    struct buffer text;        /* of the value in hand */
    struct string_pool shared; /* as text */
    struct string_pool keys;
    VEC(uint32_t) shared_by_key;
};

static void write_until(struct page *page, const char *marker)
{
    const char *found = strstr(page->rest, marker);
    assert(found);
    fwrite(page->rest, 1, (size_t)(found - page->rest), page->out);
    page->rest = found + strlen(marker);
}

/* Only "</script" and "<!--" mean anything in a script element, and in JSON a "<" is always in a string. */
static int append_inert(const char *json, size_t size, void *text)
{
    const char *end = json + size;
    for (const char *bracket; (bracket = memchr(json, '<', (size_t)(end - json))); json = bracket + 1) {
        buffer_append(text, json, (size_t)(bracket - json));
        buffer_puts(text, "\\u003c");
    }
    buffer_append(text, json, (size_t)(end - json));
    return 0;
}

/* Valid until the next call. */
static const char *text_of(struct page *page, json_t *value)
{
    buffer_truncate(&page->text, 0);
    json_dump_callback(value, append_inert, &page->text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    json_decref(value);
    return page->text.size ? buffer_text(&page->text) : "null";
}

struct page *page_begin(const char *title, FILE *out)
{
    struct page *page = xcalloc(1, sizeof *page);
    page->out = out;
    page->rest = report_page;
    write_until(page, "<!--TITLE-->");
    escape_xml(&page->text, title);
    fputs(buffer_text(&page->text), out);
    write_until(page, "<!--DATA-->");
    fprintf(out, "{\"version\":%s", text_of(page, json_text(ASSAY_VERSION)));
    return page;
}

static void begin_member(struct page *page, const char *key, bool is_list)
{
    fprintf(page->out, "%s,\"%s\":%s", page->in_list ? "]" : "", key, is_list ? "[" : "");
    page->in_list = is_list;
    page->list_length = 0;
}

void page_put(struct page *page, const char *key, json_t *value)
{
    begin_member(page, key, false);
    fputs(text_of(page, value), page->out);
}

void page_put_list(struct page *page, const char *key)
{
    begin_member(page, key, true);
}

static void append_text(struct page *page, const char *text)
{
    fputs(page->list_length++ ? "," : "", page->out);
    fputs(text, page->out);
}

void page_append(struct page *page, json_t *item)
{
    append_text(page, text_of(page, item));
}

static uint32_t intern(struct page *page, json_t *value)
{
    const char *text = text_of(page, value);
    return string_pool_add(&page->shared, text, strlen(text));
}

json_t *page_share(struct page *page, json_t *value)
{
    return json_integer(intern(page, value));
}

json_t *page_find_shared(const struct page *page, const struct buffer *key)
{
    uint32_t number = string_pool_find(&page->keys, buffer_text(key), key->size);
    return number == STRING_POOL_MISSING ? NULL : json_integer(page->shared_by_key.items[number]);
}

json_t *page_share_as(struct page *page, const struct buffer *key, json_t *value)
{
    uint32_t position = intern(page, value);
    if (string_pool_add(&page->keys, buffer_text(key), key->size) == page->shared_by_key.count)
        VEC_PUSH(&page->shared_by_key, position);
    return json_integer(position);
}

void page_end(struct page *page)
{
    page_put_list(page, "shared");
    VEC_EACH (value, &page->shared.strings)
        append_text(page, value->text);
    fprintf(page->out, "]}%s", page->rest);
    buffer_free(&page->text);
    string_pool_free(&page->shared);
    string_pool_free(&page->keys);
    VEC_FREE(&page->shared_by_key);
    free(page);
}
