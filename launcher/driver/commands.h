/* The driver's commands. Each takes its own name as argv[0] and returns an exit status. */
#pragma once

#define COMMAND(name, function) int function(int argc, char **argv);
#include "launcher/driver/commands.def"
#undef COMMAND
