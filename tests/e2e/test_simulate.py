"""--simulate: exact instruction counts, with Valgrind's own totals and loops of known length as oracles."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from support import ASSAY, FIXTURES, assay, need, record, run, runs_of

KEY = "simulated.instructions"
LOOP = 10_000_000  # instructions in one `loop` of exact.c
START_UP = 300_000  # more than any of its processes needs for all else


@pytest.fixture(autouse=True)
def engine():
    need("valgrind")


@pytest.fixture(scope="module")
def exact(build):
    return build("simulate/exact.c", "-pthread")


@pytest.fixture(scope="module")
def heavier(build):
    return build("simulate/exact.c", "-pthread", "-DEXTRA=25500")


def simulate(*command, **options):
    return record("--simulate", "--", *command, **options)


def count(found):
    return found["simulated"]["instructions"]


def compared(*arguments):
    return json.loads(assay("compare", "--json", *arguments).stdout)["benchmarks"][0]


def test_the_total_is_valgrinds_own():
    Path("in").write_text("".join(f"{number}\n" for number in range(20000)))
    command = [need("gzip"), "-k", "-f", "in"]
    valgrind = shutil.which("valgrind.bin") or "valgrind"
    told = run(valgrind, "--tool=cachegrind", "--cache-sim=no", "--vex-guest-chase=no", *command).stderr
    total = int(re.search(r"I +refs: +([\d,]+)", told)[1].replace(",", ""))
    assert count(simulate(*command)) == pytest.approx(total, rel=0.001)


@pytest.mark.parametrize("flags", [[], ["-static"], ["-static", "-s"]], ids=["dynamic", "static", "stripped"])
def test_every_part_of_the_tree_is_counted_once(build, flags):
    program = build("simulate/exact.c", "-pthread", *flags)
    found = simulate(program, *"loop fork loop exec loop spawn loop thread loop".split())
    assert 5 * LOOP < count(found) < 5 * LOOP + 3 * START_UP
    first, second, third = found["processes"]
    assert (second["ppid"], third["ppid"]) == (first["pid"], second["pid"])


def test_top_and_the_exports_add_up_to_the_count(exact):
    found = simulate(exact, "loop")
    top = json.loads(assay("top", "--json", "r.assay").stdout)
    assert (top["functions"][0]["name"], top["functions"][0]["self_weight"]) == ("steady", LOOP + 2)
    folded = assay("export", "--format", "folded", "r.assay").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in folded) == count(found)
    assert str(count(found)) in assay("export", "--format", "csv", "r.assay").stdout
    assert json.loads(assay("export", "-f", "hyperfine", "r.assay").stdout)["results"][0]["times"] == [None]
    for key in ("wall_ns", "user_ns", "max_rss_bytes"):
        assert found[key] is None and "--simulate" in found["unavailable"][key]


def test_half_a_percent_is_found_in_one_round_with_its_cause(exact, heavier):
    assay("bench", "--simulate", "-o", "b.assay", f"{exact} loop", f"{heavier} loop")
    assert len(runs_of("b.assay")) == 2
    result = compared("b.assay")
    assert result["metrics"][KEY]["verdict"] == "worse"
    assert result["metrics"][KEY]["ratio"] == pytest.approx(1.005, abs=0.0001)
    assert result["causes"][0]["subject"] == "extra"
    assert [(each["name"], each["delta_instructions"]) for each in result["functions"]] == [("extra", 50998)]
    for limit, status in (("0.3", 3), ("1", 0)):
        assert assay("compare", "--strict", "--fail-over", limit, "b.assay", check=False).returncode == status


def test_a_build_in_another_folder_with_other_variables_is_the_same(exact):
    for folder, value in (("a", ""), ("a-much-longer-name", "x" * 77)):
        Path(folder).mkdir()
        shutil.copy(exact, folder)
        simulate(Path(folder, "exact").resolve(), "loop", output=f"{folder}.assay", env={"NOISE": value})
    arguments = "--strict", "--fail-over", "0.1", "a.assay", "a-much-longer-name.assay"
    change = compared(*arguments)["metrics"][KEY]
    assert change["verdict"] == "same" and abs(change["head"] - change["base"]) < 200


def test_threads_get_a_second_round_to_show_whether_their_counts_wander(exact, heavier):
    commands = f"{exact} thread loop", f"{heavier} thread loop"
    result = assay("bench", "--simulate", "-o", "b.assay", "--fail-over", "0.3", *commands, check=False)
    assert result.returncode == 3 and len(runs_of("b.assay")) == 4


def test_one_run_of_a_go_program_decides_nothing_small():
    Path("hello.go").write_text("package main\nfunc main() {}\n")
    run(need("go"), "build", "-ldflags=-s", "hello.go")
    simulate("./hello")
    result = assay("compare", "--strict", "--fail-over", "1", "r.assay", "r.assay", check=False)
    assert result.returncode == 4 and "cannot be pinned" in result.stdout


def test_a_program_with_clangs_debug_information_runs_and_finds_its_files():
    Path("bin").mkdir()
    Path("bin/data").write_text("found")
    Path("other.c").write_text("int other(int x) { return x * 3; }")
    run(need("clang"), "-g", FIXTURES / "simulate" / "beside.c", "other.c", "-o", "bin/beside")
    found = simulate("bin/beside")
    assert found["result"].stdout == "found" and count(found) > 0 and Path("bin/data").exists()
    assert "beside.c" in assay("annotate", "r.assay", "main").stdout


def test_a_suite_counts_too(exact):
    Path("s.json").write_text(json.dumps({"benchmarks": [{"name": "b", "command": [str(exact), "loop"]}]}))
    assay("suite", "--simulate", "-o", "s.assay", "s.json")
    (found,) = runs_of("s.assay")
    assert LOOP < count(found) < LOOP + START_UP


@pytest.mark.parametrize(
    "command",
    [
        ["/usr/bin/python3", "-S", "-c", "print(hash('a'))"],
        ["perl", "-e", "%h = map { $_, 1 } 1..50; print keys %h"],
        ["ruby", "--disable-gems", "-e", "p 'a'.hash"],
        ["./hashes"],
    ],
    ids=["python", "perl", "ruby", "rust"],
)
def test_hash_seeds_are_pinned(command):
    if command == ["./hashes"]:
        run(need("/usr/bin/rustc"), "-O", FIXTURES / "simulate" / "hashes.rs")
    need(command[0])
    first, second = simulate(*command), simulate(*command)
    assert first["result"].stdout == second["result"].stdout
    assert count(first) == pytest.approx(count(second), rel=0.0001)


def test_streams_and_status_are_the_commands_own():
    Path("script").write_text('#!/bin/sh -e\ntr a b; echo "$0 $1" >&2; exit 7\n')
    Path("script").chmod(0o755)
    found = simulate("./script", "--help", input="aa\n", check=False)
    result = found["result"]
    assert (result.returncode, result.stdout, result.stderr) == (7, "bb\n", "./script --help\n")
    assert count(found) > 0 and len(found["processes"]) == 2


def test_a_signal_ends_it_as_usual():
    found = simulate("sh", "-c", "kill -TERM $$", check=False)
    assert (found["result"].returncode, found["result"].stderr) == (-signal.SIGTERM, "") and count(found) > 0


def test_a_time_limit_ends_the_tree_and_no_file_is_left():
    Path("tmp").mkdir()
    found = record("--simulate", "--timeout", "1", "sleep", "60", env={"TMPDIR": "tmp"}, check=False)
    assert found["result"].returncode == 124 and not os.listdir("tmp")


def test_a_killed_child_withholds_the_total():
    os.mkfifo("ready"), os.mkfifo("never")
    found = simulate("sh", "-c", "{ echo > ready; read x < never; } & read x < ready; kill -KILL $!; wait")
    assert count(found) is None and "killed" in str(found)


def test_without_valgrind_it_says_how_to_get_it(here):
    result = assay("run", "--simulate", "-o", "r.assay", "/bin/true", env={"PATH": here}, check=False)
    assert result.returncode == 125 and "apt install valgrind" in result.stderr
    assert not Path("r.assay").exists()
    assert "apt install valgrind" in run(ASSAY, "doctor", env={"PATH": here}, check=False).stdout


@pytest.mark.parametrize("wait", ["sleep 0.01", "sync ."])
def test_a_new_wait_leaves_a_limit_on_time_undecided(wait):
    idle = wait.split()[0] + " --version"
    assay("bench", "--simulate", "-o", "f", "-n", "a", idle, "-n", "b", wait)

    def gate(limit, *files):
        return assay("compare", "--strict", "--fail-over", limit, *files, check=False)

    assert "more often (1 against 0 times)" in gate("time=500", "f").stdout
    assert [gate(limit, "f").returncode for limit in ("time=500", "instructions=500")] == [4, 0]
    same = gate("time=500", "f", "f")
    assert same.returncode == 0 and "cannot see time spent in sleeps" in same.stdout
    assert "interleaved" not in same.stdout
