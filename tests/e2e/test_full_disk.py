"""With no room to write, a series fails, keeps its finished runs, and never reads as whole."""

import json
import os
import resource
from pathlib import Path

import pytest
from support import ASSAY, assay, need, need_root, run, runs_of

SERIES = {
    "bench": ["bench", "-r", "100", "true"],
    "lean": ["bench", "--lean", "-r", "100", "true"],
    "suite": ["suite", "s.json"],
}


@pytest.fixture(autouse=True)
def suite_file(here):
    Path("s.json").write_text(json.dumps({"benchmarks": [{"name": "b", "command": ["true"], "runs": 100}]}))


def on_a_disk_of(kib, script, *arguments):
    """Runs the script with a small disk at disk/, and keeps a copy of what it left there."""
    need_root()
    mount = f"mkdir disk; mount -t tmpfs -o size={kib}k none disk || exit 99"
    script = f"{mount}; {script}; status=$?; cp -r disk left; exit $status"
    return run(need("unshare"), "--mount", "sh", "-c", script, ASSAY, *arguments, check=False)


def within(limit_bytes):
    return {
        "check": False,
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes,) * 2),
    }


def check_cut_short(result, path, cause):
    assert result.returncode == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    shown = assay("show", "--json", path)
    runs = json.loads(shown.stdout)["runs"]
    assert "cut short" in shown.stderr and 3 < len(runs) < 100 and all(each["complete"] for each in runs[:-1])


@pytest.mark.parametrize("series", SERIES)
def test_a_full_disk_fails_the_series(series):
    result = on_a_disk_of(64, '"$0" "$@" -o disk/r.assay', *SERIES[series])
    check_cut_short(result, "left/r.assay", "No space left")


@pytest.mark.parametrize("series", SERIES)
def test_a_limit_on_file_size_does_too(series):
    check_cut_short(assay(*SERIES[series], "-o", "r.assay", **within(60_000)), "r.assay", "too large")


@pytest.mark.parametrize("series", SERIES)
def test_no_file_is_left_if_not_even_one_run_fits(series):
    result = assay(*SERIES[series], "-o", "r.assay", **within(500))
    assert result.returncode == 1 and "too large" in result.stderr and not Path("r.assay").exists()


def test_a_file_that_ends_between_two_runs_reads_as_cut_short_too():
    limit = "[ $(wc -l < n) -lt 6 ] || prlimit --pid $PPID --fsize=$(stat -c %s r.assay)"
    need("prlimit")
    result = assay(
        "bench",
        "--lean",
        "-r",
        100,
        "--show-output",
        "-o",
        "r.assay",
        f"sh -c 'echo >> n; {limit}'",
        check=False,
    )
    check_cut_short(result, "r.assay", "too large")


def test_a_suite_goes_on_once_there_is_room():
    assay("suite", "s.json", "-o", "r.assay", **within(60_000))
    assay("suite", "s.json", "-o", "r.assay", "--resume")
    assert assay("show", "r.assay").stderr == "" and len(runs_of("r.assay")) == 100


@pytest.mark.parametrize("series", ["bench", "suite"])
def test_runs_that_fit_but_cannot_be_sealed_fail_the_series_and_are_kept(series):
    words = ["bench", "-w0", "true"] if series == "bench" else ["suite", "s.json"]
    result = on_a_disk_of(64, '"$0" "$@" --lean -r 14 -o disk/r.assay', *words)
    assert result.returncode == 1 and "No space left" in result.stderr and "not sealed" in result.stderr
    assert os.listdir("left") == ["r.assay"] and len(runs_of("left/r.assay")) == 14


def test_a_run_that_cannot_be_sealed_keeps_its_commands_status():
    result = on_a_disk_of(8, '"$0" run --seal -o disk/r.assay sh -c "exit 7"')
    assert result.returncode == 7 and result.stderr.count("\n") == 1 and "No space left" in result.stderr
    assert runs_of("left/r.assay")[0]["complete"]


def test_stop_fails_if_there_is_no_room_to_seal():
    label = f"full-{os.getpid()}"
    script = (
        f'sleep 30 & "$0" start --label {label} -o disk/r.assay --profile -p $! &&'
        " head -c 12k /dev/zero > disk/pad;"
        f'"$0" stop --label {label}; stopped=$?; kill $!; (exit $stopped)'
    )
    result = on_a_disk_of(16, script)
    assert result.returncode == 1 and "r.assay" in result.stderr
