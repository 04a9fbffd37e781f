/* Outlines a compiled Java class. */
#pragma once

#include "analyzer/outline/outline.h"

/* Adds a definition, named "java.util.List.add", for each name of a method; overloads and the lambdas within
 * them make one. The bytes are not trusted: nothing is added if they are malformed. */
void outline_class(struct outline *outline, const void *bytes, size_t size);
