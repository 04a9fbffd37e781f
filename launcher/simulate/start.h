/* Starts one program under Valgrind. The sampler's program does it, for the command and again at each exec in
 * its tree, because Valgrind is told that this is its own launcher. */
#pragma once

#include "common/base/vec.h"

/* Each program leaves these in the run's folder, where T is when it started:
 *     T.PID.exec      its executable and then its arguments, each ending with a NUL
 *     T.PID.log       Valgrind's messages
 *     T.PID.out[.N]   the counts, in parts
 * A forked child leaves the last two as well, under its parent's T. */
#define SIMULATION_EXEC "exec"
#define SIMULATION_LOG "log"
#define SIMULATION_COUNTS "out"
/* A link in that folder. */
#define SIMULATION_VALGRIND "valgrind"

/* The command line that starts `command` so. */
string_list simulation_words(const char *folder, char *const *command);

bool simulation_is_asked(int argc, char **argv);
_Noreturn void simulation_start(char **argv);
