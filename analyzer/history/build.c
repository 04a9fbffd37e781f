/* Each stage has a file of its own. */
#include "analyzer/history/build.h"

#include "analyzer/history/stages.h"

bool history_build(struct history *history, const struct history_options *options, struct error *err)
{
    if (!history_place_runs(history, options, err))
        return false;
    history_make_tracks(history);
    history_find_changes(history);
    history_group_findings(history);
    return true;
}
