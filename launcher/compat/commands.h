/* The stand-ins, and perf's own commands. Each takes its name as argv[0] and returns an exit status. */
#pragma once

int orun_main(int argc, char **argv);
int time_main(int argc, char **argv);
int perf_main(int argc, char **argv);

int perf_version_main(int argc, char **argv);
int perf_list_main(int argc, char **argv);
int perf_record_main(int argc, char **argv);
int perf_stat_main(int argc, char **argv);
