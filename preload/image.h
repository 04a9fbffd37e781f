/* Describes the program that a process is running. */
#pragma once

#include "preload/shim.h"

/* Sends `image`. */
void image_report(void);

/* Sends `libraries`, if any were loaded since. It takes no lock. */
void image_report_new_libraries(void);

/* Packs `argv`, cut if it would crowd the ring, and the peak size that the process brings to an exec. */
void image_pack_invocation(struct packer *p, char *const *argv);
