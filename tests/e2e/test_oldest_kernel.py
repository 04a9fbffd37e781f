"""What is left where the kernel has only the system calls and perf_event_open of Linux 4.1."""

import pytest
from attaching import Worker, has_ended, wait_for
from profiling import Profile
from support import ASSAY, assay, processes_named, run, runs_of


@pytest.fixture
def oldest(build):
    return build("sampler/linux_4_1.c")


def record_on(kernel, *arguments):
    result = run(kernel, ASSAY, "run", "-o", "r.assay", *arguments)
    assert int(result.stderr.removeprefix("refused ")) > 0
    (found,) = runs_of("r.assay")
    assert found["complete"]
    return found


def test_totals_and_the_whole_tree_are_recorded(oldest, work, static_work):
    found = record_on(oldest, "-e", "faults,cgroup-switches", "sh", "-c", f"{static_work} touch 4; {work}; :")
    assert found["counters"]["faults"] > 0 and found["counters"]["cgroup-switches"] is None
    assert found["unavailable"]["cgroup-switches"] and "kernel_tree" not in found["unavailable"]
    assert [bool(process["code"]["build_id"]) for process in processes_named(found, "work")] == [True, True]


def test_counters_for_each_process_are_null_and_name_the_kernel_that_has_them(oldest, work):
    found = record_on(oldest, "--per-process", "-e", "faults", work, "touch", "4")
    (process,) = found["processes"]
    assert found["counters"]["faults"] > 0 and process["counters"]["faults"] is None
    assert "Linux 5.13" in process["unavailable"]["faults"]
    assert process["max_rss_bytes"] > 4 << 20


@pytest.mark.statistical
def test_perf_events_still_sample(oldest, build):
    profile = Profile(build("sampler/shapes.c", "-pthread"), "family", within=[oldest])
    assert profile.header["source"] == "perf" and profile.share("main", "*", "leaf") > 0.4


def test_a_background_recording_ends_with_its_process_even_if_that_is_not_reaped(oldest, build, here):
    labels = {"ASSAY_LABEL_DIR": here / "labels"}
    with Worker(build("standins/worker.c", "-pthread")) as worker:
        words = ["start", "--label", "old", "-o", "r.assay", "-p", worker.pid, "--profile"]
        recorder = int(run(oldest, ASSAY, *words, env=labels).stdout)
        worker.do("spin")
        worker.process.stdin.close()
        wait_for(lambda: has_ended(recorder))
    assay("stop", "--label", "old", env=labels)
    (found,) = runs_of("r.assay")
    assert found["profile"]["samples"] > 100 and found["counters"]["task-clock"] > 100e6
