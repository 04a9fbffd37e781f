/* The stand-ins, and perf's own commands. Each takes its name as argv[0] and returns an exit status. */
#pragma once

int time_main(int argc, char **argv);
