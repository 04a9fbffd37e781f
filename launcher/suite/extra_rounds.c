/* Asks `compare`, which also knows a server's figures and those that a harness reports. */
#include "launcher/suite/extra_rounds.h"

static bool is_open(const struct buffer *runs, const struct judge *judge)
{
    struct error err;
    struct run_output file;
    if (!run_output_open(&file, &(struct run_options){0}, NULL, &err))
        return false;
    bool open = file_write_all(file.fd, runs->data, runs->size) && judge_needs_runs(judge, &file);
    run_output_close(&file, false);
    return open;
}

bool extra_rounds_go_on(struct extra_rounds *extra, const struct judge *judge,
                        const struct stopping_rule *rule, uint64_t rounds)
{
    bool has_time = rounds < stopping_last_round(rule, rounds, extra->spent_ns);
    if (rounds >= extra->next_look && has_time && is_open(&extra->runs, judge))
        extra->next_look = rounds + 1 + rounds / 2;
    return has_time && rounds < extra->next_look;
}

void extra_rounds_free(struct extra_rounds *extra)
{
    buffer_free(&extra->runs);
}
