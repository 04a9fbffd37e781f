/* Makes untrusted text safe for a terminal, without allocating. */
#pragma once

#include <stdbool.h>

/* Writes question marks over the control characters. */
void controls_blank(char *text, bool keep_newlines);
