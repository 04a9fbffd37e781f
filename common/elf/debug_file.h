/* Finds the file that holds a stripped program's symbols and DWARF. */
#pragma once

#include "common/base/vec.h"
#include "common/elf/file.h"

/* The search for all the debug files of one program. */
struct debug_search {
    const char *sysroot; /* or NULL: a folder that stands for the root of the program's machine */
    const char *folder;  /* or NULL: one more like those of ASSAY_DEBUG_DIRS */
    bool is_optional;    /* a separate debug file that is simply not installed is no problem */
    /* A sentence for each file that was missing, damaged or of another build. The caller frees them. */
    string_list problems;
};

/* Appends the folders of debug files: the search's own, those that ASSAY_DEBUG_DIRS and the variables of Nix
 * and Guix list with colons between, and the system's. */
void debug_search_roots(const struct debug_search *search, string_list *roots);

/* Adds to the problems. Past the first few, one sentence stands for all. */
void debug_search_report(struct debug_search *search, const char *sentence);

/* The folder that holds `file` once links are followed, without a last slash. The caller frees it. */
NEVER_NULL char *elf_file_folder(const struct elf_file *file);

/* Opens a file that may well not exist. If it does and cannot be read, says why in `problem`. */
struct elf_file *elf_file_try(const char *path, struct error *problem);

/* Looks where gdb does, by build ID and by the name in .gnu_debuglink, and then by the file's own name. Only
 * a match is returned, for the caller to close. Otherwise `problem` names the file that was wanted, or is
 * empty if nothing tells of one.
 */
struct elf_file *elf_debug_file_find(const struct elf_file *file, const struct debug_search *search,
                                     struct error *problem);

/* Whether `debug` describes `file`: by build ID or, where there is none, .gnu_debuglink's checksum. */
bool elf_debug_file_matches(const struct elf_file *file, const struct elf_file *debug);
