/* Reads a build ID with a few small reads: the launcher carries no libelf. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { BUILD_ID_MAX_BYTES = 64 };

/* Returns its length, or 0 if the file has none or is not ELF in this machine's byte order. */
size_t build_id_read(int fd, unsigned char id[BUILD_ID_MAX_BYTES]);

/* False too if it cannot be read. */
bool file_is_elf(const char *path);
