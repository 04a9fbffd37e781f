/* Rebuilds an ELF file that is out of reach, such as a library that was deleted as soon as it was loaded,
 * from a process's memory. It has no sections, so it gives CFI, exported symbols and the build ID. */
#pragma once

#include "launcher/sampler/tasks.h"

/* `maps` are the process's, and `code` is one mapping of the file. Returns a descriptor, or -1. */
int loaded_image_open(const mapping_list *maps, const struct mapping *code);
