/* Parameter scans: named lists of values, every combination of which is tried. */
#pragma once

#include "common/base/vec.h"

enum { MOST_COMBINATIONS = 10000 };

struct parameter {
    char *name;
    string_list values; /* at least one */
};

/* A zeroed scan has no parameters, and so one combination. */
typedef VEC(struct parameter) parameter_scan;

/* From NAME=A,B,C, where \, is a comma within a value. */
MUST_CHECK bool scan_add_list(parameter_scan *scan, const char *text, struct error *err);
/* From NAME=FROM..TO, NAME=FROM..TO:STEP or NAME=FROM..TO:xFACTOR. */
MUST_CHECK bool scan_add_range(parameter_scan *scan, const char *text, struct error *err);
void scan_free(parameter_scan *scan);

/* Combinations are numbered from 0; the last parameter varies fastest. */
size_t scan_combinations(const parameter_scan *scan);
const char *scan_value(const parameter_scan *scan, size_t combination, size_t parameter);

/* `text` with each {NAME} replaced. Other braces stay. The caller frees it. */
NEVER_NULL char *scan_substitute(const parameter_scan *scan, size_t combination, const char *text);
