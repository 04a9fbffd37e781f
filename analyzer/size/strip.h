/* A binary as it would ship. */
#pragma once

#include "common/elf/file.h"

/* Runs `TOOL -o COPY PATH` and opens the copy, for the caller to close. It leaves no file behind. */
struct elf_file *stripped_copy(const char *path, const char *tool, struct error *err);
