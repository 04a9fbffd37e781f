/* Reads the counts back from a simulated run. */
#include "launcher/bench/count_spread.h"

#include "common/base/text.h"
#include "common/records/scan.h"

#include <sys/param.h>

/* Counts are steady if they agree to one part in this many. Six rounds are the fewest that ranks can judge.
 */
enum { STEADY_PARTS = 5000, WANDERING_ROUNDS = 6 };

void count_spread_add(struct count_spread *spread, const struct file_view *recording)
{
    uint64_t count = 0;
    struct record_scan scan;
    for (scan_begin(&scan, recording); scan_next(&scan);) {
        if (scan_in_run(&scan) && text_equal(scan.record.type, "simulated")) {
            count += wire_u64(scan.record.body, "instructions", 0);
            spread->may_wander |= wire_get(scan.record.body, "wanders") != NULL;
        }
    }
    scan_end(&scan);
    spread->least = spread->runs++ ? MIN(spread->least, count) : count;
    spread->most = MAX(spread->most, count);
}

uint64_t count_spread_rounds(const struct count_spread *spread)
{
    if (spread->most - spread->least > spread->most / STEADY_PARTS)
        return WANDERING_ROUNDS;
    return spread->may_wander ? 2 : 1;
}
