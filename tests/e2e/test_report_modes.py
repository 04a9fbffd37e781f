"""The page of gates, of trends, and of runs that are not judged by wall time or hide some of their code."""

import json
import shutil
from pathlib import Path

import pytest
from staging import Stage, noisy, save
from support import FIXTURES, assay, browse, need, page_data
from test_history import NIGHTS, git, make_repository, night, nights


def go_lines(path, slower=1):
    """Forty benchmarks of six repetitions, of which the last may be slower."""
    lines = [
        f"BenchmarkCase{n}-8 1000 {ns * (slower if n == 39 else 1):.1f} ns/op\n"
        for n in range(40)
        for ns in noisy(100 + n, 6, f"{path}{n}", 0.002)
    ]
    Path(path).write_text("".join(lines))
    return path


def test_gate_and_harness_pages(tmp_path):
    stage = Stage(tmp_path)
    stage.interleaved("close.assay", old=[100] * 6, new=[101, 103, 105, 107, 109, 111])
    for page, limit in {"failed": 0.5, "undecided": 5, "passed": 50}.items():
        assay("report", "-o", f"{page}.html", "--fail-over", f"time={limit}", "close.assay")

    assay("report", "-o", "unprofiled.html", stage.interleaved("far.assay", old=[100] * 6, new=[150] * 6))

    assay("bench", *"--duet -w 0 -r 4 -n a -n b -o duet.assay true true".split())
    assay("report", "-o", "duet.html", "duet.assay")

    sides = f"cat {go_lines('old.txt')}", f"cat {go_lines('new.txt', 1.5)}"
    assay("bench", *"-w 0 -r 6 -n old -n new -o harness.assay".split(), *sides)
    assay("report", "-o", "harness.html", "harness.assay")

    assay("import", "-o", "imported.assay", "old.txt")
    page_data("imported.assay", save("plain.assay", stage.run("plain", 5)))
    browse("modes")


def test_page_of_two_programs_with_the_same_names(build):
    shutil.copy(build("report/callers.c", "-g0"), "one")
    shutil.copy(build("report/callers.c", "-g0", "-DSLOWER"), "two")
    assay("run", "--profile", "-o", "r.assay", "--", "sh", "-c", "./one 30000000; ./two 30000000")
    page_data("r.assay")
    browse("namesakes")


def test_a_gate_needs_a_comparison():
    assay("run", "-o", "r.assay", "true")
    result = assay("report", "-o", "page.html", "--fail-over", "5", "r.assay", check=False)
    assert result.returncode == 1 and "needs a comparison" in result.stderr


def test_page_of_counted_revisions():
    need("valgrind")
    git("init", "-q", "-b", "main", ".")
    shutil.copy(FIXTURES / "report" / "callers.c", ".")
    git("add", "callers.c")
    git("commit", "-qm", "First")
    Path("callers.c").write_text(
        Path("callers.c").read_text().replace("sink * 29 + 1", "sink * 29 / (sink | 1)")
    )
    git("commit", "-qam", "Divide")
    options = ["--git", "HEAD~..HEAD", "--build", f"{need('gcc')} -O2 -g callers.c -o app"]
    assay("bench", *options, *"--simulate --profile -n app -o ab.assay".split(), "./app 1000000")
    page_data("ab.assay")
    browse("counted")


@pytest.mark.parametrize("option", ["--profile-alloc", "--profile-wait"])
def test_samples_that_are_not_of_running_call_no_code_cold(build, option):
    assay("run", option, "-o", "r.assay", "--", build("report/callers.c"), "1000")
    data = page_data("r.assay")
    (benchmark,) = data["benchmarks"]
    assert [data["shared"][position]["cold_bytes"] for position in benchmark["objects"]] == [None]


def test_an_interpreter_is_not_called_cold():
    assay(
        "run", "--profile", "-o", "r.assay", "--", "/usr/bin/python3", "-c", "sum(i for i in range(2000000))"
    )
    data = page_data("r.assay")
    (interpreter,) = [data["shared"][position] for position in data["benchmarks"][0]["objects"]]
    assert "cold_bytes" not in interpreter and "interpreter" in interpreter["reason"]


def test_trend_page():
    """The commits were measured newest first, and "retired" last of all."""
    commits = make_repository("repo", [f"Change {i} <b>" for i in range(2 * NIGHTS)])[::2]
    levels = {
        "steps": lambda i: 100 if i < 25 else 120,
        "flat": lambda i: 50,
        "drifts": lambda i: 100 + i / 3,
    }
    nights(commits, levels, day=lambda i: NIGHTS - i)
    night("00.assay", 2 * NIGHTS, {"retired": 10**6}, commits[0])
    files = sorted(Path().glob("*.assay"))
    assert "--repo names the repository" in page_data(*files)["order_notes"][0]

    shown = {one["name"]: one for one in page_data("--repo", "repo", *files)["benchmarks"]}
    for expected in json.loads(assay("history", "--json", "--repo", "repo", *files).stdout)["benchmarks"]:
        tags = [batch["tags"]["commit"] for batch in shown[expected["name"]]["history"]]
        assert tags == commits[: len(tags)]
        marked = [(change["kind"], tags[change["at"]]) for change in shown[expected["name"]]["changes"]]
        assert marked == [(change["kind"], change["commit"]) for change in expected["changes"]]
    browse("trend")


def test_undated_imports_keep_the_order_of_the_command_line():
    names = ["c", "a", "d", "b"]
    for name in names:
        assay("import", "-o", name, "-", input=f"BenchmarkSum-8 1000 {ord(name)} ns/op\n")
    (benchmark,) = page_data(*names)["benchmarks"]
    assert [(batch["file"], batch["unix_ms"]) for batch in benchmark["history"]] == [(n, None) for n in names]
