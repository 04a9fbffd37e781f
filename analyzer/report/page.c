/* Fills the embedded page with a title and the report's JSON. */
#include "analyzer/render/escape.h"
#include "analyzer/render/json/values.h"
#include "analyzer/report/report.h"

#include <assert.h>
#include <string.h>

extern const char report_page[];

/* Writes `page` up to the marker, and returns what follows it. */
static const char *write_until(const char *page, const char *marker, FILE *out)
{
    const char *found = strstr(page, marker);
    assert(found);
    fwrite(page, 1, (size_t)(found - page), out);
    return found + strlen(marker);
}

/* Only "</script" and "<!--" mean anything in a script element, and in JSON a "<" is always in a string. */
static int write_inert(const char *json, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(json[i], out);
    return 0;
}

void report_write_page(json_t *report, const char *title, FILE *out)
{
    if (title)
        json_put(report, "heading", json_text(title));
    struct buffer escaped = {0};
    escape_xml(&escaped, title ? title : json_string_value(json_object_get(report, "title")));
    const char *rest = write_until(report_page, "<!--TITLE-->", out);
    fputs(buffer_text(&escaped), out);
    rest = write_until(rest, "<!--DATA-->", out);
    json_dump_callback(report, write_inert, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    fputs(rest, out);
    buffer_free(&escaped);
}
