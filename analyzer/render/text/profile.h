/* Profiles for a terminal. */
#pragma once

#include "analyzer/profile/annotation.h"
#include "analyzer/profile/coverage.h"
#include "analyzer/profile/ranking.h"
#include "analyzer/render/table.h"

/* "290 samples of cpu-clock, 290 ms of CPU time at 999 Hz, 3 stacks cut". The caller frees it. */
NEVER_NULL char *profile_summary(const struct profile *profile);

/* That, and the recorder's notes. */
void profile_print_summary(const struct profile *profile, size_t indent, const struct terminal *terminal);

void profile_print_notes(const string_list *notes, size_t indent, const struct terminal *terminal);

/* The first `limit` rows. `subject` heads the column of names; the others appear if any row has them. */
void ranking_print(const struct ranking *ranking, const struct profile *profile, const char *subject,
                   size_t limit, size_t indent, const struct terminal *terminal);

void coverage_print(const struct coverage *coverage, const struct terminal *terminal);

void annotation_print(const struct annotation *annotation, const struct profile *profile, uint32_t function,
                      const struct terminal *terminal);
