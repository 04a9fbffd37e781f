/* Both versions of a file are put together again from the diff, and outlined. A removed line belongs to a
 * function of the old version, and any other line to one of the new. */
#include "analyzer/outline/function_diffs.h"

#include "analyzer/outline/source_file.h"
#include "common/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

/* Past the last, the remaining files go without. */
enum { CONTEXT_LINES = 2, LONGEST_LINE_BYTES = 240, MOST_STORED_BYTES = 8 << 20 };
enum { OLD, NEW, VERSIONS };

struct line {
    const char *text;          /* after a mark: ' ', '-' or '+' */
    uint32_t before[VERSIONS]; /* how many lines of each version */
    uint32_t owners[VERSIONS]; /* its function in each version that has it */
    uint32_t function;         /* among the file's `functions` */
};

struct function_diff {
    const struct outline_function *of[VERSIONS]; /* one may be NULL */
    struct buffer hunks;
};

struct changed_file {
    const char *path;
    VEC(struct line) lines;
    struct outline outlines[VERSIONS];
    VEC(struct function_diff) functions; /* those of the new version, and then the removed ones */
};

static bool is_in(const struct line *line, int version)
{
    return *line->text != (version == OLD ? '+' : '-');
}

static bool is_changed(const struct line *line)
{
    return *line->text != ' ';
}

static void outline_version(struct changed_file *file, const struct syntax *syntax, int version)
{
    struct buffer text = {0};
    VEC(struct line *) own = {0};
    VEC_EACH (line, &file->lines) {
        if (is_in(line, version)) {
            buffer_printf(&text, "%s\n", line->text + 1);
            VEC_PUSH(&own, line);
        }
    }
    struct outline *outline = &file->outlines[version];
    outline_source(outline, syntax, buffer_text(&text));
    VEC_EACH (function, &outline->functions)
        for (size_t at = function->first_line - 1; at < MIN(function->last_line, own.count); at++)
            own.items[at]->owners[version] = (uint32_t)(function - outline->functions.items);
    VEC_FREE(&own);
    buffer_free(&text);
}

/* Two functions are one if they have the same name; among overloads, a line that they share decides. */
static void pair_functions(struct changed_file *file)
{
    const struct outline *old = &file->outlines[OLD], *new = &file->outlines[NEW];
    struct int_map by_name = {0};
    VEC_EACH (function, &new->functions) {
        *int_map_slot(&by_name, hash_bytes(function->name, strlen(function->name))) = file->functions.count;
        VEC_PUSH(&file->functions, {{[NEW] = function}});
    }
    uint32_t *partners = xcalloc(old->functions.count, sizeof *partners);
    for (size_t i = 0; i < old->functions.count; i++) {
        const char *name = old->functions.items[i].name;
        const uint64_t *namesake = int_map_find(&by_name, hash_bytes(name, strlen(name)));
        partners[i] = (uint32_t)(namesake ? *namesake : file->functions.count);
        if (!namesake)
            VEC_PUSH(&file->functions, {{0}});
    }
    VEC_EACH (line, &file->lines)
        if (!is_changed(line) && text_equal(old->functions.items[line->owners[OLD]].name,
                                            new->functions.items[line->owners[NEW]].name))
            partners[line->owners[OLD]] = line->owners[NEW];
    for (size_t i = 0; i < old->functions.count; i++)
        file->functions.items[partners[i]].of[OLD] = &old->functions.items[i];
    /* Where a body has moved to another name, what was removed from it goes along. */
    const struct line *shared = NULL;
    VEC_EACH (line, &file->lines) {
        shared = is_changed(line) ? shared : line;
        bool follows =
            shared && shared->owners[NEW] && line->owners[OLD] && shared->owners[OLD] == line->owners[OLD];
        line->function = is_in(line, NEW) ? line->owners[NEW]
                         : follows        ? shared->owners[NEW]
                                          : partners[line->owners[OLD]];
    }
    free(partners);
    int_map_free(&by_name);
}

/* Where neighbouring functions change with no line left between them, git removes them all and then adds them
 * all. This puts each one's new lines after its old ones, and keeps the order of both versions. */
static void gather_changes(struct changed_file *file)
{
    if (!file->lines.items)
        return;
    size_t count = file->lines.count, *past_added = xcalloc(file->functions.count, sizeof *past_added);
    struct line *given = (struct line *)xmemdup(file->lines.items, count * sizeof *given);
    struct line *out = file->lines.items;
    for (size_t at = 0, end; at < count; at = end) {
        for (end = at; end < count && *given[end].text == '-';)
            end++;
        size_t past_removed = end, added = end;
        for (; end < count && *given[end].text == '+'; end++)
            past_added[given[end].function] = end + 1;
        end += end == at;
        while (at < past_removed) {
            uint32_t function = given[at].function;
            /* The top level lies between all the others. */
            size_t past = function ? past_added[function] : 0;
            while (added < past && given[added].function != function)
                *out++ = given[added++];
            while (at < past_removed && given[at].function == function)
                *out++ = given[at++];
            while (added < past)
                *out++ = given[added++];
        }
        while (added < end)
            *out++ = given[added++];
    }
    free(given);
    free(past_added);
}

static void number_lines(struct changed_file *file)
{
    uint32_t counts[VERSIONS] = {0};
    VEC_EACH (line, &file->lines) {
        for (int version = 0; version < VERSIONS; version++) {
            line->before[version] = counts[version];
            counts[version] += is_in(line, version);
        }
    }
}

static void append_hunk(struct buffer *out, const struct line *first, const struct line *last)
{
    buffer_puts(out, "@@");
    for (int version = 0; version < VERSIONS; version++) {
        uint32_t count = last->before[version] + is_in(last, version) - first->before[version];
        buffer_printf(out, " %c%" PRIu32 ",%" PRIu32, "-+"[version], first -> before[version] + (count > 0),
                      count);
    }
    buffer_puts(out, " @@\n");
    for (const struct line *line = first; line <= last; line++)
        buffer_printf(out, "%.*s\n", (int)MIN(strcspn(line->text, "\r"), LONGEST_LINE_BYTES), line->text);
}

static void find_hunks(struct changed_file *file)
{
    const struct line *lines = file->lines.items;
    for (size_t at = 0; at < file->lines.count; at++) {
        if (!is_changed(&lines[at]))
            continue;
        uint32_t function = lines[at].function;
        size_t first = at, end = at + 1;
        while (first && at - first < CONTEXT_LINES && !is_changed(&lines[first - 1]) &&
               lines[first - 1].function == function)
            first--;
        for (;
             end < file->lines.count && end - at <= 2 * CONTEXT_LINES + 1 && lines[end].function == function;
             end++)
            at = is_changed(&lines[end]) ? end : at;
        append_hunk(&file->functions.items[function].hunks, &lines[first],
                    &lines[MIN(end - 1, at + CONTEXT_LINES)]);
    }
}

/* The outlines of Java and C# come from compiled code, but their methods look like C's functions. */
static const struct syntax *syntax_for(const char *path)
{
    return syntax_of(text_ends_with(path, ".java") || text_ends_with(path, ".cs") ? ".c" : path);
}

/* Leaves the file zeroed. */
static void finish_file(struct changed_file *file, struct buffer *stored)
{
    const struct syntax *syntax = file->path && file->lines.count ? syntax_for(file->path) : NULL;
    if (syntax && stored->size < MOST_STORED_BYTES) {
        for (int version = 0; version < VERSIONS; version++)
            outline_version(file, syntax, version);
        pair_functions(file);
        gather_changes(file);
        number_lines(file);
        find_hunks(file);
    }
    VEC_EACH (function, &file->functions) {
        if (!function->hunks.size)
            continue;
        buffer_printf(stored, "=%s\t%s", file->path, (function->of[NEW] ?: function->of[OLD])->name);
        for (int version = 0; version < VERSIONS; version++) {
            const struct outline_function *of = function->of[version];
            buffer_printf(stored, "\t%" PRIu32 "\t%" PRIu32, of ? of->first_line : 0, of ? of->last_line : 0);
        }
        buffer_printf(stored, "\n%s", buffer_text(&function->hunks));
        buffer_free(&function->hunks);
    }
    for (int version = 0; version < VERSIONS; version++)
        outline_free(&file->outlines[version]);
    VEC_FREE(&file->functions);
    VEC_FREE(&file->lines);
    *file = (struct changed_file){0};
}

void function_diffs_write(char *diff, struct buffer *stored)
{
    struct changed_file file = {0};
    bool in_hunk = false;
    for (char *line; (line = strsep(&diff, "\n"));) {
        if (text_starts_with(line, "diff ")) {
            finish_file(&file, stored);
            in_hunk = false;
        } else if (text_starts_with(line, "@@")) {
            in_hunk = true;
        } else if (in_hunk && *line && strchr(" +-", *line)) {
            VEC_PUSH(&file.lines, {line});
        } else if (text_starts_with(line, "--- a/") || text_starts_with(line, "+++ b/")) {
            line += strlen("+++ b/");
            file.path = strsep(&line, "\t");
        }
    }
    finish_file(&file, stored);
}

/* "sort" for "Registry._x.sort", "ns::List<int>::sort(int) const", "List#sort" and "sort.part.0". */
static char *last_word(const char *name)
{
    const char *word = "";
    size_t length = 0;
    for (long depth = 0; *name && !(*name == '(' && length && !depth && name[-1] != '.'); name++) {
        depth += (*name == '<') - (*name == '>');
        size_t size = 0;
        while (isalnum((unsigned char)name[size]) || (name[size] && strchr("_$~?!", name[size])))
            size++;
        if (length && name[-1] == '.' && words_hold("part isra constprop cold lto_priv", name, size))
            break;
        if (size && depth <= 0) {
            word = name;
            length = size;
        }
        name += size ? size - 1 : 0;
    }
    return xmemdup(word, length);
}

static bool ends_with_path(const char *path, const char *end)
{
    size_t extra = strlen(path) - strlen(end);
    return text_ends_with(path, end) && (!extra || path[extra - 1] == '/');
}

/* How well the fields of a stored heading fit the place; 0 if they do not. */
static size_t fit_of(const string_list *fields, const struct function_place *place, const char *word)
{
    const char *path = fields->items[0], *name = fields->items[1];
    char *own_word = last_word(name);
    bool named = text_equal(own_word, word), holds[VERSIONS];
    free(own_word);
    for (int version = 0; version < VERSIONS; version++)
        holds[version] = place->line >= strtoul(fields->items[2 + 2 * version], NULL, 10) &&
                         place->line <= strtoul(fields->items[3 + 2 * version], NULL, 10);
    if (!place->file)
        return named && *name;
    /* A compiler may have been given "../src/a.c", and Java names a file from the root package. */
    const char *file = place->file;
    while (text_starts_with(file, "./") || text_starts_with(file, "../"))
        file = strchr(file, '/') + 1;
    if (!ends_with_path(file, path) && !ends_with_path(path, file))
        return 0;
    size_t fit = 0;
    if (named)
        fit = !place->line || holds[NEW] ? 3 : holds[OLD] ? 2 : 0;
    else if (*name && *word && place->line)
        fit = holds[NEW]; /* a closure, or a name that a macro made */
    return fit ? 4 * MIN(strlen(path), strlen(file)) + fit : 0;
}

char *function_diffs_find(const char *stored, const struct function_place *place)
{
    char *word = last_word(place->name), *found = NULL;
    size_t best = 0;
    for (const char *at = stored, *next; *at == '='; at = next) {
        next = strstr(at, "\n=");
        next = next ? next + 1 : at + strlen(at);
        const char *hunks = strchrnul(at, '\n');
        char *heading = xmemdup(at + 1, (size_t)(hunks - at - 1));
        string_list fields = {0};
        string_list_split(&fields, heading, '\t');
        size_t fit = fields.count == 2 + 2 * VERSIONS ? fit_of(&fields, place, word) : 0;
        if (fit && fit >= best) {
            free(found);
            found = fit == best ? NULL
                                : xformat("--- a/%s\n+++ b/%s%.*s", fields.items[0], fields.items[0],
                                          (int)(next - hunks), hunks);
            best = fit;
        }
        string_list_free(&fields);
        free(heading);
    }
    free(word);
    return found;
}
