/* The commands of assay-background. Each takes its name as argv[0] and returns an exit status. */
#pragma once

int start_main(int argc, char **argv);
int stop_main(int argc, char **argv);
