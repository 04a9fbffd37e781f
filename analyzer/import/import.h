/* Turns other tools' results into runs. */
#pragma once

#include "analyzer/import/runs.h"
#include "common/harness/harness.h"

#define IMPORT_FORMATS "hyperfine, orun, " HARNESS_NAMES

bool import_format_exists(const char *name);

/* Reads one file's bytes as `importer->format`, or if that is NULL as what they turn out to be. Errors do not
 * name the file. After one, the writer may hold some of its runs. */
MUST_CHECK bool import_bytes(struct importer *importer, const char *bytes, size_t size, struct error *err);

/* Each writes the runs that the source has, if any, and fails only on what is plainly its format. */
typedef bool import_reader(struct importer *importer, struct source *source, struct error *err);
import_reader hyperfine_import, orun_import;
