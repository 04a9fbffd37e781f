/* The environment that a program should have: with --env-selected's variables if it is selected, without
 * them if not, and with the LD_PRELOAD that suits it. */
#pragma once

#include "preload/preload_entry.h"
#include "preload/shim.h"

/* How many bytes environment_adjust needs. */
size_t environment_room(char *const *envp);

/* Returns the new environment, which lies in `room` and points into `envp`. */
char **environment_adjust(char *const *envp, bool selected, enum preload_edit edit, void *room);

/* For a program whose exec no shim saw, or that turned out to be a script's interpreter. */
void environment_adjust_own(void);

/* Takes the shim out of this process's own LD_PRELOAD, for the C library's calls that hand that on. */
void environment_remove_own_preload(void);
