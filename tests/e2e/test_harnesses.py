"""Commands that time themselves are judged by what they report. The readers' details are in test_import."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from pytest import approx
from support import FIXTURES, assay, missing, need, run, runs_of

PROGRAMS = FIXTURES / "harnesses" / "programs"


def bench(*arguments, **options):
    return assay("bench", "--force", "-o", "r.assay", *arguments, **options)


def printing(text, name=None):
    """A command that prints this."""
    path = Path(name or f"output{len(list(Path().glob('output*')))}")
    path.write_text(text)
    return f"cat {path}"


def go_lines(**times):
    return printing("goos: linux\n" + "".join(f"Benchmark{n}-8 100 {t} ns/op\n" for n, t in times.items()))


def compared(*arguments):
    result = assay("compare", "--json", *arguments, "r.assay", check=False)
    return result.returncode, json.loads(result.stdout)["benchmarks"][0]


def gate(*arguments):
    return assay("compare", "--fail-over", *arguments, "r.assay", check=False)


def verdicts(benchmark):
    return {key: row["verdict"] for key, row in benchmark["metrics"].items() if key.startswith("reported.")}


@pytest.fixture(scope="module")
def google(tmp_path_factory):
    if not Path("/usr/include/benchmark/benchmark.h").exists():
        missing("libbenchmark-dev")
    folder = tmp_path_factory.mktemp("google")
    for name, work in dict(old=1, new=12).items():
        source = PROGRAMS / "google.cc"
        run(need("g++"), "-O2", "-g", f"-DWORK={work}", source, "-lbenchmark", "-o", folder / name)
    return [f"{folder / name} --benchmark_min_time=0.03" for name in ("old", "new")]


@pytest.mark.statistical
def test_a_slower_google_benchmark_fails_the_gate_and_is_explained_for_one_iteration(google):
    bench("-w", 0, "-r", 8, "--profile", "--profile-runs", 4, *google)
    status, found = compared("--fail-over", "time=50")
    assert status == 3 and found["time_metric"].startswith("reported.sum")
    cpu = found["metrics"]["reported.sum:cpu_time"]
    assert (cpu["verdict"], cpu["unit"], cpu["higher_is_better"]) == ("worse", "ns", False)
    assert found["metrics"]["reported.sum:bytes_per_second"]["verdict"] == "worse"
    assert found["metrics"]["reported.steady/5000"]["base"] > 500, "it printed microseconds"
    assert found["metrics"]["wall_ns"]["verdict"] == "inconclusive"
    first = found["causes"][0]
    assert first["subject"] == "add_up" and "an iteration of sum" in first["text"]
    assert first["delta_ns"] == approx(cpu["delta"], rel=0.3)
    # Its share of the run fell, and so did its time in a run, but not its time in an iteration.
    assert all(
        abs(f["delta_ns"] or 0) < cpu["delta"] / 5 for f in found["functions"] if f["name"] != "add_up()"
    )


@pytest.mark.parametrize(
    "options",
    [
        "--benchmark_color=true --benchmark_repetitions=3",
        "--benchmark_repetitions=2 --benchmark_report_aggregates_only=true",
        "--benchmark_counters_tabular=true",
        "--benchmark_format=json",
        "--benchmark_format=csv",
        "--benchmark_out=out.json",
    ],
)
def test_every_form_of_google_benchmarks_output_gives_the_same_metrics(google, options):
    bench("-w", 0, "-r", 1, f"{google[0]} --benchmark_min_time=0.001 {options}")
    reported = runs_of("r.assay")[0]["reported"]
    assert set(reported) == {"sum", "sum:cpu_time", "sum:bytes_per_second", "sum:nodes"} | {
        "steady/5000",
        "steady/5000:cpu_time",
    }
    assert reported["sum:nodes"] == 1500 and 500 < reported["steady/5000:cpu_time"] < 1e6


def test_go_benchmarks_have_their_figures_and_skips():
    run(need("go"), "test", "-c", "-o", "sums", PROGRAMS / "sums_test.go")
    bench("-w", 0, "-r", 1, "./sums -test.bench . -test.benchtime 100x -test.count 3 -test.v")
    reported = runs_of("r.assay")[0]["reported"]
    assert reported["BenchmarkAllocate:B/op"] == approx(4096, abs=64)
    assert (reported["BenchmarkAllocate:widgets/op"], reported["BenchmarkSkipped"]) == (7, None)
    assert reported["BenchmarkAllocate"] > 0 and reported["BenchmarkChatty/size=10"] > 0


@pytest.mark.parametrize("option", ["--color=yes", "--benchmark-json=out.json"])
def test_pytest_benchmark_is_read_from_its_table_or_its_file(option):
    pytest.importorskip("pytest_benchmark")
    Path("test_sleeps.py").write_text((PROGRAMS / "sleeps.py").read_text())
    command = f"{shlex.quote(sys.executable)} -m pytest -p pytest_benchmark.plugin {option} test_sleeps.py"
    bench("-w", 0, "-r", 1, "--env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", command)
    reported = runs_of("r.assay")[0]["reported"]
    assert set(reported) == {"test_sleep[a b]", "test_sum"} and reported["test_sleep[a b]"] >= 1e7


def test_the_time_of_the_process_is_not_judged_unless_a_limit_names_it():
    line = "echo BenchmarkX 100 {} ns/op"
    bench("-r", 6, "--shell", line.format(50), "sleep 0.2; " + line.format(25))
    status, found = compared("--fail-over", "time=5")
    assert status == 0 and "2.00× faster" in found["summary"]
    assert found["metrics"]["wall_ns"]["not_judged"]
    assert not re.search("^ *wall time", assay("compare", "r.assay").stdout.split("Where")[0], re.M)
    assert gate("wall_ns=5").returncode == 3


def test_harness_none_times_the_process_and_a_named_harness_must_be_there():
    bench("-r", 3, "--harness", "none", go_lines(X=5))
    assert "reported" not in runs_of("r.assay")[0]
    result = bench("-r", 3, "--harness", "criterion", go_lines(X=5), go_lines(X=5))
    assert "printed none" in result.stderr and gate("5").returncode == 1
    assert "takes auto, none" in bench("--harness", "x", "true", check=False).stderr


def test_one_regression_among_improvements_leads_and_fails_the_gate():
    bench("-r", 3, go_lines(A=100, B=100, C=100), go_lines(A=10, B=120, C=100))
    status, found = compared("--fail-over", "time=5")
    assert status == 3 and list(verdicts(found).values()) == ["better", "worse", "same"]
    assert "20.0% slower" in found["summary"] and "1 is worse, 1 is better" in found["summary"]
    assert gate("time=5,reported.BenchmarkB=25").returncode == 0


def test_other_figures_are_guarded_by_name_or_by_pattern():
    line = "BenchmarkX/n=1-8 100 50 ns/op {} allocs/op\n"
    bench("-r", 3, printing(line.format(0)), printing(line.format(1)))
    limits = ["time=5", "reported.BenchmarkX/n=1:allocs/op=0", "reported.*:allocs/op=0", "reported.*:B/op=0"]
    assert [gate(limit).returncode for limit in limits] == [0, 3, 3, 1]


@pytest.mark.parametrize(
    "head, cause, excusable",
    [
        ("BenchmarkA 1 5 ns/op\n", "does not report it", True),
        ("BenchmarkA 1 5 ns/op\n--- SKIP: BenchmarkB\n", "in the head, the harness skipped it", False),
        ("BenchmarkA 1 5 ns/op\n--- FAIL: BenchmarkB\n", "in the head, it failed", False),
        ("BenchmarkA 1 5 ns/op\nBenchmarkB 1 0 ns/op\n", "rounded it to 0", False),
        ("BenchmarkA 1 5 ns/op\nBenchmarkB 1 5,5 ns/op\n", "cannot be read", False),
        ("BenchmarkC 1 5 ns/op\n", "no result that both sides share", False),
        ("PASS\n", "did not report it", False),
    ],
)
def test_a_benchmark_that_the_head_has_lost_fails_the_gate(head, cause, excusable):
    bench("-r", 3, go_lines(A=5, B=5), printing(head))
    result = gate("time=5")
    assert result.returncode == 1 and cause in result.stderr
    assert gate("time=5", "--allow-missing").returncode == (0 if excusable else 1)


def test_a_benchmark_that_is_new_or_skipped_on_both_sides_passes():
    shared = "BenchmarkA 1 5 ns/op\n--- SKIP: BenchmarkB\n"
    bench("-r", 3, printing(shared), printing(shared + "BenchmarkC 1 5 ns/op\n"))
    assert gate("time=5", "--strict").returncode == 0


def test_a_benchmark_that_only_some_runs_of_the_head_have_fails_the_gate():
    flaky = f"{go_lines(A=5)}; rm flag || {{ touch flag; {go_lines(B=5)}; }}"
    bench("-r", 8, "--shell", go_lines(A=5, B=5), flaky)
    result = gate("time=5")
    assert result.returncode == 1 and "4 of the head's 8 runs lack it" in result.stderr


def test_the_stopping_rule_goes_by_the_results():
    """The steady process has a result that stays near the limit; the erratic one's is plain at once."""
    Path("erratic").write_text("rm flag || { touch flag; sleep 0.05; }; echo BenchmarkX 1 100 ns/op")
    Path("open").write_text("rm mark && n=80 || { touch mark; n=125; }; echo BenchmarkX 1 $n ns/op")
    rounds = []
    for head in ("sh erratic", "sh open"):
        bench("--max-runs", 24, "--fail-over", "time=5", go_lines(X=100), head)
        rounds.append(len(runs_of("r.assay")) // 2)
    assert rounds == [10, 24]


def test_a_duet_judges_the_results_too():
    bench("--duet", "-w", 0, "-r", 4, go_lines(X=100), go_lines(X=150))
    status, found = compared("--fail-over", "time=5")
    assert status == 3 and found["metrics"]["reported.BenchmarkX"]["ratio"] == approx(1.5)


WRK = "Thread Stats   Avg\n    Latency   {}  1.1ms\nRequests/sec:  {}\nTransfer/sec:  {}\n"


def test_own_metrics_have_a_direction_and_survive_a_change_of_unit():
    metrics = [
        r"latency=Latency +(\S+)",
        r"rps=^Requests/sec: +([\d.,]+)",
        r"data=Transfer/sec: +([\d.]+)(\w+)",
    ]
    options = [f"--metric={metric}" for metric in metrics] + [
        "--higher-is-better=rps",
        "--higher-is-better=data",
    ]
    base, head = WRK.format("850.00us", "2,000.5", "900.00KB"), WRK.format("1.70ms", "1000.25", "1.76MB")
    bench("-r", 3, *options, printing(base), printing(head))
    status, found = compared("--fail-over", "time=5")
    assert status == 3 and list(verdicts(found).values()) == ["worse", "worse", "better"]
    assert [found["metrics"][key]["ratio"] for key in verdicts(found)] == approx([2, 0.5, 2], rel=0.01)


def test_an_own_metric_that_matches_nothing_is_null_and_fails_the_gate():
    result = bench("-r", 3, "--metric", r"n=n (\d+)", "echo n 1", "echo m 1")
    assert "matches nothing" in result.stderr and gate("5").returncode == 1
    assert {found["name"]: found["reported"]["n"] for found in runs_of("r.assay")} == {
        "echo n 1": 1,
        "echo m 1": None,
    }


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--metric", "tps"], "needs NAME=REGEX"),
        (["--metric", r"tps=\d+"], "needs parentheses"),
        (["--metric", "tps=(a"], "(a"),
        (["--metric", "a=(1)", "--metric", "a=(2)"], "two metrics are called a"),
        (["--stdout", "r.assay"], "both name"),
    ],
)
def test_wrong_options_are_refused(options, cause):
    result = bench(*options, "true", check=False)
    assert result.returncode == 2 and cause in result.stderr


def test_output_goes_where_it_is_sent_and_is_still_read():
    command = go_lines(X=5)
    assert bench("-w", 0, "-r", 2, "--stdout", "inherit", command).stdout.count("ns/op") == 2
    assert bench("-r", 2, "--stdout", "log", command).stdout == ""
    assert Path("log").read_text().count("ns/op") == 1
    assert runs_of("r.assay")[1]["reported"] == {"BenchmarkX": 5}


@pytest.mark.parametrize("where, kind", [("null", "/dev/null"), ("pipe", "pipe:")])
def test_a_command_that_is_no_harness_is_timed_with_the_output_that_was_asked_for(where, kind):
    bench("-r", 2, "--stdout", where, "--shell", "echo $(readlink /proc/$$/fd/1) | tee -a seen")
    assert [line.startswith(kind) for line in Path("seen").read_text().split()[1:]] == [True, True]


def test_a_suite_reads_harnesses_and_its_own_metrics_and_a_server_shares_its_clients():
    for side, time, rate in (("old", 10, 500), ("new", 10, 250)):
        Path(side).mkdir()
        printing(f"BenchmarkX 1 {time} ns/op\n", f"{side}/go.txt")
        printing(f"tps = {rate}\n", f"{side}/pg.txt")
    own = {"metrics": {"tps": r"tps = (\S+)"}, "higher_is_better": "tps", "stdout": "log"}
    benchmarks = [
        {"name": "go", "command": ["cat", "go.txt"]},
        {"name": "pg", "command": ["cat", "pg.txt"], "server": ["sleep", "60"], "ready": ["true"], **own},
    ]
    Path("s.json").write_text(json.dumps({"benchmarks": benchmarks}))
    assay("suite", "--base", "old", "--head", "new", "-r", 3, "-o", "r.assay", "s.json")
    result = assay("compare", "--json", "--fail-over", "time=5", "r.assay", check=False)
    assert result.returncode == 3 and Path("new/log").read_text() == "tps = 250\n"
    assert {found["name"]: verdicts(found) for found in json.loads(result.stdout)["benchmarks"]} == {
        "go": {"reported.BenchmarkX": "same"},
        "pg": {"reported.tps": "worse"},
        "pg (server)": {"reported.tps": "worse"},
    }


def test_imported_results_are_gated_like_any_others():
    for name, times in dict(old=[100, 101, 99, 100, 102, 98], new=[150, 151, 149, 150, 152, 148]).items():
        assay("import", "-o", name, "-", input="".join(f"BenchmarkX-8 1 {time} ns/op\n" for time in times))
    statuses = [
        assay("compare", "--strict", "--fail-over", 5, *files, check=False)
        for files in (["old", "new"], ["new", "old"])
    ]
    assert [result.returncode for result in statuses] == [3, 0]


def test_instructions_are_compared_only_over_the_same_number_of_iterations():
    need("valgrind")
    line = "BenchmarkX {} {} ns/op\n"
    statuses = []
    for iterations in (100, 200):
        bench("--simulate", "-r", 1, printing(line.format(100, 5)), printing(line.format(iterations, 9)))
        statuses.append(gate("time=20"))
    assert [result.returncode for result in statuses] == [0, 1]
    assert "different numbers of iterations" in statuses[1].stderr


def test_wrk_drives_a_server_and_its_figures_are_converted():
    benchmark = {
        "name": "index",
        "server": [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "{port}"],
        "command": [need("wrk"), "-t1", "-c1", "-d1s", "http://127.0.0.1:{port}/"],
        "metrics": {"rps": r"Requests/sec: +(\S+)", "latency": r"Latency +(\S+)"},
        "higher_is_better": ["rps"],
        "stdout": "log",
    }
    Path("s.json").write_text(json.dumps([benchmark]))
    assay("suite", "-o", "r.assay", "s.json")
    client, server = runs_of("r.assay")
    assert client["reported"]["rps"] == float(re.search(r"Requests/sec: +(\S+)", Path("log").read_text())[1])
    assert (
        client["harness"]["results"]["latency"]["unit"] == "ns" and server["reported"] == client["reported"]
    )


def test_dashboards_chart_the_results_and_not_the_time_of_the_process():
    bench("-r", 1, "-n", "b", go_lines(X=5))
    exported = json.loads(assay("export", "--format", "github-action-benchmark", "r.assay").stdout)
    names = [entry["name"] for entry in exported]
    assert "b: BenchmarkX" in names and "b: wall time" not in names


def test_a_dashboard_that_cannot_take_rates_says_so():
    assay("import", "-o", "i.assay", FIXTURES / "harnesses" / "samples" / "jmh-modes.json")
    result = assay("export", "--format", "github-action-benchmark", "i.assay")
    assert "is left out: higher is better" in result.stderr and "ops/s" not in result.stdout
    assert "left out" not in assay("export", "--format", "bencher", "i.assay").stderr
