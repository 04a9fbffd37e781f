/* The launcher's commands, one a file. Each takes its own name as argv[0] and returns an exit status. */
#pragma once

struct observer;

/* In assay. */
int run_main(int argc, char **argv);

/* In assay-sample. The last is the whole `run` command, with one more observer. */
int doctor_main(int argc, char **argv);
int events_main(int argc, char **argv);
int run_with_observer(int argc, char **argv, const struct observer *extra);

/* In assay-drive. */
int bench_main(int argc, char **argv);
int suite_main(int argc, char **argv);
int bisect_main(int argc, char **argv);
int run_on_target_main(int argc, char **argv);
int fetch_main(int argc, char **argv);

/* In assay-background. */
int start_main(int argc, char **argv);
int stop_main(int argc, char **argv);
int attach_main(int argc, char **argv);
