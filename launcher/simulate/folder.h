/* The temporary folder in which a simulated run's programs leave their files; start.h names them. */
#pragma once

#include "common/base/error.h"
#include "common/base/vec.h"

#include <stdint.h>

/* What one process did under one program. */
struct simulated_program {
    uint64_t t; /* when the program started, in this process or in the one that forked it */
    uint32_t pid;
    bool executed;     /* by this process, which has a note of it */
    string_list parts; /* the paths of its counts */
};
typedef VEC(struct simulated_program) simulated_program_list;

/* Returns its path, for the caller to free, or NULL. */
char *simulation_folder_make(const char *valgrind, struct error *err);

/* In order of time, and then each before those that it forked. */
simulated_program_list simulation_folder_list(const char *folder);
void simulated_program_list_free(simulated_program_list *programs);

/* For the caller to free. */
NEVER_NULL char *simulation_file(const char *folder, const struct simulated_program *program,
                                 const char *extension);

bool simulated_program_is_running(const char *folder, const struct simulated_program *program);

/* Valgrind ends a program whose files it cannot write. So if any is still running, the folder goes later. */
void simulation_folder_remove(const char *folder);
