/* Measures all the files that a configuration names. */
#pragma once

#include "analyzer/size/report/config.h"

/* The files that --debug-file names, each of which must belong to some input. */
typedef VEC(struct given_debug_file {
    struct elf_file *file;
    bool used;
}) debug_file_list;

/* Fills an empty list, which the caller closes whatever the result. */
MUST_CHECK bool debug_files_open(debug_file_list *list, const string_list *paths, struct error *err);
/* Gives the input the one that belongs to it, if any does. */
void debug_files_offer(debug_file_list *list, struct size_input *input);
MUST_CHECK bool debug_files_check_used(const debug_file_list *list, struct error *err);
void debug_files_close(debug_file_list *list);

MUST_CHECK bool size_measure(const struct size_config *config, struct size_tally *tally, struct error *err);

/* Scans each file in turn, and shows it to `visit` until that fails. Adds to `warnings` as a tally would. */
typedef bool scan_visitor(void *context, const char *path, struct size_scan *scan,
                          const struct string_pool *labels, struct error *err);
MUST_CHECK bool size_visit_scans(const struct size_config *config, scan_visitor *visit, void *context,
                                 string_list *warnings, struct error *err);
