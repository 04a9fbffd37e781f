/* A run as `show` prints it. */
#pragma once

#include "analyzer/render/table.h"
#include "analyzer/symbols/symbols.h"
#include "common/base/units.h"

struct run_summary {
    const struct terminal *terminal;
    struct symbols *symbols;
    const struct run *run;
    bool every_process; /* one row each, and every condition */
    bool is_example;    /* it stands for several runs */
};

void summary_print(const struct run_summary *summary);

/* Its sections. Each prints nothing if it has nothing to say. */
void summary_print_cpus(const struct run_summary *summary);
void summary_print_counts(const struct run_summary *summary);
void summary_print_jobs(const struct run_summary *summary);
void summary_print_processes(const struct run_summary *summary);
void summary_print_profile(const struct run_summary *summary);
void summary_print_thread_times(const struct run_summary *summary);
void summary_print_runtimes(const struct run_summary *summary);
void summary_heading(const struct terminal *terminal, const char *title);

/* "exit 1", "SIGSEGV", or "" if unknown. */
struct human exit_text(struct exit_status exit);
