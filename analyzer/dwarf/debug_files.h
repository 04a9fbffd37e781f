/* The files to which stripping and dwz move a program's symbols and DWARF. Each result is for the caller to
 * close. If it is NULL, and the program tells of such a file, the search has one more problem. */
#pragma once

#include "common/elf/debug_file.h"

/* The separate debug file, from this machine or from debuginfod; or else the file's mini debug info. */
struct elf_file *debug_file_open(const struct elf_file *file, struct debug_search *search);

/* Whether `debug` is what the file keeps in .gnu_debugdata: no DWARF, and only the symbols that its .dynsym
 * lacks. */
bool debug_file_is_mini(const struct elf_file *file, const struct elf_file *debug);

/* The file with the DWARF that `file` has in common with others, by .gnu_debugaltlink or .debug_sup. */
struct elf_file *debug_supplement_open(const struct elf_file *file, struct debug_search *search);
