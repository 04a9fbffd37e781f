"""assay report. Each test_*_page makes a page, which the tests of tests/browser then use in a browser."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from staging import Stage, noisy, save
from support import FIXTURES, assay, browse, need, page_data, run


BROWSERS = pytest.mark.parametrize("browser", ["chromium", "firefox-esr"])
DAY_NS = 86400 * 10**9


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


def record_suite(path, commands, *options, runs=1):
    benchmarks = [{"name": name, "command": command, "runs": runs} for name, command in commands.items()]
    Path("suite.json").write_text(json.dumps({"benchmarks": benchmarks}))
    assay("suite", *options, "-o", path, "suite.json", check=False)


def test_the_logic_of_the_page():
    browse("logic")


def test_run_page(build):
    shutil.copy("/bin/sh", "harness")
    options = "--profile --name callers --tag machine=rig --skip harness -o r.assay".split()
    assay("run", *options, "--", "./harness", "-c", f"{build('report/callers.c')} 60000000; true")
    page_data("r.assay")
    code = json.loads(assay("top", "--json", "r.assay").stdout)["code"]
    Path("cold_bytes").write_text(str(code["cold_bytes"]))
    browse("run")


@BROWSERS
def test_code_page(build, browser):
    for page, flags in {"bare.html": ["-g0"], "page.html": []}.items():
        assay("run", "--profile", "--force", "-o", "r.assay", "--", build("report/inlined.c", *flags))
        assay("report", "-o", page, "r.assay")
    browse("code", browser=browser)


def test_timeline_page():
    Path("script").write_text(
        "for i in $(seq 30); do /bin/true $i; done; sleep 1; for i in $(seq 30); do /bin/true $i; done\n"
        f"/bin/true {'-Ifolder ' * 12} last.c; /bin/true {'x' * 900} middle.c {'y' * 900}\n"
        "sh -c '/bin/false; :'\n"
    )
    assay("run", "-o", "r.assay", "--", "sh", "script")
    page_data("r.assay")
    browse("timeline")


def test_a_failed_process_stays_on_a_crowded_page(stage):
    assay(
        "run",
        "-o",
        "r.assay",
        "--",
        "sh",
        "-c",
        "for i in $(seq 60); do sleep 0.02 & done; wait; /bin/false; :",
    )
    save("others.assay", *[stage.run(f"other{n}", 1) for n in range(40)])
    shown = page_data("r.assay", "others.assay")["benchmarks"][0]["run"]["processes"]
    assert len(shown) == 50 and [one["label"] for one in shown if one["exit"]["code"]] == ["false"]


@BROWSERS
def test_nightly_page(stage, browser):
    names = [f"bench{n}" for n in range(60)]
    for night in (1, 2, 3):
        header = {"tags": {"commit": f"c{night}"}, "started_unix_ns": 1000 * DAY_NS + night * 10**12}
        runs = [stage.run(name, 100 + n + night, **header) for n, name in enumerate(names)]
        runs += [stage.run("retired", 5, **header)] * (night < 3)
        runs += [stage.run("crashes", 7, status=11 * (night == 3), **header)]
        Path(f"night{night}").mkdir()
        save(f"night{night}/r.assay", *runs, stage.run("last", 9, **header)[: -20 if night == 3 else None])
    assay("report", "-o", "later.html", "night3/r.assay", save("more.assay", stage.run("added", 1)))
    page_data(*[f"night{night}/r.assay" for night in (1, 2, 3)])
    browse("nightly", browser=browser)


def test_page_of_a_suite_that_broke(stage):
    def side(commit, factor, status):
        tags = {"tags": {"commit": commit}}
        times = [ms * factor for ms in noisy(100, 6, commit)]
        return stage.runs("slower", times, **tags), stage.runs("breaks", [5] * 3, status=status, **tags)

    page_data(save("new.assay", *side("bbb", 1.5, 256)), "--base", save("old.assay", *side("aaa", 1, 0)))
    browse("broken_suite")


def test_a_suite_that_stopped_between_two_runs_is_called_unfinished():
    record_suite("whole.assay", {"a": ["true"], "b": ["true"]}, runs=2)
    whole = Path("whole.assay").read_bytes()
    assert page_data("whole.assay")["damage"] == []
    save("cut.assay", whole[: whole.rindex(b"\xa4type\xa3run") - 3])
    assert page_data("cut.assay")["damage"] == [
        "cut.assay holds an unfinished suite: it lacks 1 of the planned runs"
    ]


def test_gc_page():
    churn = "let kept; for (let i = 0; i < 3e6; i++) kept = [i, {i}]"
    assay("run", "-o", "r.assay", "--", "sh", "-c", f"{need('node')} -e '{churn}'; /bin/false; true")
    page_data("r.assay")
    browse("gc")


def test_comparison_page(build):
    programs = build("report/callers.c"), build("report/callers.c", "-DSLOWER")
    assay("bench", *"--profile -w 0 -r 8 -n before -n after -o ab.assay".split(), *programs)
    Path("expected.json").write_text(assay("compare", "--json", "ab.assay").stdout)
    page_data("ab.assay")
    assay("run", "--profile", "-o", "one.assay", programs[0])
    assay("report", "-o", "same.html", "one.assay", "--base", shutil.copy("one.assay", "copy.assay"))
    browse("comparison")


def test_suite_page():
    record_suite("base.assay", {"steady": ["true"], "naps": ["sleep", "0.01"], "old": ["true"]}, runs=4)
    commands = {"steady": ["true"], "naps": ["sleep", "0.05"], "new": ["true"]}
    record_suite("head.assay", commands, "--env", "GOGC=50", runs=4)
    page_data("head.assay", "--base", "base.assay")
    browse("suite")


def test_index_page():
    for night, seconds in enumerate(["0.01", "0.1", "1"], 1):
        record_suite(
            f"night{night}.assay", {"steady": ["true"], "broken": ["false"], "naps": ["sleep", seconds]}
        )
    page_data("night2.assay", "night3.assay", "night1.assay")
    browse("index")


def test_hostile_page(build):
    programs = [f"'{build('report/hostile.c', f'-DROUNDS={n}0000000', name='<u>exe')}'" for n in (2, 6)]
    names = ["-n", "<u>base", "-n", b"<u>head \xff", "--tag", "machine=<img src=m>", "--tag", "__proto__=<u>"]
    assay("bench", *"--profile -w 0 -r 3 -o ab.assay".split(), *names, *programs)
    page_data("--title", "</title><img src=t> <!--DATA-->", "ab.assay")
    browse("hostile")


def test_a_sealed_recording_gives_the_same_pages_after_its_binaries_and_sources_are_gone():
    Path("work").mkdir()
    shutil.copy(FIXTURES / "report" / "callers.c", "work")
    for name, flags in {"a": [], "b": ["-DSLOWER"]}.items():
        run(need("gcc"), "-O2", "-g", *flags, "work/callers.c", "-o", f"work/{name}")
    assay("bench", *"--profile -w 0 -r 3 -o ab.assay work/a work/b".split())
    before = [assay("report", "-o", "-", *options, "ab.assay").stdout for options in ([], ["--index"])]
    assert all(text in page for page in before for text in ("never_called", "sink * 29", "GNU C"))
    shutil.rmtree("work")
    assert [
        assay("report", "-o", "-", *options, "ab.assay").stdout for options in ([], ["--index"])
    ] == before


def test_rare_stacks_are_joined_and_every_function_keeps_its_self_time(build):
    assay("run", "--profile", "-o", "maze.assay", "--", build("report/maze.c"))
    record_suite("others.assay", {f"other{n}": ["true"] for n in range(80)})
    whole = page_data("maze.assay")["benchmarks"][0]["profiles"][0]["tree"]
    crowded = page_data("maze.assay", "others.assay")["benchmarks"]
    (cut,) = [benchmark["profiles"][0]["tree"] for benchmark in crowded if benchmark["profiles"]]
    stand_in = len(cut["rare"])
    assert len(whole["self"]) > 2000 >= sum(function != stand_in for function in cut["function"]) > 20
    assert sum(cut["self"]) == sum(whole["self"]) and whole["rare"] == []

    def self_times(tree):
        times = Counter(dict(enumerate(tree["rare"])))
        for function, weight in zip(tree["function"], tree["self"]):
            times[function] += weight * (function != stand_in)
        return +times

    assert self_times(cut) == self_times(whole)


def test_an_incomplete_run_is_counted_and_left_out():
    for name in "abc":
        assay("run", "--name", "same", "-o", name, "--", "true")
    whole = b"".join(Path(name).read_bytes() for name in "abc")
    Path("cut.assay").write_bytes(whole[: whole.rindex(b"\xa4type\xa3end")])
    (benchmark,) = page_data("cut.assay")["benchmarks"]
    assert (benchmark["timed"], benchmark["incomplete"], len(benchmark["metrics"][0]["values"])) == (2, 1, 2)


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("a.assay", 2, "-o PAGE.html"),
        ("-o page.html", 2, "name a recording"),
        ("-o page.html --index --base a.assay a.assay", 2, "cannot go together"),
        ("-o ./a.assay a.assay", 2, "would replace the recording"),
        ("-o page.html absent.assay", 1, "absent.assay"),
        ("-o absent/page.html a.assay", 1, "absent/page.html"),
        ("-o page.html a.assay --base b.assay", 1, "in common"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_lost(arguments, status, message):
    for name in "ab":
        record_suite(f"{name}.assay", {f"{name}1": ["true"], f"{name}2": ["true"]})
    Path("page.html").write_text("yesterday's")
    recording = Path("a.assay").read_bytes()
    result = assay("report", *arguments.split(), check=False)
    assert result.returncode == status and message in result.stderr
    assert (Path("page.html").read_text(), Path("a.assay").read_bytes()) == ("yesterday's", recording)
