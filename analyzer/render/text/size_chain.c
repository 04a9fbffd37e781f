/* A chain of references, one link a line. */
#include "analyzer/render/text/size_chain.h"

#include "analyzer/render/table.h"

void size_chain_print_text(const char *symbol, const struct reference_chain *chain, FILE *out)
{
    struct terminal terminal = terminal_for(out);
    if (!chain->root) {
        terminal_print(&terminal, TONE_PLAIN, "no chain of references found to %s", symbol);
        fputs("\nIt may be unused, and perhaps share a section with what is used (see -ffunction-sections).\n"
              "Or it is reached in a way that is not followed: as thread-local data, from the unwinding\n"
              "tables, or through a table of offsets.\n",
              out);
    }
    for (size_t i = 0; i < chain->names.count; i++) {
        fputs(i ? "  -> " : "", out);
        terminal_print(&terminal, i + 1 == chain->names.count ? TONE_BOLD : TONE_PLAIN, "%s",
                       chain->names.items[i]);
        if (i == 0)
            terminal_print(&terminal, TONE_DIM, "  (%s)", chain->root);
        fputc('\n', out);
    }
}
