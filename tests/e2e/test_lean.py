"""--lean, and the runs that bench makes in its own process."""

import json
import os
import resource
import signal
import statistics
from pathlib import Path

import pytest
from support import SANITIZED, assay, need, record, records_of, run, runs_of

MIB = 1 << 20
MODES = pytest.mark.parametrize("mode", [[], ["--lean"]], ids=["default", "lean"])


def bench(*arguments, **options):
    assay("bench", "-f", "-o", "b.assay", *arguments, **options)
    return runs_of("b.assay")


def test_it_gives_what_wait4_gives_and_a_reason_for_all_else(work):
    found = record("--lean", "sh", "-c", f"{work} spin 30 touch 20; exit 3", check=False)
    assert (found["result"].returncode, found["exit"]["code"], found["complete"]) == (3, 3, True)
    assert found["user_ns"] + found["sys_ns"] >= 30e6 and 20 * MIB <= found["max_rss_bytes"] < 25 * MIB
    assert found["options"]["lean"] and found["host"]["kernel"] == os.uname().release
    assert set(found["counters"].values()) == {None} and found["tree_rss_bytes"] is None
    for key in ("page-faults", "cycles", "tree_rss_bytes", "shim"):
        assert "--lean" in found["unavailable"][key]
    (process,) = found["processes"]
    for key in ("user_ns", "max_rss_bytes", "runtime", "gc"):
        assert process[key] is None and process["unavailable"][key]


def test_the_command_gets_no_variable_and_no_event_is_opened():
    assert record("--lean", "env")["result"].stdout == run("env").stdout
    assert record("--lean", "sh", "-c", "ls -l /proc/$PPID/fd")["result"].stdout.count("perf_event") == 0


def test_a_time_limit_still_ends_the_tree():
    found = record("--lean", "--timeout", "0.1", "sh", "-c", "sleep 30 & sleep 30", check=False)
    assert found["result"].returncode == 124 and not any(each["survived"] for each in found["processes"])


@pytest.mark.parametrize(
    "option",
    [
        ["-e", "cs"],
        ["--per-process"],
        ["--only", "x"],
        ["--skip-command", "x"],
        ["--gc", "deep"],
        ["--profile"],
    ],
    ids=lambda option: option[0],
)
def test_an_option_that_needs_more_is_refused(option):
    for command, status in (("run", 125), ("bench", 2), ("suite", 2)):
        result = assay(command, "--lean", *option, "-o", "r.assay", "true", check=False)
        assert result.returncode == status and f"{option[0]} needs" in result.stderr
        assert "--lean" in result.stderr and not Path("r.assay").exists()


def test_a_suite_is_lean_too_and_lean_runs_compare():
    Path("s.json").write_text(json.dumps({"benchmarks": [{"name": "b", "command": ["true"], "runs": 3}]}))
    for name in ("a.assay", "b.assay"):
        assay("suite", "--lean", "--gc=off", "--no-shim", "-o", name, "s.json")
    assert [each["options"]["lean"] for each in runs_of("a.assay")] == [True] * 3
    (compared,) = json.loads(assay("compare", "--json", "a.assay", "b.assay").stdout)["benchmarks"]
    assert compared["metrics"]["wall_ns"]["ratio"] > 0


@pytest.mark.skipif(SANITIZED, reason="a forked child brings the sanitizer's memory along")
@pytest.mark.parametrize("fixture", ["work", "static_work"])
def test_peak_memory_is_the_programs_and_not_assays(fixture, request):
    program = request.getfixturevalue(fixture)
    bare = statistics.median(
        int(run(need("/usr/bin/time"), "-f", "%M", program).stderr) * 1024 for _ in range(5)
    )
    peaks = [each["max_rss_bytes"] for each in bench("--lean", "-r", 40, program, f"{program} touch 8")]
    assert statistics.median(sorted(peaks)[:40]) < bare + MIB / 4
    assert 8 * MIB <= sorted(peaks)[40] <= max(peaks) < bare + 9 * MIB


def test_bench_says_when_its_own_share_may_matter():
    assert "--lean" in assay("bench", "-r", 3, "true").stderr
    assert "assay's own" not in assay("bench", "--lean", "-r", 3, "true").stderr
    assert "--lean" not in assay("bench", "-w", 0, "-r", 1, "sleep 0.2").stderr
    many_execs = "sh -c 'for i in 1 2 3 4 5 6 7 8 9; do /bin/true; /bin/true; done; sleep 0.2'"
    assert "--lean" in assay("bench", "-w", 0, "-r", 1, many_execs).stderr


@MODES
def test_every_run_starts_as_the_first_did(mode):
    def change_state():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 128))
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)

    reports = [
        ["grep", "-hE", "^Sig[BI]|open.files", "/proc/self/status", "/proc/self/limits"],
        ["ls", "/proc/self/fd"],
    ]
    for words in reports:
        bare = run(*words, preexec_fn=change_state).stdout
        line = " ".join(f"'{word}'" for word in words)
        shown = assay(
            "bench", *mode, "-r", 149, "--show-output", "-fo", "b.assay", line, preexec_fn=change_state
        )
        assert shown.stdout == bare * 150
    assert all(each["complete"] for each in runs_of("b.assay"))


@MODES
def test_what_one_run_leaves_running_is_not_counted_in_the_next(mode, work):
    Path("once.sh").write_text(
        f"[ -e left ] && exec sleep 0.3; touch left; sh -c 'sleep 0.1; {work} spin 60 &' &"
    )
    for each in bench(*mode, "-r", 2, "sh once.sh"):
        assert each["user_ns"] + each["sys_ns"] < 40e6 and len(each["processes"]) == 1


def test_a_script_can_wait_for_a_server_that_a_run_left():
    stop = "kill $(cat pid); while kill -0 $(cat pid); do sleep 0.01; done"
    assert len(bench("-r", 2, "--conclude", stop, "sh -c 'sleep 30 & echo $! > pid'", timeout=20)) == 2


def test_conditions_are_read_again_after_a_script():
    bench("--lean", "-r", 3, "-w", 0, "-p", "echo >> n; renice -n $((10 + $(wc -l < n))) -p $PPID", "true")
    assert [each["values"]["host.nice"] for each in records_of("b.assay", "conditions")] == [11, 12, 13]
