"""--fail-over never passes what it did not check, and says so where a reviewer looks."""

import io
import json
import re
from pathlib import Path

import msgpack
import pytest
from fake_pmu import within
from staging import Stage, framed, noisy, save
from support import ASSAY, assay, need, records_of, run, runs_of

FAILED = 1 << 8


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


def gate(limit, *arguments):
    return assay("compare", "--fail-over", limit, *arguments, check=False)


def only(*arguments):
    (benchmark,) = json.loads(assay("compare", "--json", *arguments).stdout)["benchmarks"]
    return benchmark


@pytest.mark.parametrize(
    "base, head, status", [(0, 0, 0), (0, 1, 3), (0, 14, 3), (7, 14, 3), (7, 8, 4), (7, 7, 0), (14, 7, 0)]
)
def test_a_head_that_fails_more_often_fails_the_gate(stage, base, head, status):
    for path, failures in dict(a=base, b=head).items():
        save(path, stage.runs("x", [1] * (21 - failures)), stage.runs("x", [1] * failures, status=FAILED))
    result = gate("time=500", "--strict", "a", "b")
    assert result.returncode == status
    assert (f"in {head} of 21 runs, against {base} of 21" in result.stderr) == bool(status)


@pytest.mark.parametrize(
    "how", [dict(status=11), dict(complete=False), dict(status=FAILED, meta={"any_status": "1"})]
)
def test_a_crash_a_cut_run_and_an_ignored_exit_code_count_as_failures(stage, how):
    save("a", stage.runs("x", [1] * 6))
    save("b", stage.runs("x", [1] * 5), stage.run("x", 1, **how))
    assert [gate(500, *files).returncode for files in ("ab", "ba", "bb")] == [3, 0, 0]


def test_an_ignored_exit_code_that_the_base_never_has_is_a_failure(stage):
    for code in range(3):
        save(str(code), stage.runs("x", [1] * 6, status=code << 8, meta={"any_status": "1"}))
    assert [gate(500, *files).returncode for files in ("11", "10", "12")] == [0, 0, 3]


@pytest.mark.parametrize("slow, status", [(0, 0), (2, 0), (3, 4), (6, 3)])
def test_a_minority_of_far_slower_runs_does_not_hide_behind_the_median(stage, slow, status):
    stage.interleaved("f", old=noisy(100, 60, 1), new=noisy(100, 60 - slow, 2) + [500] * slow)
    assert only("f")["metrics"]["wall_ns"]["verdict"] == "same"
    assert bool(only("f")["warnings"]) == (status == 3)
    result = gate(5, "--strict", "f")
    assert result.returncode == status and (f"in {slow} of the head's 60 runs" in result.stderr) == bool(
        status
    )
    assert gate(50, "--strict", "f").returncode == 0


def test_a_benchmark_that_is_missing_or_new_and_broken_fails_the_gate(stage):
    one, two = stage.runs("one", [1] * 3), stage.runs("two", [1] * 3)
    save("both", one, two), save("one", one), save("broken", one, stage.run("two", 1, status=FAILED))
    result = gate(5, "both", "one")
    assert result.returncode == 1 and "two cannot be checked" in result.stderr
    assert result.stdout.endswith("The gate failed.\n")
    assert gate(5, "--allow-missing", "both", "one").returncode == 0
    assert [gate(5, "one", head).returncode for head in ("both", "broken")] == [0, 1]
    assay("compare", "both", "one")


def test_a_benchmark_of_the_suite_that_neither_side_has_fails_the_gate():
    commands = {"one": ["true"], "two": ["./absent"], "three": ["true"]}
    benchmarks = [{"name": name, "command": command, "runs": 3} for name, command in commands.items()]
    Path("suite.json").write_text(json.dumps({"benchmarks": benchmarks}))
    assay("suite", "-o", "f", "suite.json", check=False)
    assert gate("size=1", "f", "f").returncode == 1
    Path("absent").symlink_to(need("true"))
    assay("suite", "-o", "whole", "suite.json")
    assay("suite", "--shard", "0/2", "-o", "shard", "suite.json")
    assert [gate("size=1", path, path).returncode for path in ("whole", "shard")] == [0, 0]
    records = Path("whole").read_bytes()
    Path("cut").write_bytes(records[: records.index(b"\xa5three") - 200])
    assert "of the suite's 3 benchmarks cannot be checked" in gate("size=1", "cut", "cut").stderr


def test_an_undecided_gate_says_so_and_strict_makes_it_status_4(stage):
    stage.interleaved("f", old=noisy(100, 10, 1, 0.2), new=noisy(100, 10, 2, 0.2))
    result = gate(2, "f")
    assert result.returncode == 0 and result.stdout.endswith("The gate did not decide.\n")
    assert re.search(r"needs about \d+ more runs", result.stderr) and "--duet" in result.stdout
    assert [gate(limit, "--strict", "f").returncode for limit in (2, 90, "size=0")] == [4, 0, 0]
    found = json.loads(gate(2, "--json", "f").stdout)
    assert (
        found["gate"]["outcome"] == "undecided" and found["benchmarks"][0]["metrics"]["wall_ns"]["undecided"]
    )
    assert assay("compare", "--strict", "f", check=False).returncode == 2


def test_same_within_the_margin_does_not_decide_a_narrower_limit(stage):
    stage.interleaved("f", old=[100] * 6, new=[100.2, 102.8, 101.5, 102, 102.2, 101.9])
    assert only("f")["metrics"]["wall_ns"]["verdict"] == "same"
    assert [gate(limit, "--strict", "f").returncode for limit in (1, "time = 3 %")] == [4, 0]


def build_with_table(folder, size, storage, where):
    Path(folder).mkdir()
    Path("x.c").write_text(
        f"{storage} char table[{size}] = {{{int(bool(storage))}}}; int at(int i) {{ return table[i]; }}"
    )
    Path("m.c").write_text("int at(int); int main(int count, char **words) { return at(count); }")
    if where == "library":
        run(need("gcc"), "-shared", "-fPIC", "x.c", "-o", f"{folder}/libx.so")
    linked = [f"-L{folder}", "-lx", "-Wl,-rpath,$ORIGIN"] if where == "library" else ["x.c"]
    run(need("gcc"), "m.c", *linked, "-o", f"{folder}/app")


@pytest.mark.parametrize(
    "storage, where, section", [("const", "library", ".rodata of libx.so"), ("", "program", ".bss")]
)
def test_data_that_grows_in_a_program_or_its_library_fails_the_gate(storage, where, section):
    build_with_table("base", 128, storage, where)
    build_with_table("head", 128 + (1 << 20), storage, where)
    assay("bench", "-r", 1, "-o", "f", "-c", "rm -r base head", "base/app", "head/app")
    benchmark = only("f")
    assert benchmark["metrics"]["code.loaded_bytes"]["delta"] == pytest.approx(1 << 20, abs=64)
    assert benchmark["metrics"]["code.text_bytes"]["verdict"] == "same"
    assert section in [cause["subject"] for cause in benchmark["causes"]]
    assert [gate(limit, "f").returncode for limit in ("size=1", 1000, "code.text_bytes=1")] == [3, 3, 0]


@pytest.mark.parametrize("mode, status", [("--no-shim", (3, 4)), ("--simulate", (3,)), ("--lean", (4,))])
def test_no_way_of_measuring_passes_a_library_that_grew(mode, status):
    if mode == "--simulate":
        need("valgrind")
    build_with_table("base", 128, "const", "library")
    build_with_table("head", 1 << 20, "const", "library")
    options = [mode, "-r", 1, "--fail-over", "size=1", "--strict"]
    assert assay("bench", *options, "base/app", "head/app", check=False).returncode in status


def test_the_size_of_a_script_is_that_of_its_own_libraries():
    build_with_table("base", 128, "const", "library")
    build_with_table("head", 1 << 20, "const", "library")
    load = "/usr/bin/python3 -c 'import ctypes; ctypes.CDLL(\"{}/libx.so\")'"
    for head, status in dict(base=0, head=3).items():
        options = ["-r", 1, "-n", "a", "-n", "b", "--fail-over", "size=1", "--strict"]
        assert (
            assay("bench", *options, load.format("base"), load.format(head), check=False).returncode == status
        )


def test_bench_stops_once_its_limit_is_decided_and_ends_as_the_gate_does():
    def bench(*arguments):
        return assay("bench", "-f", "-o", "f", "--fail-over", *arguments, check=False)

    result = bench("time=5", "true", "sleep 0.2")
    assert result.returncode == 3 and "over the limit of 5%" in result.stderr and len(runs_of("f")) < 100
    assert bench("time=10000", "--strict", "true", "true").returncode == 0
    assert bench("time=5", "--strict", "-r", 2, "true", "true").returncode == 4
    assert [bench(*wrong).returncode for wrong in (["5", "true"], ["fast", "true", "true"])] == [2, 2]


def test_bench_goes_on_while_a_limit_on_any_metric_is_undecided():
    """Every other run of the head takes twice the memory, so that limit is never decided."""
    job = "echo >> {0}; exec dd if=/dev/zero of=/dev/null count=1 bs=$((4 + $(wc -l < {0}) % 2 * {1}))M"

    def rounds(limit):
        options = [
            "--fail-over",
            f"time=100000,memory={limit}",
            "--strict",
            "--shell",
            "-f",
            "-o",
            "f",
            "-M",
            24,
        ]
        result = assay("bench", *options, job.format("a", 0), job.format("b", 6), check=False)
        return len(runs_of("f")) // 2, result.returncode

    assert rounds(50)[0] == 24
    assert rounds(1000) == (10, 0)


def test_commands_that_only_their_setup_tells_apart_run_one_after_the_other():
    def bench(setup, command):
        Path("log").write_text("")
        result = assay(
            "bench", "-f", "-o", "f", "-w", 0, "-r", 2, "-L", "n=1,2", "-s", setup, "--shell", command
        )
        return "".join(Path("log").read_text().split()), result.stderr

    log, said = bench("echo {n} > state", "cat state >> log")
    assert log == "1122" and "--setup" in said
    assert "--sequential" in bench("echo {n} > state", "cat state >> log # {n}")[1]
    log, said = bench("echo {n} > state{n}", "cat state{n} >> log")
    assert log in ("1221", "2112") and not said


def test_counted_instructions_decide_what_time_cannot(build):
    """The fake PMU's instructions are page faults."""
    commands = [f"dd if=/dev/zero of=/dev/null count=1 bs={size}" for size in ("16000k", "16400k")]
    run(*within(build, "plain"), ASSAY, "bench", "-r", 6, "-o", "f", *commands)
    counted = only("f")["metrics"]["counters.instructions"]
    if counted["base"] < 4000:
        pytest.skip("huge pages leave few faults to count")
    assert counted["verdict"] == "worse" and counted["ratio"] == pytest.approx(1.024, abs=0.004)
    assert [gate(f"instructions={limit}", "--strict", "f").returncode for limit in (1, 4)] == [3, 0]


def test_simulated_instructions_answer_for_time_and_for_instructions_but_for_nothing_else():
    need("valgrind")
    assay("bench", "--simulate", "-o", "f", "seq 100000", "seq 110000")
    limits = ["1", "time=1", "instructions=1", "50", "time=50", "instructions=50", "memory=50", "wall_ns=50"]
    assert [gate(limit, "--strict", "f").returncode for limit in limits] == [3, 3, 3, 0, 0, 0, 1, 1]


def test_an_inconclusive_time_names_the_mode_that_would_decide_it(stage):
    def advice(instructions):
        for seed, path in enumerate("ab"):
            value = (
                {"value": instructions[seed], "raw": 1, "enabled_ns": 1, "running_ns": 1}
                if instructions
                else None
            )
            more = [{"type": "counters", "values": {"instructions": value}}] if value else []
            save(path, stage.runs("x", noisy(100, 8, seed, 0.3), more=more))
        return only("a", "b")["advice"]

    assert "--duet" in advice(None)
    assert re.search(r"\+0\.3%.*--fail-over instructions=", advice((1_000_000, 1_003_000)))
    assert gate("instructions=0.2", "a", "b").returncode == 3
    assay("bench", "-r", 2, "-o", "f", "sleep 0.5", "sleep 0.5")
    assert "mostly waits" in only("f")["advice"]


def test_a_duet_runs_both_at_once_on_one_cpu_and_judges_cpu_time():
    meet = (
        "grep Cpus_allowed_list /proc/self/status >> cpus; touch {0}; until test -e {1}; do sleep 0.01; done"
    )
    options = ["--duet", "--shell", "-w", 0, "-r", 1, "--timeout", 60, "-o", "f"]
    assay("bench", *options, meet.format("a", "b"), meet.format("b", "a"))
    (cpus,) = set(Path("cpus").read_text().splitlines())
    assert cpus.split()[1].isdigit() and [one["version"] for one in records_of("f", "run")] == [2, 2]
    for found in runs_of("f"):
        assert found["wall_ns"] is None and "duet" in found["unavailable"]["wall_ns"]
        assert "duet" in found["scopes"]["cpu_ns"]
    benchmark = only("f")
    assert benchmark["time_metric"] == "cpu_ns" and "wall_ns" not in benchmark["metrics"]
    assert "duet" in assay("export", "-f", "hyperfine", "f", check=False).stderr


def test_the_sides_of_a_duet_share_a_hash_seed_unless_it_is_given(monkeypatch):
    def seeds(path, *options):
        commands = [f"echo $PYTHONHASHSEED >> {path}.{side}" for side in "ab"]
        assay(
            "bench",
            "--duet",
            "--shell",
            "-w",
            0,
            "-r",
            3,
            "-n",
            "a",
            "-n",
            "b",
            "-o",
            path,
            *options,
            *commands,
        )
        return [Path(f"{path}.{side}").read_text().split() for side in "ab"]

    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    a, b = seeds("drawn")
    assert a == b and len(set(a)) == 3
    assert seeds("given", "--env", "PYTHONHASHSEED=7") == [["7"] * 3] * 2
    seeds("again")
    assert "HASHSEED" not in assay("compare", "drawn", "again").stdout


def test_the_limit_on_time_guards_a_duets_cpu_time_and_no_other_run_is_compared_with_it(stage):
    def runs(name, ms, position):
        labels = {"series": "s", "position": str(position), "duet": "serial"}
        return b"".join(stage.run(name, ms, {**labels, "round": str(n)}) for n in range(6))

    save("f", runs("old", 100, 0), runs("new", 102, 1))
    assert only("f")["summary"] == "new is 2.0% slower than old, by CPU time"
    assert [gate(limit, "--strict", "f").returncode for limit in (1, "time=1", 3, "wall_ns=3")] == [
        3,
        3,
        0,
        1,
    ]
    assert gate(50, save("a", stage.runs("x", [100] * 6)), save("b", runs("x", 100, 0))).returncode == 1


def test_a_duet_does_not_pass_a_limit_on_time_for_work_that_it_cannot_see(stage):
    def status(base, head, limit="time=5"):
        parts = []
        for position, shape in enumerate((base, head)):
            labels = {"series": "s", "position": str(position), "duet": shape}
            parts += [stage.run(str(position), 100, {**labels, "round": str(n)}) for n in range(6)]
        return gate(limit, "--strict", save("f", *parts)).returncode

    assert [status("parallel", "parallel"), status("waiting", "waiting", "cpu=5")] == [0, 0]
    assert [status("parallel", "serial"), status("waiting", "waiting")] == [4, 4]


@pytest.mark.statistical
def test_a_wait_that_only_the_head_has_fails_a_duets_gate():
    result = assay("bench", "--duet", "-r", 6, "--fail-over", 50, "sleep 0", "sleep 1", check=False)
    assert result.returncode == 3 and re.search(r"it waits (\d{3} ms|1\.\d+ s) longer", result.stderr)
    count = "/usr/bin/python3 -Sc 'import time; sum(range(3000000)); [time.sleep(0.001) for _ in range({})]'"
    options = ["--duet", "--lean", "-r", 6, "--fail-over", "time=1000", "--strict"]
    assert assay("bench", *options, count.format(0), count.format(5), check=False).returncode == 4


@pytest.mark.statistical
def test_a_duet_warns_about_work_that_waits_or_is_parallel_and_no_other():
    count = "awk 'BEGIN { for (i = 0; i < 1500000; i++) s += i }'"
    commands = {"plain": count, "asleep": "sleep 2", "parallel": f"{count} & {count} & {count} & wait"}
    names = [word for name in commands for word in ("-n", name)]
    said = assay("bench", "--duet", "--shell", "-r", 2, "-o", "f", *names, *commands.values()).stderr
    assert "'asleep' mostly waits" in said and "'parallel' runs threads" in said and "'plain'" not in said
    text = assay("compare", "f").stdout
    assert "The head mostly waits" in text and "overloaded" not in text


def test_a_duet_reports_failures_and_refuses_what_it_cannot_do():
    def duet(*arguments):
        return assay("bench", "--duet", "-f", "-o", "f", "-w", 0, "-r", 2, *arguments, check=False)

    assert "status 7: oops" in duet("true", "sh -c 'echo oops >&2; exit 7'").stderr
    result = duet("true", "./absent")
    assert result.returncode == 1 and "./absent" in result.stderr
    assert [duet(*wrong).returncode for wrong in (["true"], ["--sequential", "true", "true"])] == [2, 2]


def test_markdown_leads_with_the_verdict_and_the_changes_and_folds_the_rest(stage):
    for path, slow in dict(a=100, b=200).items():
        save(
            path, *(stage.runs(name, noisy(ms, 8, slow)) for name, ms in dict(steady=100, slow=slow).items())
        )
    top, rest = gate(5, "--markdown", "a", "b").stdout.split("<details>", 1)
    assert top.startswith("### The gate failed. 2 comparisons: 1 slower")
    assert "steady" not in top and "steady" in rest
    assert re.search(r"slow *\| *wall time *\|.*[12]\.\d\d×\W*\| *1\.9\d× … 2\.0\d× *\|", top), top


def test_markdown_of_one_benchmark_folds_the_metrics_that_did_not_change(stage):
    stage.interleaved("f", old=noisy(100, 8, 1), new=noisy(120, 8, 2))
    top, rest = gate(5, "--markdown", "f").stdout.split("<details>", 1)
    assert top.startswith("### The gate failed. new is") and "| wall time |" in top
    assert "peak memory" not in top and "peak memory" in rest


def test_markdown_fits_a_comment_however_much_there_is(stage):
    names = [f"{number} {'é' * 200}" for number in range(150)] + ["x" * 70_000]
    for path, ms in dict(a=1, b=2).items():
        save(path, *(stage.runs(name, [ms] * 3) for name in names))
    for options, least, most in (([], 50_000, 65_536), (["--all"], 65_536, 1 << 20)):
        text = gate(5, "--markdown", *options, "a", "b").stdout
        assert least < len(text.encode()) <= most and text.startswith("### The gate failed.")
        assert text.count("<details>") == text.count("</details>")


def test_benchers_names_fit_and_stay_distinct(stage):
    names = ["short", "a.b", "a_b", *(f"{'é' * 40} {middle} {'y' * 40}" for middle in "12")]
    exported = json.loads(
        assay("export", "-f", "bencher", save("f", *(stage.run(n, 1) for n in names))).stdout
    )
    assert list(exported)[:2] == names[:2] and max(len(name.encode()) for name in exported) <= 64
    assert len({re.sub(r"[\W_]+", "-", name) for name in exported}) == len(names)


@pytest.mark.parametrize("ms, forced, waits", [(100, 30, False), (100, 0, True), (4, 0, False)])
def test_load_is_not_taken_for_work_that_mostly_waits(stage, ms, forced, waits):
    for seed, path in enumerate("ab"):
        records = list(msgpack.Unpacker(io.BytesIO(stage.runs("x", noisy(ms, 8, seed, 0.3)))))
        for record in records:
            if record["type"] == "end":
                record["usage"].update(
                    user_ns=ms * 200_000, voluntary_switches=2, involuntary_switches=forced
                )
        save(path, *map(framed, records))
    assert ("mostly waits" in only("a", "b")["advice"]) == waits


def test_a_minority_of_runs_with_far_less_throughput_fails_the_gate():
    Path("job.sh").write_text("echo >> $1; [ $1$(($(wc -l < $1) % 4)) = head0 ] && echo 10 || echo 100")
    bench = [
        "bench",
        "--lean",
        "--metric",
        "tps=([0-9]+)",
        "-f",
        "-o",
        "f",
        "sh job.sh base",
        "sh job.sh head",
    ]
    assert "TPS names none of its results" in assay(*bench, "-r1", "--higher-is-better", "TPS").stderr
    assert assay(*bench, "-r28", "--higher-is-better", "reported.tps").stderr == ""
    result = gate("time=10", "f")
    assert result.returncode == 3 and "tps is far lower in 7 of the head's 28 runs" in result.stderr


def test_a_change_to_lean_is_not_laid_on_the_program(stage):
    save("lean", stage.runs("x", [1] * 8, rss=1 << 20, options={"lean": True}))
    save("full", stage.runs("x", [1] * 8, rss=1 << 21))
    result = gate("memory=5", "lean", "full")
    assert result.returncode == 1 and "only one side was recorded with --lean" in result.stderr
    assay("run", "--lean", "-o", "real", "true")
    keys = [row["key"] for row in only("real", "full")["environment"]]
    assert not [key for key in keys if key.startswith(("library.", "runtime."))]
    for night in range(20):
        how = dict(rss=1 << 20, options={"lean": True}) if night >= 10 else {}
        save(f"{night:02}.assay", stage.run("x", 1, **how))
    found = json.loads(assay("history", "--json", *sorted(Path().glob("*.assay"))).stdout)
    assert {finding["kind"] for finding in found["findings"]} == {"scope"}
