/* Turns a symbol into the names that reports show and compare. */
#include "analyzer/names/names.h"
#include "analyzer/symbols/store.h"

#include <inttypes.h>
#include <string.h>

/* The full name, less the hash at the end of Rust's. */
static void name_for_display(struct buffer *out, const char *symbol)
{
    enum { HASH_DIGITS = 16 };
    name_full(out, symbol);
    for (const char *at = buffer_text(out); (at = strstr(at, "::h")); at++) {
        const char *digits = at + strlen("::h");
        if (strspn(digits, "0123456789abcdef") == HASH_DIGITS && strchr(" .", digits[HASH_DIGITS])) {
            buffer_truncate(out, (size_t)(at - out->data));
            return;
        }
    }
}

/* Empties `text` into the store's strings. */
static const char *keep(struct symbols *symbols, struct buffer *text)
{
    const char *kept = string_pool_intern(store_strings(symbols), buffer_text(text));
    buffer_truncate(text, 0);
    return kept;
}

struct code_function store_name(struct symbols *symbols, const struct symbol *symbol, const char *object)
{
    struct code_function function = {
        .link_addr = symbol->link_addr, .size_bytes = symbol->size_bytes, .nameless = !symbol->name};
    struct buffer text = {0};
    if (symbol->name) {
        name_for_display(&text, symbol->name);
        function.name = keep(symbols, &text);
        name_stable(&text, symbol->name);
        function.identity = keep(symbols, &text);
    } else {
        buffer_printf(&text, "%s+0x%" PRIx64, object, symbol->link_addr);
        function.name = function.identity = keep(symbols, &text);
    }
    buffer_free(&text);
    return function;
}
