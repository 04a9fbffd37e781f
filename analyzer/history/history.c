/* Frees a history, and names its parts. */
#include "analyzer/history/history.h"

void history_free(struct history *history)
{
    VEC_EACH (benchmark, &history->benchmarks) {
        VEC_EACH (point, &benchmark->points)
            VEC_FREE(&point->runs);
        VEC_EACH (track, &benchmark->tracks)
            VEC_FREE(&track->figures);
        VEC_FREE(&benchmark->points);
        VEC_FREE(&benchmark->tracks);
        VEC_FREE(&benchmark->changes);
    }
    VEC_EACH (finding, &history->findings)
        VEC_FREE(&finding->changes);
    VEC_EACH (digest, &history->digests)
        digest_free(digest);
    VEC_FREE(&history->benchmarks);
    VEC_FREE(&history->findings);
    VEC_FREE(&history->digests);
    string_list_free(&history->warnings);
    commit_table_free(&history->commits);
    string_pool_free(&history->texts);
}

const char *history_change_name(enum history_change_kind kind)
{
    static const char *const names[] = {[CHANGE_STEP] = "step",
                                        [CHANGE_DRIFT] = "drift",
                                        [CHANGE_MACHINE] = "machine",
                                        [CHANGE_SCOPE] = "scope"};
    return names[kind];
}

bool history_change_is_worse(const struct history_change *change)
{
    return (change->after > change->before) != change->track->metric->higher_is_better;
}
