/* Prints a diff in colour, or as a block of code. */
#include "analyzer/render/text/cause_diffs.h"

#include "analyzer/render/escape.h"
#include "common/base/text.h"

#include <sys/param.h>

enum { MOST_DIFFS = 3, MOST_LINES = 24, HEADER_LINES = 2, TAB_COLUMNS = 4 };

static void print_line(const struct document *document, const char *line)
{
    struct buffer spaced = {0}, escaped = {0};
    for (const char *c = line; *c; c++)
        buffer_append(&spaced, *c == '\t' ? "    " : c, *c == '\t' ? TAB_COLUMNS : 1);
    if (document->markdown) {
        /* Backticks end the block only if they are indented by less than four. */
        escape_terminal(&escaped, buffer_text(&spaced));
        bool like_fence = text_starts_with(line + strspn(line, " "), "```");
        fprintf(document->terminal.out, "%s%s\n", like_fence ? "    " : "", buffer_text(&escaped));
    } else {
        enum tone tone = *line == '+'   ? TONE_GOOD
                         : *line == '-' ? TONE_BAD
                         : *line == '@' ? TONE_DIM
                                        : TONE_PLAIN;
        terminal_line(&document->terminal, tone, "  %s", buffer_text(&spaced));
    }
    buffer_free(&spaced);
    buffer_free(&escaped);
}

static void print_diff(struct document *document, const struct cause *cause, size_t most)
{
    string_list lines = {0};
    string_list_split(&lines, cause->diff, '\n');
    size_t count = lines.count - !*lines.items[lines.count - 1];
    size_t end = HEADER_LINES + MIN(count - HEADER_LINES, most);
    document_open(document, true, "Diff of %s, in %s", cause->subject, lines.items[0] + strlen("--- a/"));
    if (document->markdown)
        fputs("\n```diff\n", document->terminal.out);
    for (size_t i = HEADER_LINES; i < end; i++)
        print_line(document, lines.items[i]);
    if (document->markdown)
        fputs("```\n", document->terminal.out);
    if (end < count)
        document_line(document, TONE_DIM, "… and %zu more, which --all shows.", count - end);
    document_close(document, true);
    string_list_free(&lines);
}

static bool is_repeated(const struct why *why, const struct cause *cause)
{
    for (const struct cause *earlier = why->causes.items; earlier < cause; earlier++)
        if (earlier->diff && text_equal(earlier->diff, cause->diff))
            return true;
    return false;
}

void cause_diffs_print(struct document *document, const struct why *why, bool everything)
{
    size_t shown = 0;
    VEC_EACH (cause, &why->causes)
        if (cause->diff && !is_repeated(why, cause) && (everything || shown++ < MOST_DIFFS))
            print_diff(document, cause, everything ? SIZE_MAX : MOST_LINES);
}
