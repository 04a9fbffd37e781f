/* Fills the embedded page with a title and the report's JSON. */
#include "analyzer/report/page.h"

#include "analyzer/render/escape.h"
#include "analyzer/threads/parallel.h"
#include "common/base/clock.h"
#include "common/base/map.h"

#include <assert.h>
#include <string.h>

#define TURN_NS (10 * NS_PER_MS)

extern const char report_page[];

struct page {
    FILE *out;
    const char *rest;          /* of the embedded page */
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

/* Takes over the value, and replaces what `text` held. */
static const char *text_of(struct buffer *text, json_t *value)
{
    buffer_truncate(text, 0);
    json_dump_callback(value, append_inert, text, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    json_decref(value);
    return text->size ? buffer_text(text) : "null";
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
    fprintf(out, "{\"version\":%s", text_of(&page->text, json_text(ASSAY_VERSION)));
    return page;
}

void page_put(struct page *page, const char *key, json_t *value)
{
    fprintf(page->out, ",\"%s\":%s", key, text_of(&page->text, value));
}

typedef VEC(json_t *) item_list;

/* Printing takes half as long as making, so one turn's items are printed while the next one's are made. */
struct list_writer {
    FILE *out;
    page_item_maker *make;
    void *context;
    size_t count, made, printed;
    item_list making, printing;
    struct buffer text;
};

static void take_turn(void *shared, size_t task)
{
    struct list_writer *w = shared;
    if (task == 0) {
        for (uint64_t end = monotonic_ns() + TURN_NS; w->made < w->count && monotonic_ns() < end;)
            VEC_PUSH(&w->making, w->make(w->context, w->made++));
        return;
    }
    VEC_EACH (item, &w->printing) {
        fputs(w->printed++ ? "," : "", w->out);
        fputs(text_of(&w->text, *item), w->out);
    }
}

void page_put_list(struct page *page, const char *key, size_t count, page_item_maker *make, void *context)
{
    struct list_writer w = {page->out, make, context, count};
    fprintf(page->out, ",\"%s\":[", key);
    while (w.printed < count) {
        parallel_for(2, take_turn, &w);
        VEC_FREE(&w.printing);
        w.printing = w.making;
        w.making = (item_list){0};
    }
    fputs("]", page->out);
    buffer_free(&w.text);
}

static uint32_t intern(struct page *page, json_t *value)
{
    const char *text = text_of(&page->text, value);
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
    fputs(",\"shared\":[", page->out);
    VEC_EACH (value, &page->shared.strings)
        fprintf(page->out, "%s%s", value == page->shared.strings.items ? "" : ",", value->text);
    fprintf(page->out, "]}%s", page->rest);
    buffer_free(&page->text);
    string_pool_free(&page->shared);
    string_pool_free(&page->keys);
    VEC_FREE(&page->shared_by_key);
    free(page);
}
