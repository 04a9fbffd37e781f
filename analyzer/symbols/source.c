/* Source files: UTF-8 where they are valid as that, and Latin-1 otherwise. */
#include "analyzer/symbols/source.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/base/utf8.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_SOURCE_BYTES = 64 << 20, MAX_LINE_BYTES = 400, TAB_COLUMNS = 8 };
enum { WHOLE_SCRIPT_LINES = 300, CONTEXT_LINES = 5 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source_text {
    struct source_file file;
    struct buffer contents;
    bool latin1;
    VEC(uint32_t) line_starts;
};

static struct source_file read_source(const char *path, uint64_t built_ns, struct buffer *contents)
{
    struct source_file file = {path, SOURCE_MISSING};
    struct stat info;
    struct error ignored;
    /* The files of /proc claim to be regular, and empty. */
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0 ||
        !file_read(path, MAX_SOURCE_BYTES, contents, &ignored))
        return file;
    uint64_t modified_ns = stat_mtime_ns(&info);
    file.state = built_ns && modified_ns > built_ns ? SOURCE_NEWER : SOURCE_READ;
    file.crc = (uint32_t)crc32(0, (const unsigned char *)contents->data, (unsigned)contents->size);
    return file;
}

bool source_has_changed(const struct source_file *source)
{
    if (source->state == SOURCE_MISSING)
        return false;
    struct buffer contents = {0};
    struct source_file now = read_source(source->path, 0, &contents);
    buffer_free(&contents);
    return now.state != SOURCE_MISSING && now.crc != source->crc;
}

static const struct source_text *load(struct source_cache *cache, const char *path, uint64_t built_ns)
{
    uint64_t *number = int_map_slot(&cache->by_path, (uintptr_t)path);
    if (*number)
        return cache->files.items[*number - 1];
    struct source_text *text = xcalloc(1, sizeof *text);
    VEC_PUSH(&cache->files, text);
    *number = cache->files.count;
    text->file = read_source(path, built_ns, &text->contents);
    if (text->file.state == SOURCE_MISSING)
        return text;
    const char *start = buffer_text(&text->contents), *end = start + text->contents.size;
    text->latin1 = !utf8_valid(start, text->contents.size);
    for (const char *at = start + (text_starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
         at < end;) {
        VEC_PUSH(&text->line_starts, (uint32_t)(at - start));
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        at = newline ? newline + 1 : end;
    }
    return text;
}

/* Appends the line as UTF-8, with its tabs expanded. */
static void decode_line(const struct source_text *text, uint32_t line, struct buffer *out)
{
    const char *at = text->contents.data + text->line_starts.items[line - 1];
    for (size_t column = 0; *at && *at != '\n' && *at != '\r'; at++) {
        unsigned char c = (unsigned char)*at;
        bool starts_character = text->latin1 || (c & 0xc0) != 0x80;
        if (starts_character && out->size >= MAX_LINE_BYTES) {
            buffer_puts(out, "...");
            return;
        }
        size_t width = c == '\t' ? TAB_COLUMNS - column % TAB_COLUMNS : starts_character;
        if (c == '\t')
            buffer_printf(out, "%*s", (int)width, "");
        else if (text->latin1 && c >= 0x80)
            buffer_printf(out, "%c%c", 0xc0 | c >> 6, 0x80 | (c & 0x3f));
        else
            buffer_putc(out, *at);
        column += width;
    }
}

static void list_once(struct listing *listing, const struct source_file *file)
{
    VEC_EACH (source, &listing->sources)
        if (source->path == file->path)
            return;
    VEC_PUSH(&listing->sources, *file);
}

void source_fill_listing(struct source_cache *cache, struct listing *listing, uint64_t built_ns,
                         struct string_pool *strings)
{
    struct buffer line = {0};
    VEC_EACH (row, &listing->lines) {
        if (!row->file)
            continue;
        const struct source_text *text = load(cache, row->file, built_ns);
        list_once(listing, &text->file);
        if (row->line == 0 || row->line > text->line_starts.count)
            continue;
        buffer_truncate(&line, 0);
        decode_line(text, row->line, &line);
        row->text = string_pool_intern(strings, buffer_text(&line));
    }
    buffer_free(&line);
}

/* SIZE_MAX for a line that is blank or not there. */
static size_t indent_of(const struct source_text *text, uint32_t line)
{
    const char *at =
        line - 1 < text->line_starts.count ? text->contents.data + text->line_starts.items[line - 1] : "";
    size_t indent = strspn(at, " \t");
    return strchr("\r\n", at[indent]) ? SIZE_MAX : indent;
}

/* No runtime says where a function ends, so this goes by its indentation. */
static uint32_t last_line(const struct source_text *text, uint32_t first, uint32_t last_sampled)
{
    size_t margin = indent_of(text, first);
    uint32_t last = last_sampled;
    for (uint32_t line = last + 1; line <= text->line_starts.count && line - first <= WHOLE_SCRIPT_LINES;
         line++) {
        size_t indent = indent_of(text, line);
        if (indent <= margin)
            break;
        last = indent == SIZE_MAX ? last : line;
    }
    return last;
}

/* A class file knows only the lines of statements. The signature is the one before that is further left. */
static uint32_t signature_line(const struct source_text *text, uint32_t statement)
{
    size_t margin = indent_of(text, statement);
    for (uint32_t line = statement; margin != SIZE_MAX && line > 0 && statement - line <= CONTEXT_LINES;
         line--)
        if (indent_of(text, line) < margin)
            return indent_of(text, line) ? line : statement;
    return statement;
}

static int number_order(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct listing *source_list_script(struct source_cache *cache, const struct run *run,
                                   const struct function *function, const line_numbers *sampled,
                                   struct string_pool *strings)
{
    char *full =
        *function->file == '/' ? xstrdup(function->file) : xformat("%s/%s", run->cwd, function->file);
    const char *path = string_pool_intern(strings, access(full, F_OK) == 0 ? full : function->file);
    free(full);
    const struct source_text *text = load(cache, path, run->started_unix_ns);
    line_numbers marks = {0};
    if (function->line)
        VEC_PUSH(&marks, text_equal(function->language ? function->language : "", "java")
                             ? signature_line(text, function->line)
                             : function->line);
    VEC_EACH (line, sampled)
        VEC_PUSH(&marks, *line);
    VEC_SORT(&marks, number_order);
    struct listing *listing = xcalloc(1, sizeof *listing);
    listing->name = function->name;
    list_once(listing, &text->file);
    if (marks.count && text->line_starts.count) {
        uint32_t line = marks.items[0], last = last_line(text, line, marks.items[marks.count - 1]);
        uint32_t context = last - line <= WHOLE_SCRIPT_LINES ? WHOLE_SCRIPT_LINES : CONTEXT_LINES;
        VEC_EACH (mark, &marks)
            for (line = MAX(line, *mark > context ? *mark - context : 1);
                 line <= MIN(last, text->line_starts.count) && line <= *mark + context; line++)
                VEC_PUSH(&listing->lines, {0, path, NULL, line});
    }
    VEC_FREE(&marks);
    source_fill_listing(cache, listing, run->started_unix_ns, strings);
    return listing;
}

void source_cache_free(struct source_cache *cache)
{
    VEC_EACH (text, &cache->files) {
        buffer_free(&(*text)->contents);
        VEC_FREE(&(*text)->line_starts);
        free(*text);
    }
    VEC_FREE(&cache->files);
    int_map_free(&cache->by_path);
}
