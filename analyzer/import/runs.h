/* Writes runs that another tool measured. */
#pragma once

#include "common/harness/report.h"
#include "common/wire/usage.h"

/* The import of one file. It borrows everything. */
struct importer {
    struct wire_writer *writer;
    const string_list *tags; /* KEY=VALUE; they replace the file's own */
    const char *name, *date; /* in place of the file's, or NULL */
    const char *path, *format;
    bool among_others; /* other files go into the same recording */
    uint64_t file_id;  /* importing the same file again gives the same runs, which `merge` then keeps once */
    size_t runs;
};

/* It borrows its texts, any of which but `name` may be NULL. */
struct imported_run {
    const char *name, *command;
    struct report_origin origin;
    size_t series;            /* the runs of a file that share it were made together */
    string_list tags, meta;   /* KEY=VALUE */
    uint64_t wall_ns, status; /* or UNMEASURED; the status is as from wait */
    struct usage usage;
    const char *cpu_reason; /* why there is no CPU time */
    bool has_process;       /* records about IMPORTED_PID follow */
    uint64_t first_record;
};

enum { IMPORTED_PID = 1 };

/* One with nothing measured. */
struct imported_run imported_run_new(const char *name);

/* The caller may write records of its own between the two. The second frees the run's lists. */
MUST_CHECK bool imported_run_begin(struct importer *importer, struct imported_run *run, struct error *err);
void imported_run_end(struct importer *importer, struct imported_run *run);

/* `number` times `scale`, or UNMEASURED if that is NaN, negative or absurd. */
uint64_t imported_figure(double number, double scale);
