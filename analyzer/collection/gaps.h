/* What a merge lacks: shards that are missing or unfinished, and runs that were cut short. */
#pragma once

#include "analyzer/collection/merge.h"

/* Appends one sentence for each. The list owns them. */
void gaps_describe(const merged_run_list *runs, string_list *gaps);
