/* The environment that a program should have: with --env-selected's variables if it is selected, without
 * them if not, and without the shim where the loader could not find it and would say so. */
#pragma once

#include "preload/shim.h"

/* How many entries, with the closing NULL, environment_adjust may write; 0 if nothing needs changing. */
size_t environment_room(char *const *envp);

void environment_adjust(char *const *envp, bool selected, char **adjusted);

/* For a program whose exec no shim saw, or that turned out to be a script's interpreter. */
void environment_adjust_own(void);
