/* The memory regions that a linker's map or script names. */
#pragma once

#include "analyzer/size/attribute/memory_regions.h"

/* Fills a zeroed struct, which is freed whatever the result, and measures the input against it. The input's
 * symbols supply what a script leaves to --defsym. */
MUST_CHECK bool linker_file_read(struct memory_regions *regions, const char *path, struct size_input *input,
                                 struct error *err);

/* Only lists the regions of a text, which ends with a NUL. An error names the line. A script's INCLUDE is
 * followed only with `follows_includes`. */
struct linker_text {
    const char *path, *text;
    const elf_symbol_list *symbols;
    bool follows_includes;
};

MUST_CHECK bool linker_text_parse(struct memory_regions *regions, const struct linker_text *text,
                                  struct error *err);

/* For linker_text_parse. It adds nothing if the script has no MEMORY command. */
MUST_CHECK bool linker_script_parse(struct memory_regions *regions, const struct linker_text *script,
                                    struct error *err);
