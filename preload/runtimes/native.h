/* A program with no managed runtime: which allocator it has, and glibc malloc's peak. */
#pragma once

#include "preload/runtimes/adapter.h"

/* Before `main`: at exit, the loader's lock may be taken. */
void native_start(void);

/* Sends the process's `runtime` record, and fills in `report` if `wants_figures`. */
void native_finish(bool wants_figures, bool orderly, struct gc_report *report);
