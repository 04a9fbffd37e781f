"""assay compare: verdicts from staged figures, and reasons from real programs."""

import json
import re
import shutil
from pathlib import Path

import pytest
from staging import Stage, noisy, save
from support import ASSAY, CONDA, ROOT, assay, need, run

HOSTILE = "</script><img src=x>|=1+1\033[2J"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


def compare(*arguments):
    return json.loads(assay("compare", "--json", *arguments).stdout)


def only(*arguments):
    (benchmark,) = compare(*arguments)["benchmarks"]
    return benchmark


def gate(limit, *files):
    return assay("compare", "--fail-over", limit, *files, check=False).returncode


@pytest.mark.parametrize("ms, verdict", [(110, "worse"), (90, "better"), (100, "same")])
def test_a_verdict_has_an_interval_around_the_true_ratio(stage, ms, verdict):
    result = compare(stage.interleaved("f", old=noisy(100, 20, 1), new=noisy(ms, 20, 2)))
    wall = result["benchmarks"][0]["metrics"]["wall_ns"]
    assert wall["verdict"] == verdict and wall["interval"][0] < ms / 100 < wall["interval"][1]
    assert wall["base"] == pytest.approx(1e8, rel=0.01) and wall["head"] == pytest.approx(ms * 1e6, rel=0.01)
    assert (result["schema"], result["warnings"], result["benchmarks"][0]["environment"]) == (1, [], [])


def test_pairing_finds_a_change_that_drift_would_hide(stage):
    drift = [1 + number / 5 for number in range(20)]
    old, new = ([ms * by for ms, by in zip(noisy(base, 20, base), drift)] for base in (100, 105))
    assert only(stage.interleaved("f", old=old, new=new))["metrics"]["wall_ns"]["verdict"] == "worse"
    apart = compare(save("a", stage.runs("x", old)), save("b", stage.runs("x", new)))
    assert apart["benchmarks"][0]["metrics"]["wall_ns"]["verdict"] == "inconclusive"
    assert "drift" in apart["warnings"][0]


def test_too_few_or_too_noisy_runs_say_how_many_more(stage):
    wall = only(save("a", stage.run("x", 100)), save("b", stage.run("x", 900)))["metrics"]["wall_ns"]
    assert (wall["verdict"], wall["interval"], wall["ratio"]) == ("inconclusive", None, pytest.approx(9))
    assert gate(1, "a", "b") == 0
    stage.interleaved("f", old=noisy(100, 10, 1, 0.2), new=noisy(100, 10, 2, 0.2))
    more = only("f")["metrics"]["wall_ns"]["more_runs"]
    assert more > 10 and f"about {more} more runs" in assay("compare", "f").stdout


def test_the_gate_needs_the_whole_interval_beyond_the_limit(stage):
    stage.interleaved("f", old=noisy(100, 12, 1, 0.03), new=noisy(110, 12, 2, 0.03))
    wall = only("f")["metrics"]["wall_ns"]
    low, estimate = (wall["interval"][0] - 1) * 100, (wall["ratio"] - 1) * 100
    assert [gate(limit, "f") for limit in (low - 0.1, estimate - 0.1, "1%", "size=0", "cpu=1")] == [
        3,
        0,
        3,
        0,
        3,
    ]
    assert [gate(limit, "f") for limit in ("fast", "2,5", "-1", "nothing=1")] == [2, 2, 2, 1]
    save("a", stage.runs("x", noisy(100, 8, 1)))
    save("b", stage.runs("x", noisy(100, 8, 2), rss=1 << 25))
    assert (gate(50, "a", "b"), gate(50, "b", "a"), gate("time=5", "a", "b")) == (3, 0, 0)


def test_suites_match_by_name_and_have_a_geometric_mean(stage):
    save("a", *(stage.runs(name, noisy(100, 12, 1)) for name in ("gone", "x", "y", "z")))
    save("b", *(stage.runs(n, noisy(ms, 12, 2)) for n, ms in dict(z=100, y=50, x=400, new=1).items()))
    result = compare("a", "b")
    verdicts = {one["name"]: one["metrics"]["wall_ns"]["verdict"] for one in result["benchmarks"]}
    assert verdicts == {"x": "worse", "y": "better", "z": "same"}
    assert (result["only_in_base"], result["only_in_head"]) == (["gone"], ["new"])
    assert result["geometric_mean"]["wall_ns"]["ratio"] == pytest.approx(2 ** (1 / 3), rel=0.01)
    text = assay("compare", "a", "b").stdout
    assert "1 slower, 1 faster, 1 the same" in text and "geometric mean" in text and "gone" in text


def test_a_hundred_identical_benchmarks_raise_no_alarm(stage):
    for side, path in enumerate("ab"):
        save(path, *(stage.runs(f"n{n}", noisy(100, 10, 2 * n + side, 0.1)) for n in range(100)))
    assert gate(0, "a", "b") == 0
    # One at a time, some of the same benchmarks would have raised one.
    assert sum(one["metrics"]["wall_ns"]["ratio"] > 1.09 for one in compare("a", "b")["benchmarks"]) > 0


def test_failed_and_incomplete_runs_are_marked_and_left_out(stage):
    good = stage.runs("x", noisy(100, 8, 1))
    save("b", stage.runs("x", [1] * 9, status=256), good, good, stage.run("x", 1, complete=False))
    benchmark = only(save("a", stage.runs("x", noisy(100, 8, 2))), "b")
    assert [benchmark["head"][key] for key in ("runs", "failed", "incomplete")] == [8, 9, 1]
    assert benchmark["metrics"]["wall_ns"]["verdict"] == "same"
    assert "9 failed, 1 incomplete" in assay("compare", "a", "b").stdout
    assert "9 failed, 1 incomplete" in assay("show", "b").stdout


def test_a_benchmark_that_broke_does_not_pass_the_gate(stage):
    save("a", stage.runs("x", [1, 1, 1]), stage.runs("y", [1, 1, 1]))
    save("b", stage.runs("x", [1, 1, 1]), stage.runs("y", [1, 1, 1], status=9))
    text = assay("compare", "a", "b").stdout
    assert "y: The head has no run" in text and re.search(r"^ *y +not measured", text, re.M)
    assert "no successful run" in compare("a", "b")["benchmarks"][1]["unavailable"]["functions.delta_ns"]
    assert gate(5, "a", "b") == 1


def test_a_counter_that_was_not_measured_does_not_pass_the_gate(build):
    run(build("programs/deny_perf.c"), ASSAY, *"bench -r 3 -e page-faults -o f true true".split())
    for name in ("counters.page-faults", "page-faults"):
        result = assay("compare", "--fail-over", f"{name}=1", "f", check=False)
        assert result.returncode == 1 and "cannot be checked" in result.stderr


def test_a_program_that_timers_miss_is_not_called_brief(build):
    program = build("profile/split.c", "-static")
    run(build("programs/deny_perf.c"), ASSAY, "run", "--profile", "-o", "a", program)
    assert "no sample caught the base" in only("a", "a")["unavailable"]["functions.delta_ns"]


def test_recordings_with_nothing_in_common_say_so(stage):
    save("a", stage.run("p", 1), stage.run("q", 1))
    result = assay("compare", "a", save("b", stage.run("r", 1)), check=False)
    assert result.returncode == 1 and "no benchmark in common" in result.stderr
    assert "only one benchmark" in assay("compare", "b", check=False).stderr
    assert "no benchmark name in common" in compare("b", save("c", stage.run("s", 1)))["warnings"][0]


def test_conditions_that_differ_are_listed_but_a_wavering_load_is_not(stage):
    save("a", stage.run("x", 1, conditions={"host.cpu": "one", "host.load": 0.4}))
    save("b", stage.run("x", 1, conditions={"host.cpu": "two", "host.load": 0.6, "env.GOGC": "50"}))
    assert only("a", "b")["environment"] == [
        {"key": "env.GOGC", "base": None, "head": "50"},
        {"key": "host.cpu", "base": "one", "head": "two"},
    ]
    assert "different machines" in assay("compare", "a", "b").stdout
    save("b", stage.run("x", 1, conditions={"host.cpu": "one", "host.load": 8.0}))
    assert only("a", "b")["environment"] == [{"key": "host.load", "base": 0.4, "head": 8}]


@pytest.mark.parametrize("others", [{}, {"third": noisy(100, 8, 3)}])
def test_hostile_names_stay_text(stage, others):
    stage.interleaved("f", old=noisy(100, 8, 1), **{HOSTILE: noisy(200, 8, 2)}, **others)
    assert compare("f")["benchmarks"][0]["name"] == HOSTILE
    assert "\033" not in assay("compare", "f").stdout + assay("show", "f").stdout
    html = run(
        need("cmark-gfm"), "--unsafe", "-e", "table", input=assay("compare", "--markdown", "f").stdout
    ).stdout
    assert "<img" not in html and "</script" not in html and "img src=x" in html
    for table in re.findall("<table>.*?</table>", html, re.S):
        assert len({len(re.findall("<t[dh][ >]", row)) for row in table.split("<tr>")[1:]}) == 1
        assert "worse" in table or "verdict" not in table


@pytest.fixture
def planted(build):
    """Puts ./old here, and ./new with the regression."""

    def plant(macro):
        shutil.copy(build("compare/pipeline.c"), "old")
        shutil.copy(build("compare/pipeline.c", f"-D{macro}"), "new")

    return plant


def symbol_size(program, name):
    (row,) = [row for row in run("nm", "-S", program).stdout.splitlines() if row.endswith(f" {name}")]
    return int(row.split()[1], 16)


@pytest.mark.statistical
def test_a_slower_function_comes_first_even_after_the_programs_are_gone(planted):
    planted("SLOWER")
    growth = symbol_size("new", "clamp") - symbol_size("old", "clamp")
    assay("bench", "-r", 6, "--profile-runs", 3, "-c", "rm old new", "-o", "f", "./old", "./new")
    benchmark = only("f")
    first = benchmark["functions"][0]
    assert (first["name"], first["delta_bytes"], benchmark["causes"][0]["subject"]) == (
        "clamp",
        growth,
        "clamp",
    )
    assert first["delta_ns"] == pytest.approx(benchmark["metrics"]["cpu_ns"]["delta"], rel=0.5)
    assert any("div" in (pair["head"] or "") and pair["differs"] for pair in first["instructions"])
    parts = benchmark["wall_delta_ns"]
    assert "unexplained" in parts
    assert sum(parts.values()) == pytest.approx(benchmark["metrics"]["wall_ns"]["delta"], abs=10)
    assert "Instructions of clamp" in assay("compare", "f").stdout


@pytest.mark.statistical
def test_time_in_the_allocator_is_laid_on_its_caller(planted):
    planted("ALLOCATING")
    for name in ("old", "new"):
        assay("run", "--profile", "--name", "x", "-o", f"{name}.assay", f"./{name}", 10000)
    cause = only("old.assay", "new.assay")["causes"][0]
    assert cause["subject"] == "collect" and "libc" in cause["text"]


def test_new_functions_name_what_pulled_them_in_and_one_run_gates_on_size(planted):
    planted("LINKING")
    assay("bench", "-r", 1, "-o", "f", "./old 1", "./new 1")
    benchmark = only("f")
    added = {f["name"]: f["pulled_in_by"] for f in benchmark["functions"] if f["presence"] == "added"}
    assert added == {"print_report": ["main"], "pad_digits": ["main", "print_report"]}
    assert all(function["delta_ns"] is None for function in benchmark["functions"])
    assert "--profile" in benchmark["unavailable"]["functions.delta_ns"]
    assert benchmark["causes"][0]["subject"] == "print_report"
    assert (gate("size=1", "f"), gate("size=90", "f")) == (3, 0)


def test_what_pulled_a_function_in_is_known_without_the_programs(planted):
    planted("LINKING")
    assay("bench", "-r", 1, "--seal", "-o", "f", "./old 1", "./new 1")
    Path("old").unlink()
    Path("new").unlink()
    added = {f["name"]: f["pulled_in_by"] for f in only("f")["functions"] if f["presence"] == "added"}
    assert added == {"print_report": ["main"], "pad_digits": ["main", "print_report"]}
    assay("strip", "--function", "pad_digits", "-o", "public", "f")
    assert "sealed_referrers" not in assay("dump", "public").stdout


def test_a_build_that_a_hook_replaces_is_still_told_apart(planted):
    planted("LINKING")
    assay("bench", "-r", 2, "-p", "cp old prog", "-p", "cp new prog", "-o", "f", "./prog 1", "./prog 1")
    assert only("f")["metrics"]["code.text_bytes"]["verdict"] == "worse"


@pytest.mark.statistical
def test_a_changed_collector_setting_is_the_first_cause():
    Path("lists.ml").write_text(
        "let () = for _ = 1 to 2000 do ignore (List.rev (List.init 1000 Fun.id)) done"
    )
    run(need("ocamlopt"), "lists.ml", "-o", "lists")
    assay("bench", "-r", 6, "-o", "f", "./lists", "env OCAMLRUNPARAM=s=4k ./lists")
    benchmark = only("f")
    assert {"key": "env.OCAMLRUNPARAM", "base": None, "head": "s=4k"} in benchmark["environment"]
    assert benchmark["metrics"]["gc.collections"]["ratio"] > 10
    assert benchmark["metrics"]["gc.allocated_bytes"]["verdict"] == "same"
    subjects = [cause["subject"] for cause in benchmark["causes"]]
    assert subjects[0] == "env.OCAMLRUNPARAM" and "gc.collections" in subjects


def test_the_workflow_example_passes_actionlint():
    run(
        need(shutil.which("actionlint") or CONDA / "bin" / "actionlint"),
        ROOT / "docs/examples/pull-request.yml",
    )
