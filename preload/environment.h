/* The environment that a program should have: with --env-selected's variables if it is selected, without
 * them if not, and with the LD_PRELOAD that suits it. */
#pragma once

#include "preload/shim.h"

/* How many entries, with the closing NULL, environment_adjust may write; 0 if there are too many. */
size_t environment_room(char *const *envp);

/* `preload` is from preload_entry_for. */
void environment_adjust(char *const *envp, bool selected, const char *preload, char **adjusted);

/* For a program whose exec no shim saw, or that turned out to be a script's interpreter. */
void environment_adjust_own(void);
