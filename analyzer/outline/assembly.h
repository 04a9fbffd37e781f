/* Outlines a .NET assembly. */
#pragma once

#include "analyzer/outline/outline.h"

/* Adds a function, named "List.Add" after its innermost type, for each name of a method; overloads and the
 * lambdas within them make one. The bytes are not trusted. `file` is the assembly's name. */
void outline_assembly(struct outline *outline, const char *file, const void *bytes, size_t size);
