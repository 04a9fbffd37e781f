/* Recognises the work that runtimes do for a program: collecting, compiling, allocating and loading. */
#pragma once

#include "analyzer/symbols/function.h"

/* What a runtime's own thread is for. Its samples belong to no function of the program. */
enum thread_role { THREAD_COLLECTS, THREAD_COMPILES, RUNTIME_THREADS, THREAD_RUNS_PROGRAM = RUNTIME_THREADS };

enum runtime_work { WORK_OTHER, WORK_COLLECTING, WORK_COMPILING, WORK_ALLOCATING, WORK_LOADING_CLASSES };

/* The work that a call to this function begins. */
enum runtime_work work_of_function(const struct function *function);

/* THREAD_RUNS_PROGRAM for any function or name that does not mark one of a runtime's own threads. */
enum thread_role role_of_function(const struct function *function);
enum thread_role role_of_thread(const char *name);

/* Whether it is the code at the top level of a script, which runs when that is imported. */
bool function_is_module(const struct function *function);

/* The name that a script is imported by, as near as its path tells. The caller frees it. */
NEVER_NULL char *module_name_of(const struct function *function);
