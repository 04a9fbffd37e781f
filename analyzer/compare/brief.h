/* A function's name, short enough for a sentence or a row. */
#pragma once

/* Returned by value, so that a call can be an argument. */
struct brief {
    char text[160];
};

/* A long name loses its return type, template arguments and parameters: "catalog::rank<…>(…)". */
struct brief brief_name(const char *name);
