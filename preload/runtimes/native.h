/* A program with no managed runtime: which allocator it has, and glibc malloc's peak. */
#pragma once

#include "preload/runtimes/adapter.h"

/* Before `main`: at exit, the loader's lock may be taken. */
void native_start(void);

/* Both at exit, when it is clear that no other runtime was used. */
void native_send_runtime(void);
void native_finish(struct gc_report *report);
