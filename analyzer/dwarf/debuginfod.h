/* Files from debuginfod servers. Nothing is asked of the network unless DEBUGINFOD_URLS names some. */
#pragma once

#include "common/elf/file.h"

enum debuginfod_kind { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

/* The file with this build ID, which is hex or NULL, for the caller to close; or NULL. */
struct elf_file *debuginfod_open(enum debuginfod_kind kind, const char *build_id);
