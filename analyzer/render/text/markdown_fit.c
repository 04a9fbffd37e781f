/* Cuts a document from its end, where the least important parts are. */
#include "analyzer/render/text/markdown_fit.h"

#include "common/base/text.h"

/* The room kept for the note, and for closing what is open. */
enum { ENDING_BYTES = 512, LONGEST_LINE_BYTES = 2000 };

/* Where to cut the line so that no character, escape or entity is split. */
static size_t cut_length(const char *line)
{
    size_t length = LONGEST_LINE_BYTES;
    while (length && ((line[length] & 0xc0) == 0x80 || line[length - 1] == '\\'))
        length--;
    return length;
}

void markdown_print_fitted(const char *markdown, size_t most_bytes, FILE *out)
{
    if (strlen(markdown) <= most_bytes) {
        fputs(markdown, out);
        return;
    }
    size_t room = most_bytes - ENDING_BYTES, open_sections = 0;
    bool in_code = false;
    for (const char *line = markdown; *line;) {
        size_t length = strcspn(line, "\n");
        bool opens = text_starts_with(line, "<details>"), is_cut = length > LONGEST_LINE_BYTES;
        size_t kept = is_cut ? cut_length(line) : length;
        const char *ending = !is_cut ? "\n" : opens ? "…</summary>\n" : "…\n";
        if (kept + strlen(ending) > room)
            break;
        fprintf(out, "%.*s%s", (int)kept, line, ending);
        room -= kept + strlen(ending);
        open_sections += opens;
        in_code ^= text_starts_with(line, "```");
        open_sections -= text_starts_with(line, "</details>");
        line += length + (line[length] == '\n');
    }
    if (in_code)
        fputs("```\n", out);
    for (; open_sections; open_sections--)
        fputs("\n</details>\n", out);
    fputs("\nThis is cut to the length that GitHub takes. Without `--markdown`, `assay compare` shows the "
          "rest.\n",
          out);
}
