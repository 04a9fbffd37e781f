"""`assay start` and `assay stop`. Whole CPUs are measured only within a cgroup that the test makes."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from attaching import Worker, has_ended, own_cgroup, wait_for
from support import ASSAY, NOBODY, assay, need_root, records_of, run, runs_of, unprivileged

TOUCHED = 4000


@pytest.fixture(autouse=True)
def labels(here, monkeypatch):
    monkeypatch.setenv("ASSAY_LABEL_DIR", str(here / "labels"))
    return here / "labels"


@pytest.fixture
def program(build):
    return build("standins/worker.c", "-pthread")


@pytest.fixture
def worker(program):
    with Worker(program) as started:
        yield started


def start(label, *arguments, program=ASSAY, **options):
    """Returns the recorder's process id."""
    return int(run(program, "start", "--label", label, "-o", f"{label}.assay", *arguments, **options).stdout)


def stop(label, program=ASSAY, **options):
    path = run(program, "stop", "--label", label, **options).stdout.strip()
    assert path == str(Path(f"{label}.assay").resolve())
    (found,) = runs_of(path)
    assert found["complete"]
    return found


def hottest(label):
    functions = json.loads(assay("top", "--json", f"{label}.assay").stdout)["functions"]
    return {function["name"]: function for function in functions}


def test_it_counts_every_thread_between_start_and_stop(worker, program, labels):
    worker.do("touch", "spin")
    start("one", "-p", worker.pid, "--tag", "round=1")
    worker.do("touch", "spin")
    found = stop("one")
    assert TOUCHED <= found["counters"]["page-faults"] < TOUCHED + 200
    assert 0.35e9 < found["user_ns"] + found["sys_ns"] < 0.75e9
    assert (found["name"], found["tags"], found["exit"]["code"]) == ("one", {"round": "1"}, None)
    assert [(process["pid"], process["exe"]) for process in found["processes"]] == [
        (worker.pid, str(program))
    ]
    assert found["unavailable"]["tree_rss_bytes"] == found["unavailable"]["max_rss_bytes"]
    assert list(labels.iterdir()) == []
    assert worker.end() == 0


def test_force_does_not_take_the_file_of_a_running_recorder(worker):
    start("one", "-p", worker.pid)
    rival = assay("start", "--label", "two", "--force", "-o", "one.assay", "-p", worker.pid, check=False)
    assert stop("one")["name"] == "one"
    assert rival.returncode == 1 and "still being written" in rival.stderr
    start("one", "--force", "-p", worker.pid)
    stop("one")


def test_a_start_that_fails_keeps_the_file_that_force_would_replace(worker):
    Path("one.assay").write_text("earlier")
    arguments = ["--force", "-p", worker.pid, "--profile", "--profile-event", "software/config=999/"]
    result = assay("start", "--label", "one", "-o", "one.assay", *arguments, check=False)
    assert result.returncode == 1 and "cannot sample" in result.stderr
    assert [path.read_text() for path in Path().glob("one.*")] == ["earlier"]
    start("one", "--force", "-p", worker.pid)
    stop("one")
    assert list(Path().glob("one.*")) == [Path("one.assay")]


def test_stop_fails_when_the_file_has_gone(worker):
    start("one", "-p", worker.pid)
    Path("one.assay").unlink()
    result = assay("stop", "--label", "one", check=False)
    assert result.returncode == 1 and "one.assay: it was deleted" in result.stderr


def test_the_id_of_a_thread_stands_for_its_process(worker):
    thread = next(name for name in os.listdir(f"/proc/{worker.pid}/task") if int(name) != worker.pid)
    start("one", "-p", thread, "--profile")
    worker.do("touch")
    assert [process["pid"] for process in stop("one")["processes"]] == [worker.pid]


def test_a_process_that_has_ended_unreaped_is_not_said_to_be_running(worker):
    recorder = start("one", "-p", worker.pid)
    worker.process.stdin.close()
    wait_for(lambda: has_ended(recorder))
    assert stop("one")["user_ns"] is not None
    assert "still running" not in assay("show", "one.assay").stdout


def test_it_follows_what_the_process_starts(worker):
    start("one", "-p", worker.pid, "-e", "page-faults")
    worker.do("fork")
    assert 1000 <= stop("one")["counters"]["page-faults"] < 1200


def test_several_run_at_once_with_their_own_events_and_times(worker):
    start("long", "-p", worker.pid, "-e", "minor-faults")
    worker.do("touch")
    start("short", "-p", f"{worker.pid},{worker.pid}", "-e", "page-faults,task-clock")
    worker.do("touch")
    short = stop("short")["counters"]
    worker.do("touch")
    long = stop("long")["counters"]
    assert (list(short), short["page-faults"] // TOUCHED) == (["page-faults", "task-clock"], 1)
    assert (list(long), long["minor-faults"] // TOUCHED) == (["minor-faults"], 3)


@pytest.mark.statistical
def test_it_samples_a_running_process_and_seals_the_recording(program):
    run("cp", program, "copy")
    with Worker("./copy") as worker:
        start("hot", "-p", worker.pid, "--profile", "--profile-stack", 16384)
        worker.do("spin")
        assert stop("hot")["profile"]["samples"] > 200
    os.unlink("copy")
    assert records_of("hot.assay", "profile")[0]["stack_bytes"] == 16384
    functions = hottest("hot")
    assert functions["heavy"]["self"] > 2 * functions["light"]["self"] > 0
    assert functions["serve"]["total"] >= functions["heavy"]["total"] + functions["light"]["total"]


def test_whole_cpus_are_counted_one_by_one_and_sampled(worker, program):
    cpu = max(os.sched_getaffinity(0))
    run("taskset", "-a", "-p", "-c", cpu, worker.pid)
    with Worker(program) as outsider, own_cgroup(worker.pid) as cgroup:
        start("all", "-a", "--cgroup", cgroup, "-e", "page-faults", "--profile")
        worker.do("touch", "spin")
        outsider.do("touch", "spin")
        found = stop("all")
    assert TOUCHED <= found["counters"]["page-faults"] < TOUCHED + 200
    by_cpu = {row["cpu"]: row["counters"]["page-faults"] for row in found["cpus"]}
    assert len(by_cpu) == os.sysconf("SC_NPROCESSORS_ONLN")
    assert by_cpu[cpu] == found["counters"]["page-faults"]
    assert [(process["pid"], process["exe"]) for process in found["processes"]] == [
        (worker.pid, str(program))
    ]
    assert next(iter(hottest("all"))) == "heavy"
    assert f"CPU {cpu}" in assay("show", "all.assay").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_even_if_a_script_ignores_it(worker, number):
    recorder = start("one", "-p", worker.pid, preexec_fn=lambda: signal.signal(number, signal.SIG_IGN))
    worker.do("touch")
    os.kill(recorder, number)
    wait_for(lambda: has_ended(recorder))
    assert runs_of("one.assay")[0]["complete"]
    assert stop("one")["counters"]["page-faults"] >= TOUCHED


def test_it_ends_with_the_last_of_its_processes(worker, program):
    with Worker(program) as other:
        recorder = start("one", "-p", f"{other.pid},{worker.pid}")
    worker.do("touch")
    worker.end()
    wait_for(lambda: has_ended(recorder))
    assert stop("one")["counters"]["page-faults"] >= TOUCHED


def test_a_stale_label_is_reported_and_can_be_used_again(worker, labels):
    for _ in range(2):
        recorder = start("one", "--force", "-p", worker.pid)
        assert not any(str(recorder) in path.read_text() for path in labels.glob("*.state"))
        os.kill(recorder, signal.SIGKILL)
        wait_for(lambda: has_ended(recorder))
    result = assay("stop", "--label", "one", check=False)
    assert result.returncode == 1 and "had died" in result.stderr and "one.assay" in result.stderr
    assert not runs_of("one.assay")[0]["complete"]
    assert "no recording" in assay("stop", "--label", "one", check=False).stderr
    worker.do("touch")


def test_of_many_starts_with_one_label_exactly_one_wins(worker):
    racers = [
        subprocess.Popen(
            [ASSAY, "start", "--label", "one", "-o", f"{n}.assay", "-p", str(worker.pid)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        for n in range(8)
    ]
    complaints = [racer.communicate()[1] for racer in racers]
    assert sum("already recording" in text for text in complaints) == 7
    (written,) = Path().glob("*.assay")
    assert assay("stop", "--label", "one").stdout == f"{written.resolve()}\n"


def test_another_user_cannot_stop_it(worker, public_assay):
    need_root()
    recorder = start("one", "-p", worker.pid)
    result = run(public_assay, "stop", "--label", "one", check=False, **unprivileged())
    assert result.returncode == 1 and "Permission denied" in result.stderr
    assert not has_ended(recorder) and not records_of("one.assay", "end")
    stop("one")


@pytest.mark.parametrize("owner, mode", [(0, 0o777), (NOBODY, 0o700)])
def test_a_folder_of_labels_that_is_not_private_is_refused(worker, labels, owner, mode):
    need_root()
    labels.mkdir()
    labels.chmod(mode)
    os.chown(labels, owner, owner)
    result = assay("start", "--label", "one", "-o", "out", "-p", worker.pid, check=False)
    assert result.returncode == 1 and "not private" in result.stderr


def test_an_unprivileged_user_records_their_own_process(program, public_assay, monkeypatch):
    monkeypatch.delenv("ASSAY_LABEL_DIR")
    label, user = f"test-{os.getpid()}", {"program": public_assay, **unprivileged()}
    with Worker(program, **unprivileged()) as worker:
        start(label, "-p", worker.pid, "--profile", **user)
        worker.do("touch", "spin")
        assert stop(label, **user)["counters"]["page-faults"] >= TOUCHED
    assert next(iter(hottest(label))) == "heavy"


def test_without_the_privilege_it_says_what_is_needed(worker, public_assay, labels):
    def complaint(*scope):
        words = ["start", "--label", "one", "-o", "out", *scope]
        result = run(public_assay, *words, check=False, **unprivileged())
        assert result.returncode == 1 and not Path("out").exists() and not list(labels.iterdir())
        return result.stderr

    with own_cgroup() as cgroup:
        cgroup.chmod(0o755)
        assert "CAP_PERFMON" in complaint("-p", worker.pid)
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
            assert "perf_event_paranoid=0" in complaint("-a", "--cgroup", cgroup)


def test_stop_reports_a_file_that_could_not_be_finished(worker):
    recorder = start("one", "-p", worker.pid)
    resource.prlimit(recorder, resource.RLIMIT_FSIZE, (Path("one.assay").stat().st_size,) * 2)
    result = assay("stop", "--label", "one", check=False)
    assert result.returncode == 1 and "one.assay: " in result.stderr and "too large" in result.stderr


def test_an_existing_file_is_left_alone(worker):
    Path("out").write_text("precious")
    result = assay("start", "--label", "one", "-o", "out", "-p", worker.pid, check=False)
    assert result.returncode == 1 and "--force" in result.stderr
    assert Path("out").read_text() == "precious"


@pytest.mark.parametrize(
    "words, status, complaint",
    [
        ("start -o out -p 99999999", 2, "--label is missing"),
        ("start --label ../up -o out -p 99999999", 2, "a label is"),
        ("start --label one -p 99999999", 2, "-o is missing"),
        ("start --label one -o out", 2, "-p or -a"),
        ("start --label one -o out -p 99999999 -a", 2, "cannot go with"),
        ("start --label one -o out -p me", 2, "not 'me'"),
        ("start --label one -o out -p 99999999 -e page-fault", 2, "page-faults"),
        ("start --label one -o out -p 99999999", 1, "no running process 99999999"),
        ("start --label one -o out --cgroup no-such-group", 1, "no-such-group"),
        ("stop --label never", 1, "no recording with the label 'never'"),
    ],
)
def test_a_mistake_is_named(words, status, complaint):
    result = assay(*words.split(), check=False)
    assert (result.returncode, complaint in result.stderr) == (status, True), result.stderr
    assert not Path("out").exists()
