"""Every metric is in every output, and no output totals or compares figures that would mislead."""

import csv
import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from staging import Stage, save
from support import ROOT, assay, page_data, need, need_root, record, run, runs_of, unprivileged

TIMES = [10, 10.1, 9.9, 10.2, 9.8, 10]
USER = {"user_only": True}
SCALED = {"running_ns": 50}
CORES = {"cores": "cpu_core"}
SCOPES = [(USER, "user space only"), (SCALED, "scaled"), (CORES, "on cpu_core only")]
CLOCK = {"task-clock": 10**6}
GC = dict(collections=2, pause_total_ns=30, pause_max_ns=20, allocated_bytes=400, peak_heap_bytes=5000)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"))


def counted(**events):
    """Each event is a count, or a count and the marks of its scope."""
    values = {}
    for name, reading in events.items():
        value, marks = reading if isinstance(reading, tuple) else (reading, {})
        values[name] = {"value": value, "raw": value, "enabled_ns": 100, "running_ns": 100, **marks}
    return {"type": "counters", "values": values}


def child(stage, pid, runtime, gc):
    """The records of one more process, which runs the stage's own program."""
    image = next(one for one in stage.records if one["type"] == "image")
    at = {"t": image["t"] + 1, "pid": pid}
    records = [
        {**image, **at, "ppid": image["pid"], "objects": [0]},
        {"type": "runtime", **at, "name": runtime},
    ]
    return records + ([{"type": "gc", **at, **gc}] if gc else [])


def comparison(*arguments):
    return json.loads(assay("compare", "--json", *arguments).stdout)


def only(*arguments):
    (benchmark,) = comparison(*arguments)["benchmarks"]
    return benchmark


def export(kind, *paths):
    return assay("export", "--format", kind, *paths).stdout


def table(*paths):
    return list(csv.DictReader(io.StringIO(export("csv", *paths))))


def database(path):
    assay("export", "--format", "sqlite", "-o", "db", path)
    with closing(sqlite3.connect("db")) as db:
        db.row_factory = sqlite3.Row
        return {row["metric"]: row for row in db.execute("select * from metrics")}


def test_every_row_of_the_table_is_in_every_output(stage):
    """A new row needs records here that give it a value."""
    more = [
        counted(cycles=1000),
        {"type": "region", "name": "solve", "count": 1, "wall_ns": 5},
        {"type": "memory", "tree_rss_bytes": 1 << 25},
        {"type": "runqueue", "ready_ns": 2000, "behind_others_ns": 1000},
        *child(stage, 7, "ocaml", {**GC, "native": {"minor_collections": 1}}),
    ]
    save("f", stage.runs("x", TIMES, more=more))
    (benchmark,) = page_data("f")["benchmarks"]
    metrics = {metric["key"]: metric for metric in benchmark["metrics"]}
    source = (ROOT / "analyzer/metrics/table.c").read_text()
    # Simulated and reported figures displace the others, so they have tests of their own.
    assert len(metrics) == len(re.findall(r'^    \{(?:"(?!simulated)|METRIC_(?!REPORTED))', source, re.M))

    compared, row, stored, found = only("f", "f"), table("f")[0], database("f"), runs_of("f")[0]
    shown, text = assay("show", "--all", "f").stdout, assay("compare", "--all", "f", "f").stdout
    found["regions"] = {region["name"]: region for region in found["regions"]}
    for key, metric in metrics.items():
        value = found
        for step in key.split("."):
            value = value[step]
        assert value == metric["typical"] == compared["metrics"][key]["base"] == float(row[key]), key
        assert stored[key]["value"] == value
        assert metric["unit"] == stored[key]["unit"] == compared["metrics"][key]["unit"]
        assert re.search(rf"^  {key} +\d", shown, re.M) and re.search(
            rf"^  {metric['label']} +\d", text, re.M
        )

    leading = [metric["label"] for metric in metrics.values() if metric["values"]]
    entries = json.loads(export("github-action-benchmark", "f"))
    assert [entry["name"] for entry in entries] == [f"x: {label}" for label in leading]
    assert len(json.loads(export("bencher", "f"))["x"]) == len(leading)
    assert all(f"\n  {label} " in assay("show", "f").stdout for label in leading)


def test_processes_total_by_their_sum_or_by_the_largest(stage):
    more = child(stage, 7, "ocaml", GC) + child(stage, 8, "go", {key: 2 * GC[key] for key in GC})
    (found,) = runs_of(save("f", stage.run("x", 1, more=more + child(stage, 9, "native", None))))
    assert list(found["gc"].values()) == [6, 90, 40, 1200, 10000]


@pytest.mark.parametrize("lacking", [None, *GC])
def test_a_total_with_an_unknown_part_is_null_and_is_not_judged(stage, lacking):
    partial = lacking and {**GC, lacking: None, "unavailable": {lacking: "it keeps none"}}
    save("f", stage.runs("x", TIMES, more=child(stage, 7, "ocaml", GC) + child(stage, 8, "python", partial)))
    benchmark, row, stored, gc = only("f", "f"), table("f")[0], database("f"), runs_of("f")[0]["gc"]
    for name in GC:
        key = f"gc.{name}"
        if lacking not in (None, name):
            assert benchmark["metrics"][key]["verdict"] == "same"
            continue
        assert key not in benchmark["metrics"] and (gc[name], row[key], stored[key]["value"]) == (
            None,
            "",
            None,
        )
        reasons = {benchmark["unavailable"][key], gc["unavailable"][name], row[f"note.{key}"]}
        assert reasons == {stored[key]["unavailable"]} and "unknown for" in reasons.pop()
        result = assay("compare", "--fail-over", f"{key}=5", "f", "f", check=False)
        assert result.returncode == 1 and "cannot be checked" in result.stderr
        assert "Not compared" in result.stdout


def test_a_shell_does_not_stand_in_for_the_heap_of_python():
    found = record(need("bash"), "-c", f"yes | head -1; {need('/usr/bin/python3')} -c pass; :")
    assert (
        found["gc"]["peak_heap_bytes"] is None and "python" in found["gc"]["unavailable"]["peak_heap_bytes"]
    )
    assert found["gc"]["collections"] == found["processes"][-1]["gc"]["collections"]


@pytest.mark.parametrize(
    "record, key",
    [
        ({"type": "lost", "source": "shim", "count": 1}, "gc.collections"),
        ({"type": "region", "name": "r", "count": 1, "wall_ns": 5, "unmatched": 1}, "regions.r.wall_ns"),
    ],
)
def test_lost_records_and_unmatched_regions_are_unknown_parts(stage, record, key):
    save("f", stage.runs("x", TIMES, more=[record, *child(stage, 7, "ocaml", GC)]))
    assert key in only("f", "f")["unavailable"]


@pytest.mark.parametrize("marks, scope", SCOPES)
def test_counts_of_unlike_scope_are_not_compared_but_those_of_one_scope_are(stage, marks, scope):
    save("whole", stage.runs("x", TIMES, more=[counted(cycles=9000)]))
    save("part", stage.runs("x", TIMES, more=[counted(cycles=(1000, marks))]))
    save("more", stage.runs("x", TIMES, more=[counted(cycles=(2000, marks))]))
    benchmark = only("part", "whole")
    assert (
        "counters.cycles" not in benchmark["metrics"] and scope in benchmark["unavailable"]["counters.cycles"]
    )
    result = assay("compare", "--fail-over", "cycles=5", "part", "whole", check=False)
    assert result.returncode == 1 and scope in result.stderr and scope in result.stdout
    change = only("part", "more")["metrics"]["counters.cycles"]
    assert (change["verdict"], change["scope"]) == ("worse", scope)
    assert scope in assay("compare", "part", "more").stdout
    assert [row["note.counters.cycles"] for row in table("part", "whole")] == [scope] * 6 + [""] * 6
    assert (
        database("part")["counters.cycles"]["scope"]
        == runs_of("part")[0]["scopes"]["counters.cycles"]
        == scope
    )


def test_runs_of_unlike_scope_have_no_median(stage):
    save("f", *(stage.runs("x", TIMES, more=[counted(cycles=one)]) for one in (9000, (1000, USER))))
    assert "one run" in only("f", "f")["unavailable"]["counters.cycles"]
    assert "No cycles: the scopes differ" in assay("show", "f").stdout
    for kind in ("bencher", "github-action-benchmark"):
        result = assay("export", "--format", kind, "f")
        assert "cycles" not in result.stdout and "cycles is left out" in result.stderr
    (cycles,) = [one for one in page_data("f")["benchmarks"][0]["metrics"] if one["label"] == "cycles"]
    assert (cycles["typical"], cycles["values"]) == (None, []) and "scopes differ" in cycles["missing"]


def test_a_trend_has_only_the_points_of_the_latest_scope(stage):
    for name, reading in dict(a=9000, b=(1000, USER), c=(1100, USER)).items():
        save(name, stage.run("x", 1, started_unix_ns=ord(name), more=[counted(cycles=reading)]))
    history = page_data("a", "b", "c")["benchmarks"][0]["history"]
    assert ["counters.cycles" in point["quartiles"] for point in history] == [False, True, True]
    assert "the latest" in history[0]["withheld"]["cycles"] and "wall_ns" in history[0]["quartiles"]


@pytest.mark.parametrize("marks, total", [({}, 30), (USER, None), (SCALED, None), (CORES, None)])
def test_selected_processes_counts_are_added_only_if_of_one_scope(stage, marks, total):
    first = next(one for one in stage.records if one["type"] == "image")
    more = child(stage, 7, "native", None)
    for pid, reading in {first["pid"]: 10, 7: (20, marks)}.items():
        more.append({**counted(cycles=reading), "pid": pid, "t": first["t"] + 2})
    (found,) = runs_of(save("f", stage.run("x", 1, options={"only": ["true"]}, more=more)))
    assert found["counters"]["cycles"] == total
    assert total or "unlike scope" in found["unavailable"]["cycles"]


def test_a_geometric_mean_is_of_one_scope_and_says_of_how_many(stage):
    readings = dict(x=9000, y=9000, z=(1000, USER))
    save("a", *(stage.runs(name, TIMES, more=[counted(cycles=one)]) for name, one in readings.items()))
    result = comparison("a", "a")
    assert "counters.cycles" not in result["geometric_mean"] and "mean of cycles" in result["warnings"][0]
    save("b", stage.runs("x", TIMES), stage.runs("y", TIMES), stage.runs("z", TIMES, status=256))
    assert comparison("a", "b")["geometric_mean"]["wall_ns"]["benchmarks"] == 2
    assert "geometric mean of 2" in assay("compare", "a", "b").stdout


@pytest.mark.parametrize("marks, scope", SCOPES)
def test_a_rate_is_of_counts_of_one_scope(stage, marks, scope):
    def shown(**events):
        return assay("show", save("f", stage.run("x", 1, more=[counted(**events, **CLOCK)]))).stdout

    assert "1.00 GHz" in shown(cycles=10**6)
    assert "no ratio" in shown(cycles=10**6, instructions=(2 * 10**6, marks))
    text = shown(cycles=(10**6, marks), instructions=(2 * 10**6, marks))
    assert "2.00 per cycle" in text and scope in text and ("GHz" in text) == (marks is SCALED)
    assert "GHz" not in shown(**{"cycles:u": 10**6})


def test_a_counter_keeps_the_unit_that_its_pmu_gives(stage):
    save("f", stage.runs("x", TIMES, more=[counted(energy=(3000, {"scale": 0.001, "unit": "Joules"}))]))
    change = only("f", "f")["metrics"]["counters.energy"]
    assert (change["base"], change["unit"]) == (3, "Joules")
    assert "3 Joules" in assay("show", "--all", "f").stdout


def test_an_unprivileged_count_is_not_set_beside_a_whole_one(public_assay):
    need_root()
    words = "bench -r 3 -e page-faults true -o".split()
    run(public_assay, *words, "user", **unprivileged())
    assay(*words, "whole")
    if "counters.page-faults" not in runs_of("user")[0]["scopes"]:
        pytest.skip("this kernel lets any user count all, or nothing")
    assert "user space only" in only("user", "whole")["unavailable"]["counters.page-faults"]


def test_selections_are_compared_only_if_they_leave_out_the_same_programs():
    for name in ("old", "new"):
        shutil.copy(shutil.which("true"), name)
        assay("bench", "-r", 3, "--only", name, "-n", "x", "-o", f"{name}.assay", f"sh -c './{name}; :'")
    assay("bench", "-r", 3, "-n", "x", "-o", "all.assay", "sh -c './new; :'")
    assert {"cpu_ns", "max_rss_bytes"} < set(only("old.assay", "new.assay")["metrics"])
    benchmark = only("new.assay", "all.assay")
    assert list(benchmark["metrics"]) == ["wall_ns"] and "--only new" in benchmark["unavailable"]["cpu_ns"]
    result = assay("compare", "--fail-over", 10**6, "new.assay", "all.assay")
    assert "could not judge the peak memory" in result.stderr


def test_the_gate_says_what_it_left_undecided(stage):
    save("a", stage.runs("x", TIMES))
    save("wide", stage.runs("x", [8, 9, 10, 11, 12, 13]))
    save("few", stage.run("x", 90))
    assert comparison("--fail-over", 5, "a", "a")["unjudged"] == []
    assert "both sides of the limit" in assay("compare", "--fail-over", "time=5", "a", "wide").stderr
    assert "too few runs" in comparison("--fail-over", "time=5", "a", "few")["unjudged"][0]
    assert "Not judged" in assay("compare", "--markdown", "--fail-over", 5, "a", "few").stdout


def test_a_counter_that_only_some_benchmarks_ask_for_is_guarded_in_those(stage):
    def suite(path, of_y):
        return save(
            path, stage.runs("x", TIMES, more=[counted(branches=9)]), stage.runs("y", TIMES, more=of_y)
        )

    def gate(base, head):
        return assay("compare", "--fail-over", "branches=5", base, head, check=False).returncode

    suite("unasked", [])
    suite("whole", [counted(branches=9)])
    suite("user", [counted(branches=(9, USER))])
    assert "Not compared in 1 of them: branches (y: " in assay("compare", "whole", "user").stdout
    assert (gate("unasked", "unasked"), gate("whole", "unasked"), gate("whole", "user")) == (0, 1, 1)


def test_code_size_is_of_the_same_programs_whichever_was_busiest():
    shutil.copy(shutil.which("true"), "own")
    busy = "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done"

    def sizes(script):
        found = record("/bin/sh", "-c", script, env={"PATH": "/usr/bin:/bin"})
        each = {Path(one["exe"]).name: one["code"]["text_bytes"] for one in found["processes"]}
        return found["code"]["text_bytes"], each

    total, each = sizes(f"sleep 0; sleep 0; cat /dev/null; {busy}")
    assert total == each["sleep"] + each["cat"]
    total, each = sizes(f"./own; seq 999999 >/dev/null; {busy}")
    assert total == each["own"]
    total, each = sizes(":")
    assert [total] == list(each.values())
