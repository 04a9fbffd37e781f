"""--profile-wait, the run queue, and what `bench` and `compare` make of them."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import (
    ASSAY,
    FIXTURES,
    assay,
    need,
    need_root,
    record,
    records_of,
    run,
    runs_of,
    unprivileged,
)

SOURCES = FIXTURES / "waits"
MS = 1_000_000
ONE_CPU = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]


@pytest.fixture(scope="session")
def known(build):
    return build("waits/known.c", "-pthread")


def top(kind="wait"):
    return json.loads(assay("top", "--json", "--kind", kind, "r.assay").stdout)


def longest_waits(kind="wait"):
    """Each function's longest row, by the last part of its name."""
    return {re.split(r"[.#]", row["function"] or "")[-1]: row for row in reversed(top(kind)["waits"])}


def true_times(result):
    return {name: int(ns) for name, ns in map(str.split, result.stdout.splitlines())}


@pytest.mark.statistical
@pytest.mark.parametrize("flags", ["-O2", "-O0", "-static -fno-omit-frame-pointer"])
def test_each_wait_has_its_function_its_reason_and_its_time_without_root_or_perf(build, public_assay, flags):
    program = build("waits/known.c", "-pthread", *flags.split())
    words = [
        build("sampler/deny.c"),
        public_assay,
        "run",
        "--profile-wait",
        "-o",
        "r.assay",
    ]
    truth = true_times(run(*words, program, "kinds", **unprivileged()))
    reasons = {
        "long_sleep": "sleep",
        "take_lock": "lock",
        "read_pipe": "pipe",
        "ask_server": r"socket: 127\.0\.0\.1:\d+",
        "run_child": r"child: sleep 0\.1",
        "lock_file": r"lock: /.*/guard\.lock",
    }
    rows, totals = longest_waits(), {row["name"]: row["total_weight"] for row in top()["functions"]}
    for name, reason in reasons.items():
        assert re.fullmatch(reason, rows[name]["waited_for"])
        assert rows[name]["file"].endswith("known.c")
        assert totals[name] == pytest.approx(truth[name], rel=0.1)
    assert re.search(
        r"\d%.*call|\d%.*\bbl\b", assay("annotate", "--kind", "wait", "r.assay", "read_pipe").stdout
    )
    assert totals["main"] == pytest.approx(sum(truth.values()), rel=0.1)


@pytest.mark.statistical
def test_many_short_waits_weigh_what_they_took_beside_long_ones(known):
    truth = true_times(record("--profile-wait", known, "mixed", "600")["result"])
    found = {name: row["weight"] for name, row in longest_waits().items() if name in truth}
    assert sum(found.values()) == pytest.approx(sum(truth.values()), rel=0.05)
    assert found == pytest.approx(truth, rel=0.3)


def test_idle_threads_and_wrappers_are_set_aside_but_shown(known):
    found = record("--profile-wait", "sh", "-c", f"timeout 60 {known} pool; true")
    assert top()["waits"][0]["function"] == "long_sleep"
    assert not {"pool_worker", "ticker"} & set(longest_waits())
    assert longest_waits("idle")["pool_worker"]["weight"] > 400 * MS
    assert "child: known pool" in [row["waited_for"] for row in top("idle")["waits"]]
    for text in (
        assay("top", "--kind", "wait", "r.assay").stdout,
        assay("show", "r.assay").stdout,
    ):
        assert re.search(
            r"long_sleep +known.c:\d+ +sleep\n(.*\n)* *Left out: .*\n.*pool_worker",
            text,
        )
    first = found["threads"][0]
    assert first["pid"] == found["processes"][0]["pid"] and first["blocked_ns"] > 90 * MS
    assert first["running_ns"] + first["ready_ns"] + first["blocked_ns"] == found["wall_ns"]


def test_a_parent_is_not_idle_when_its_child_is_not_measured():
    record("--profile-wait", "--skip", "^sleep$", "sh", "-c", "sleep 0.2; true")
    assert top()["waits"][0]["waited_for"] == "child: sleep 0.2"


def command_for(language):
    if language == "java":
        run(need("javac"), "-d", ".", SOURCES / "Known.java")
        return [need("java"), "Known"]
    return [
        need({"py": "/usr/bin/python3", "rb": "ruby"}[language]),
        SOURCES / f"known.{language}",
    ]


@pytest.mark.statistical
@pytest.mark.parametrize("language", ["py", "rb", "java"])
def test_a_runtimes_waits_have_its_own_functions_and_lines_beside_a_cpu_profile(
    language,
):
    record("--profile-wait", "--profile", *command_for(language))
    rows = longest_waits()
    expected = {"nap": ("sleep", "sleep"), "take_lock": ("lock", "lock")}
    if language != "java":
        expected["run_child"] = ("child: sleep 0.1", "sleep")
    (source,) = SOURCES.glob(f"[kK]nown.{language}")
    for name, (reason, word) in expected.items():
        assert (rows[name]["waited_for"], Path(rows[name]["file"]).name) == (
            reason,
            source.name,
        )
        assert word in source.read_text().lower().split("\n")[rows[name]["line"] - 1]
        assert 50 * MS < rows[name]["weight"] < 200 * MS
    assert top()["weight"] < top("idle")["weight"]
    assert top("cpu")["samples"] > 0


@pytest.mark.statistical
def test_go_has_its_system_calls_and_the_waits_of_its_goroutines():
    run(need("go"), "build", "-o", "known", SOURCES / "known.go")
    with server(0.2) as port:
        record("--profile-wait", "./known", f"127.0.0.1:{port}")
    rows = longest_waits()
    assert rows["run_child"]["waited_for"] == "child: sleep 0.1"
    reasons = {
        "nap": "sleep",
        "nap_in_kernel": "sleep",
        "take_lock": "lock",
        "ask_server": f"socket: 127.0.0.1:{port}",
        "wait_for_timer": "channel",
    }
    for name, reason in reasons.items():
        assert rows[name]["waited_for"] == reason and 80 * MS < rows[name]["weight"] < 500 * MS
    assert not [row for row in top()["waits"] if "runtime." in row["function"] and row["weight"] > 50 * MS]
    trace = json.loads(assay("export", "--format", "trace", "--kind", "wait", "r.assay").stdout)
    times_us = [event["ts"] for event in trace["traceEvents"] if event["name"] == "main.nap_in_kernel"]
    assert max(times_us) - min(times_us) > 80_000


def test_the_idle_threads_of_a_stripped_go_program_do_not_count():
    run(need("go"), "build", "-ldflags=-s -w", "-o", "known", SOURCES / "known.go")
    with server(0.01) as port:
        found = record("--profile-wait", "./known", f"127.0.0.1:{port}")
    reasons = {row["waited_for"] for row in top()["waits"]}
    assert "goroutines" in reasons and "condition" not in reasons
    assert top()["weight"] < 1.5 * found["wall_ns"]


def test_a_trace_has_a_wait_where_it_happened():
    script = "import time\ndef nap(): time.sleep(0.6)\nnap()"
    record("--profile-wait", need("/usr/bin/python3"), "-c", script)
    trace = json.loads(assay("export", "--format", "trace", "--kind", "wait", "r.assay").stdout)
    times_us = [event["ts"] for event in trace["traceEvents"] if event["name"] == "nap"]
    assert max(times_us) - min(times_us) == pytest.approx(longest_waits()["nap"]["weight"] / 1000, rel=0.1)


def test_a_program_that_may_not_be_read_runs_on_and_the_cure_is_given(known, public_assay):
    found = record("--profile-wait", known, "secret", program=public_assay, **unprivileged())
    assert "CAP_SYS_PTRACE" in found["unavailable"]["profile_wait"]
    assert top()["waits"][0]["waited_for"] == "unreadable" and "non-dumpable" in top()["notes"][0]


def test_without_the_schedulers_account_there_is_a_reason_and_no_figure():
    need_root()
    script = 'mount --bind /dev/null /proc/$$/task/$$/schedstat && exec "$@"'
    words = [need("unshare"), "-m", "sh", "-c", script, "sh"]
    if run(*words, "true", check=False).returncode:
        pytest.skip("needs a mount namespace")
    assert (
        run(
            *words,
            ASSAY,
            "run",
            "--profile-wait",
            "-o",
            "r.assay",
            "sh",
            "-c",
            "exit 7",
            check=False,
        ).returncode
        == 7
    )
    assert "CONFIG_SCHED_INFO" in runs_of("r.assay")[0]["unavailable"]["profile_wait"]
    assert "CONFIG_SCHED_INFO" in assay("top", "--kind", "wait", "r.assay", check=False).stderr


@contextmanager
def rivals(count):
    hogs = [subprocess.Popen([*ONE_CPU, "sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


@pytest.mark.statistical
def test_threads_that_wait_for_each_other_are_in_the_run_queue_but_not_behind_others(
    known,
):
    found = record(*ONE_CPU, known, "crowd", "4")
    assert found["runqueue_ns"] > 2 * found["cpu_ns"]
    assert found["runqueue_others_ns"] < found["wall_ns"] - 0.8 * found["cpu_ns"]


def test_a_lean_run_has_no_run_queue_and_says_why():
    found = record("--lean", "sleep", "0.02")
    assert found["runqueue_ns"] is None and "--lean" in found["unavailable"]["runqueue_ns"]


@pytest.mark.statistical
def test_an_overloaded_machine_is_blamed_instead_of_the_program(known):
    command = " ".join([*ONE_CPU, str(known), "crowd", "1"])
    assay("bench", "-r", "4", "-o", "quiet.assay", command)
    with rivals(6):
        assay("bench", "-r", "4", "-o", "busy.assay", command)
    assert "The machine was overloaded" in assay("show", "busy.assay").stdout
    (result,) = json.loads(
        assay("compare", "--json", "--fail-over", "time=5", "quiet.assay", "busy.assay").stdout
    )["benchmarks"]
    assert (result["metrics"]["wall_ns"]["verdict"], result["causes"][0]["kind"]) == (
        "inconclusive",
        "overload",
    )


def first_cause(base, head):
    assay(
        "bench",
        "--profile",
        "-r",
        "6",
        "--profile-runs",
        "3",
        "-o",
        "ab.assay",
        base,
        head,
    )
    (result,) = json.loads(assay("compare", "--json", "ab.assay").stdout)["benchmarks"]
    return next(cause for cause in result["causes"] if cause["kind"] != "condition")


@pytest.mark.statistical
@pytest.mark.parametrize(
    "plant, subject, call, words",
    [
        ("LOCKING", "handle_request", "mutex_lock", "for a lock"),
        ("SLEEPING", "retry", "usleep", "in a sleep"),
        ("SLOW_HELPER", "run_helper", "waitpid", "for the child 'sh -c sleep"),
    ],
)
def test_bench_takes_the_waits_unasked_and_compare_names_the_function(build, plant, subject, call, words):
    cause = first_cause(
        build("waits/service.c", "-pthread"),
        build("waits/service.c", "-pthread", f"-D{plant}"),
    )
    assert (cause["kind"], cause["subject"]) == ("waiting", subject) and words in cause["text"]
    assert call in Path(cause["file"]).read_text().split("\n")[cause["line"] - 1]


@pytest.mark.statistical
def test_a_new_wait_in_a_block_is_laid_to_its_edited_method_before_the_cpu_time_that_it_costs():
    script = "def save\n  100.times do\n    20_000.times { }\n    %s\n  end\nend\nsave\n"
    for side, line in (("old", ""), ("new", "sleep 0.002")):
        Path(side).mkdir()
        Path(side, "app.rb").write_text(script % line)
    cause = first_cause(*(f"{need('ruby')} --disable-gems {side}/app.rb" for side in ("old", "new")))
    assert (cause["kind"], cause["subject"], cause["line"]) == ("waiting", "Object#save", 4)
    assert cause["text"].endswith("it was edited")


@contextmanager
def server(seconds):
    def serve():
        while True:
            try:
                client, _ = listener.accept()
            except OSError:
                return
            with client:
                time.sleep(seconds)
                client.send(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.statistical
def test_a_slower_server_is_named_by_its_address(build):
    program = build("waits/service.c", "-pthread")
    with server(0.01) as quick, server(0.15) as slow:
        cause = first_cause(f"{program} {quick}", f"{program} {slow}")
    assert cause["subject"] == "fetch" and f"for the socket 127.0.0.1:{slow}" in cause["text"]


@pytest.mark.statistical
def test_bench_takes_only_the_kinds_that_are_called_for_or_asked_for():
    def kinds(option):
        assay(
            "bench",
            option,
            "-r",
            "3",
            "-f",
            "-o",
            "b.assay",
            "awk 'BEGIN { for (i = 0; i < 1e6; i++); }'",
        )
        return {header["kind"] for header in records_of("b.assay", "profile")}

    assert "wait" not in kinds("--profile")
    assert kinds("--profile-wait") == {"wait", "idle"}


def test_a_suite_takes_the_option():
    Path("suite.json").write_text(
        json.dumps({"benchmarks": [{"name": "nap", "command": ["sleep", "0.2"], "runs": 1}]})
    )
    assay("suite", "--profile-wait", "-o", "r.assay", "suite.json")
    assert top()["waits"][0]["waited_for"] == "sleep"
