/* Writes the embedded page with its JSON, which is one object. Members go out as they come, so that a page of
 * thousands of benchmarks is never in memory. Every function takes over the value that it is given. */
#pragma once

#include "analyzer/render/json/values.h"
#include "common/base/buffer.h"

struct page;

NEVER_NULL struct page *page_begin(const char *title, FILE *out);
void page_put(struct page *page, const char *key, json_t *value);

/* A member that is an array. Its items are made one at a time and in order, though not always on this thread.
 */
typedef json_t *page_item_maker(void *context, size_t index);
void page_put_list(struct page *page, const char *key, size_t count, page_item_maker *make, void *context);

/* What many benchmarks have alike is written once, in the member "shared". This returns the value's position
 * there, as a new reference. */
json_t *page_share(struct page *page, json_t *value);

/* The same for a value that is costly to make: `key` is any bytes that determine it. The first returns NULL
 * until the second has been called with that key. */
json_t *page_find_shared(const struct page *page, const struct buffer *key);
json_t *page_share_as(struct page *page, const struct buffer *key, json_t *value);

/* Writes the rest, and frees the page. */
void page_end(struct page *page);
