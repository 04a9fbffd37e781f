/* Outlines a source file. */
#pragma once

#include "analyzer/outline/outline.h"
#include "analyzer/outline/syntax.h"

/* The first definition is the code outside all functions. Any text is accepted. */
void outline_source(struct outline *outline, const struct syntax *syntax, const char *text);
