"""assay bench: what it runs, in which order, and what it keeps."""

import json
import os
import pty
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from support import ASSAY, assay, records_of, runs_of


def bench(*arguments, **options):
    return assay("bench", "-f", "-o", "b.assay", *arguments, **options)


def logging(word):
    return f"sh -c 'echo {word} >> log'"


def log():
    return Path("log").read_text().split()


def names():
    return [run["name"] for run in runs_of("b.assay")]


def test_each_round_runs_every_command_once_and_warm_ups_are_not_recorded():
    result = bench("-w", 2, "-r", 8, "-n", "a", "-n", "b", "-n", "c", *map(logging, "abc"))
    assert (result.stdout, result.stderr) == ("", "")
    rounds = [tuple(log()[start:][:3]) for start in range(0, 30, 3)]
    assert len(log()) == 30 and all(sorted(one) == ["a", "b", "c"] for one in rounds)
    assert names() == log()[6:]
    assert all(second == first[::-1] for first, second in zip(rounds[::2], rounds[1::2]))


def test_a_seed_repeats_the_order_and_the_first_command_stays_the_base():
    orders = []
    for seed in (1, 2, 3, 1):
        bench("--seed", seed, "-w", 0, "-r", 3, "true 1", "true 2", "true 3", "true 4")
        orders.append(tuple(names()))
        compared = json.loads(assay("compare", "--json", "b.assay").stdout)["benchmarks"]
        assert [(one["base"]["name"], one["name"]) for one in compared] == [
            ("true 1", f"true {n}") for n in "234"
        ]
    assert orders[0] == orders[3] and len(set(orders)) == 3


def test_commands_are_split_without_a_shell():
    result = bench("-r", 1, """GREETING='a b' printf '%s|' "two words" it\\'s $HOME > out""")
    assert runs_of("b.assay")[0]["command"] == ["printf", "%s|", "two words", "it's", "$HOME", ">", "out"]
    assert "--shell" in result.stderr and not Path("out").exists()
    bench("-r", 1, "-w", 0, "GREETING='a b' sh -c 'echo $GREETING > log'")
    assert log() == ["a", "b"]
    bench("-r", 1, "--shell", "echo x | tr x y > out")
    assert Path("out").read_text() == "y\n"


def test_output_is_discarded_unless_asked_for_and_every_run_gets_the_input():
    Path("in").write_text("marker\n")
    command = ["-r", 2, "-w", 0, "-i", "in", "sh -c 'cat; echo noise >&2'"]
    quiet, loud = bench(*command), bench("--show-output", *command)
    assert (quiet.stdout, quiet.stderr) == ("", "")
    assert (loud.stdout, loud.stderr) == ("marker\n" * 2, "noise\n" * 2)


def test_hooks_surround_the_runs():
    hooks = [f"--{hook}=echo {hook} >> log" for hook in ("setup", "prepare", "conclude", "cleanup")]
    bench("-r", 1, *hooks, logging("run"), logging("run"))
    assert log() == ["setup", *["prepare", "run", "conclude"] * 4, "cleanup"]
    assert len(set(names())) == 2


def test_a_failing_hook_stops_the_series_but_not_the_cleanup():
    result = bench("-p", "echo no space >&2; exit 4", "-c", "touch cleaned", "true", check=False)
    assert result.returncode == 1 and "prepare" in result.stderr and "status 4: no space" in result.stderr
    assert Path("cleaned").exists() and not Path("b.assay").exists()


def test_parameters_multiply_and_each_value_has_its_own_base():
    bench(
        "-r",
        1,
        "-w",
        0,
        "-L",
        "k=x,y\\,z",
        "-P",
        "n=1..4:x2",
        "-n",
        "old {n}",
        "-n",
        "new {n}",
        *["true {k} {n} {}"] * 2,
    )
    commands = Counter(tuple(run["command"][1:]) for run in runs_of("b.assay"))
    assert commands == {(k, n, "{}"): 2 for k in ("x", "y,z") for n in "124"}
    compared = json.loads(assay("compare", "--json", "b.assay").stdout)["benchmarks"]
    assert len(compared) == 6
    assert all(one["base"]["name"].replace("old", "new") == one["name"] for one in compared)
    bench("-r", 1, "-w", 0, "-P", "x=0..0.3:0.1", "true {x}")
    assert sorted(names()) == ["true 0", "true 0.1", "true 0.2", "true 0.3"]


def test_it_stops_at_a_precision_or_a_budget():
    bench("--precision", 100000, "true", "true")
    assert len(names()) == 20
    result = bench("--precision", 0.00001, "--max-runs", 12, "true")
    assert len(names()) == 12 and "short of" in result.stderr
    bench("--time-budget", 0.3, "sleep 0.05")
    assert 3 <= len(names()) <= 6


def test_failed_runs_are_kept_apart():
    flaky = "sh -c 'if test -e flag; then rm flag; else touch flag; echo oops >&2; exit 9; fi'"
    result = bench("-w", 0, "-r", 6, "-n", "steady", "-n", "flaky", "true", flaky)
    assert "flaky: 3 of 6 runs failed" in result.stderr and "status 9: oops" in result.stderr
    (compared,) = json.loads(assay("compare", "--json", "b.assay").stdout)["benchmarks"]
    assert (compared["head"]["runs"], compared["head"]["failed"]) == (3, 3)
    assert bench("-r", 2, "true", "false", check=False).returncode == 1
    assert assay("compare", "b.assay", check=False).returncode == 1
    bench("-r", 2, "--ignore-failure", "true", "false")
    assay("compare", "b.assay")


def test_a_command_that_cannot_start_costs_no_earlier_recording():
    bench("-r", 1, "true")
    before = Path("b.assay").read_bytes()
    result = bench("true", "./absent", check=False)
    assert result.returncode == 1 and "./absent" in result.stderr
    assert "quotes" in bench("sleep", "0", check=False).stderr
    refused = assay("bench", "-o", "b.assay", logging("ran"), check=False)
    assert refused.returncode == 1 and "--force" in refused.stderr and not Path("log").exists()
    assert Path("b.assay").read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_keeps_the_finished_runs(number, send):
    command = "sh -c 'echo x >> log; test $(wc -l < log) -lt 4 || { touch stuck; exec sleep 100; }'"
    driver = subprocess.Popen(
        [ASSAY, "bench", "-w", "0", "-r", "9", "-o", "b.assay", "-c", "touch cleaned", command],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("stuck").exists() and driver.poll() is None:
        time.sleep(0.01)
    send(driver.pid, number)
    assert b"3 finished runs" in driver.communicate(timeout=60)[1]
    assert driver.returncode == -number and Path("cleaned").exists()
    assert [(run["complete"], run["exit"]["code"]) for run in runs_of("b.assay")] == [(True, 0)] * 3


def test_a_terminal_gets_a_progress_bar_that_is_erased():
    master, slave = pty.openpty()
    command = [ASSAY, "bench", "-r", "3", "-n", "\033[31m", "-o", "b.assay", "sleep 0.06"]
    subprocess.run(command, stderr=slave, check=True, env={**os.environ, "TERM": "xterm"})
    os.write(slave, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(master, 65536)
    os.close(master), os.close(slave)
    assert b"round 3/3" in shown and b"s left" in shown and b"\033[31m" not in shown
    assert shown.endswith(b"\r\033[K$")


def test_timed_runs_are_never_sampled():
    bench("--profile", "--profile-runs", 2, "-r", 3, "true", "true")
    sampled = ["profile_hz" in run["options"] for run in records_of("b.assay", "run")]
    assert sampled == [False] * 6 + [True] * 4
    (compared,) = json.loads(assay("compare", "--json", "b.assay").stdout)["benchmarks"]
    assert (compared["head"]["runs"], compared["head"]["profiled"]) == (3, 2)


def test_without_an_output_it_prints_a_summary_and_leaves_nothing():
    one, two = assay("bench", "-r", 6, "true"), assay("bench", "-r", 3, "true", "sleep 0")
    assert "6 runs" in one.stderr and "median" in one.stderr
    assert "verdict" in two.stderr and "3 interleaved rounds" in two.stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "no command"),
        ([" "], "no program"),
        (["echo 'a"], "quote"),
        (["-r", 0, "true"], "number of runs"),
        (["-r", 5, "--precision", 1, "true"], "--max-runs"),
        (["-m", 5, "-M", 4, "true"], "--min-runs"),
        (["-n", "a", "-n", "b", "true"], "more names"),
        (["-p", "a", "-p", "b", "true", "true", "true"], "once for each"),
        (["true", "-L", "n"], "level=1,6,9"),
        (["-P", "n=5..1", "true"], "does not rise"),
        (["-P", "n=1..1e18", "true"], "combinations"),
        (["--gc", "some", "true"], "--gc"),
    ],
)
def test_wrong_usage_is_named(arguments, complaint):
    result = bench(*arguments, check=False)
    assert result.returncode == 2 and complaint in result.stderr and not Path("b.assay").exists()
