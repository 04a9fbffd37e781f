/* The files that orun writes under ORUN_CONFIG_PROFILE. */
#pragma once

#include "analyzer/symbols/symbols.h"

/* Writes NAME.prof.json, and hotspots.html and trace.json in NAME_prof_results/. */
MUST_CHECK bool orun_profile_write(const struct run *run, struct symbols *symbols, const char *name,
                                   struct error *err);
