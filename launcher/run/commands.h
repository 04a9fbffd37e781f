/* The commands that the launcher itself has. Each takes its own name as argv[0]. */
#pragma once

int run_main(int argc, char **argv);
int events_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
