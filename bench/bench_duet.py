"""Whether `bench --duet`, as typed, finds a real change of 2% in gzip's work within 20 seconds, under load.

It takes three minutes at most. TRIES sets the number of tries; LOAD=0 adds no load.
"""

import os
import time

from measure import Bench
from noisy_runner import compare, gzip_commands, load, time_verdict


def measure(bench: Bench) -> None:
    tries, busy = int(os.environ.get("TRIES", 10)), os.environ.get("LOAD") != "0"
    commands = gzip_commands(0.02)
    found, longest = 0, 0.0
    with load(busy):
        for _ in range(tries):
            start = time.monotonic()
            verdict = time_verdict(compare(bench, ["--duet"], commands))
            seconds = time.monotonic() - start
            found += verdict == "worse" and seconds <= 20
            longest = max(longest, seconds)
    bench.report(
        f"A 2% change found by --duet within 20 s, {'under load' if busy else 'no added load'}",
        f"{found} of {tries}; the longest took {longest:.0f} s",
        "9 of 10",
        found >= 0.9 * tries,
    )
