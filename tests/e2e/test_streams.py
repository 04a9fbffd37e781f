"""Every report on every kind of stream, and on named frames, from samples that are chosen."""

import csv
import io
import json
import re
import sqlite3
from pathlib import Path

import pytest
from profile_support import annotated, by_name, export, top
from support import FIXTURES, assay, browse, need, run, runs_of
from synthetic import MS, TORN, Recording, framed

MIB = 1 << 20
SCRIPT = """class Registry:
    def lookup(self, key):
        found = key in self.keys
        return found

def secret():
    return "hunter2"

Registry().lookup(secret())
"""


@pytest.fixture
def split(here, build):
    return build("profile/split.c")


def every_kind(program, path="r.assay", heavy_bytes=9 * MIB):
    """In each stream but the first, most of the samples are in `light` and most of the weight is not."""
    recording = Recording(program).sample(60, "main", "heavy").sample(40, "main", "light")
    for kind, event, unit, weights in [
        ("cpu", "page-faults", "events", (900, 1)),
        ("wait", "blocked", "ns", (90 * MS, MS // 10)),
        ("alloc", "malloc", "bytes", (heavy_bytes, MIB // 100)),
    ]:
        recording.stream(kind, event, unit).sample(20, "main", "heavy", weight=weights[0])
        recording.sample(100, "main", "light", weight=weights[1])
    return recording.write(path)


@pytest.mark.parametrize(
    "options, kind, unit, heavy",
    [
        ([], "cpu", "ns", 60 * MS),
        (["--event", "page-faults"], "cpu", "events", 18000),
        (["--kind", "wait"], "wait", "ns", 1800 * MS),
        (["--kind", "alloc"], "alloc", "bytes", 180 * MIB),
        (["--event", "malloc"], "alloc", "bytes", 180 * MIB),
    ],
)
def test_every_report_has_the_weights_of_the_stream_that_is_chosen(split, options, kind, unit, heavy):
    every_kind(split)
    report = top(*options)
    first = report["functions"][0]
    assert (report["kind"], report["unit"], first["name"], first["self_weight"]) == (
        kind,
        unit,
        "heavy",
        heavy,
    )
    assert first["self_ns"] == (heavy if unit == "ns" else None)
    assert by_name(report["functions"], "total_weight")["main"] == report["weight"]
    assert annotated("heavy", *options)[0]["self_weight"] == heavy

    folded = dict(line.split() for line in export("folded", "--no-inline", *options).splitlines())
    assert int(folded["main;heavy"]) == (heavy if options else 60)
    column = "events" if unit == "events" else f"{kind}_{unit}"
    samples = csv.DictReader(io.StringIO(export("samples", *options)))
    assert sum(int(row[column]) for row in samples if row["function"] == "heavy") == heavy
    (thread,) = json.loads(export("speedscope", *options))["profiles"]
    assert thread["unit"] == {"ns": "nanoseconds", "events": "none"}.get(unit, unit)
    assert sum(thread["weights"]) == report["weight"]
    assert f"{100 * first['self_share']:.2f}%" in export("svg", *options)
    assay("export", "--format", "sqlite", "-o", "r.db", *options, "r.assay")
    query = "SELECT unit, self_weight FROM functions WHERE name = 'heavy'"
    assert sqlite3.connect("r.db").execute(query).fetchall() == [(unit, heavy)]


def test_pprof_reads_bytes_as_bytes(split, here, scratch):
    assay(
        "export",
        "--format",
        "pprof",
        "--kind",
        "alloc",
        "-o",
        "alloc.pb.gz",
        every_kind(split),
    )
    env = {"GOCACHE": scratch / "go-cache", "PPROF_TMPDIR": here}
    assert re.search(
        r"180MB .* heavy",
        run(need("go"), "tool", "pprof", "-top", "alloc.pb.gz", env=env).stdout,
    )


def test_a_trace_gives_no_duration_to_what_is_not_time(split):
    events = json.loads(export("trace", "--kind", "alloc", "--no-inline", path=every_kind(split)))[
        "traceEvents"
    ]
    assert {event["ph"] for event in events} == {"M", "i"}
    assert sum(event["args"]["bytes"] for event in events if event["name"] == "heavy") == 180 * MIB


def test_summaries_list_every_stream(split):
    profile = runs_of(every_kind(split))[0]["profile"]
    assert [stream["event"] for stream in [profile, *profile["others"]]] == [
        "cpu-clock",
        "page-faults",
        "blocked",
        "malloc",
    ]
    text = assay("show", "r.assay").stdout
    assert "1.81 s of waiting" in text and "181 MiB of allocations" in text


def test_compare_gives_the_change_in_any_stream(split):
    sides = every_kind(split, "base.assay"), every_kind(split, "head.assay", heavy_bytes=27 * MIB)
    (benchmark,) = json.loads(assay("compare", "--json", "--kind", "alloc", *sides).stdout)["benchmarks"]
    assert by_name(benchmark["profile"]["functions"], "delta_weight")["heavy"] == 360 * MIB
    table = assay("compare", "--kind", "alloc", *sides).stdout.partition("Change in allocations")[2]
    assert re.search(r"heavy +180 MiB +540 MiB +\+360 MiB", table) and "light" not in table


@pytest.mark.parametrize(
    "command",
    ["top", "annotate", "export -f folded", "compare r.assay", "report -o p.html"],
)
def test_a_stream_that_is_not_there_is_named_with_those_that_are(split, command):
    every_kind(split)
    for options, status, cause in [
        ("--kind peak", 1, "record again with --profile-alloc"),
        (
            "--event cycles",
            1,
            "only of cpu-clock (cpu), page-faults (cpu), blocked (wait), malloc (alloc)",
        ),
        ("--kind memory", 2, "cpu, wait, idle, alloc or peak"),
    ]:
        result = assay(*command.split(), *options.split(), "r.assay", check=False)
        assert result.returncode == status and cause in result.stderr


@pytest.mark.parametrize(
    "kernel, end, sampled_ms",
    [
        (True, {}, 100),
        (False, {}, 60),
        (True, {"lost": 100}, 50),
        (True, {"running_ns": 50 * MS, "throttled": 1, "throttled_ns": 10 * MS}, 40),
    ],
)
def test_cycles_stand_only_for_the_time_that_they_cover(split, kernel, end, sampled_ms):
    recording = Recording(split, event="cycles", unit="events", kernel=kernel)
    recording.sample(100, "main", "heavy", weight=3_000_000).write(usage=(60 * MS, 40 * MS), **end)
    for report in top(), runs_of("r.assay")[0]["profile"]:
        assert report["unit"] == "ns"
        assert report["sampled_ns"] == pytest.approx(sampled_ms * MS, abs=100)
        assert report["sampled_ns"] + report["unsampled_ns"] == 100 * MS


@pytest.mark.parametrize("event", ["cycles:k", "cycles-t", "instructions"])
def test_no_other_event_is_taken_for_time(split, event):
    Recording(split, event=event, unit="events").sample(10, "main").write()
    assert (top()["unit"], top()["sampled_ns"], top()["unsampled_ns"]) == (
        "events",
        None,
        None,
    )


def scripted(program, folder="."):
    script = Path(folder, "app.py").resolve()
    script.parent.mkdir(exist_ok=True)
    script.write_text(SCRIPT)
    recording = Recording(program)
    module = recording.function("<module>", script, 1)
    lookup, secret = recording.function("Registry.lookup", script, 2), recording.function("secret", script, 6)
    recording.sample(50, module(9), lookup(3)).sample(20, module(9), lookup(3), "heavy")
    recording.sample(10, module(9), lookup(4)).sample(15, module(9), secret(7))
    return recording.sample(5, "main", flags=TORN)


def test_named_frames_have_lines_in_every_report(split):
    scripted(split).write()
    sealing = assay("seal", "r.assay")
    path = str(Path("app.py").resolve())
    Path(path).unlink()
    report = top()
    assert by_name(report["functions"], "self", "total")["Registry.lookup"] == (60, 80)
    assert {key: report["functions"][0][key] for key in ("file", "line", "language", "owner")} == {
        "file": path,
        "line": 2,
        "language": "python",
        "owner": "user",
    }
    assert report["torn"] == 5 and "5 stacks torn" in assay("top", "r.assay").stdout and sealing.stderr == ""
    assert [top("--by", "line")["lines"][0][key] for key in ("line", "self", "total")] == [3, 50, 70]
    rows = [(row["text"].strip(), row["self"], row["total"]) for row in annotated("lookup")[0]["rows"]]
    assert rows == [
        ("def lookup(self, key):", 0, 0),
        ("found = key in self.keys", 50, 70),
        ("return found", 10, 10),
    ]
    folded = export("folded", "--no-inline")
    assert (
        "<module>;Registry.lookup;heavy 20\n" in folded
        and "[unreadable interpreter stack];main 5\n" in folded
    )
    assert {"name": "secret", "file": path, "line": 6} in json.loads(export("speedscope"))["shared"]["frames"]
    assert {"file": path, "line": 6} in [
        event.get("args") for event in json.loads(export("trace"))["traceEvents"]
    ]
    assert f",{path},7," in export("samples")


def test_strip_takes_out_a_named_function_and_its_source(split):
    assay("seal", scripted(split).write("whole.assay"))
    Path("app.py").unlink()
    assert "hunter2" in assay("annotate", "--all", "whole.assay", "<module>").stdout
    assay("strip", "--function", "^secret$", "-o", "r.assay", "whole.assay")
    assert (
        by_name(top()["functions"], "self")["<module>"] == 15
        and b"secret" not in Path("r.assay").read_bytes()
    )
    listing = assay("annotate", "--all", "r.assay", "<module>").stdout
    assert "hunter2" not in listing and "return found" in listing


def test_namesakes_are_matched_by_the_ends_of_their_paths(split):
    for side, counts in ("base", (10, 20, 30)), ("head", (30, 20, 11)):
        recording = Recording(split)
        for file, count in zip(["util.py", "a/util.py", "b/util.py"], counts):
            recording.sample(count, recording.function("run", f"/{side}/{file}", count)(count))
        recording.write(f"{side}.assay")
    compared = json.loads(assay("compare", "--json", "--kind", "cpu", "base.assay", "head.assay").stdout)
    changes = {
        row["file"]: row["delta_weight"] / MS for row in compared["benchmarks"][0]["profile"]["functions"]
    }
    assert changes == {
        "/head/util.py": 20,
        "/head/a/util.py": 0,
        "/head/b/util.py": -19,
    }


def test_the_page_shows_every_stream_and_a_scripts_lines(split):
    recording = scripted(split).stream("alloc", "malloc", "bytes").sample(4, "main", "heavy", weight=MIB)
    assay("report", "-o", "page.html", recording.write())
    browse("streams")


def test_the_sample_of_format_2_keeps_its_named_frames_and_their_source():
    sample = FIXTURES / "recordings" / "v2.assay"
    assert top(path=sample)["functions"][0]["name"] == "Registry.lookup"
    assert "key in self.keys" in assay("annotate", sample).stdout


def test_a_runtimes_unused_code_is_in_json_alone():
    recording = Recording(Path(need("/usr/bin/python3")).resolve())
    recording.sample(5, recording.function("run", "app.py", 1)(2)).write()
    code = top()["code"]
    assert code["size_bytes"] == code["cold_bytes"] > 0 and code["cold"]
    assert "Never sampled" not in assay("top", "r.assay").stdout


@pytest.mark.parametrize(
    "event, sys_ms, refused",
    [("page-faults", 0, True), ("cycles", 40, True), ("cycles", 1, False)],
)
def test_samples_without_the_kernels_are_not_set_against_whole_ones(split, event, sys_ms, refused):
    for side, kernel in ("base", False), ("head", True):
        recording = Recording(split, event=event, unit="events", kernel=kernel).sample(100, "main", "heavy")
        recording.write(side, usage=(60 * MS, sys_ms * MS))
    result = assay("compare", "--json", "--event", event, "base", "head", check=False)
    assert ("user space only in the base" in result.stderr) == refused
    assert (json.loads(result.stdout)["benchmarks"][0]["profile"] is None) == refused
    assay("report", "-o", "page.html", "--base", "base", "head")
    assert ('"unlike_base":"the scopes differ' in Path("page.html").read_text()) == refused


def test_events_without_the_kernels_are_not_added_to_whole_ones(split):
    for name, kernel in ("user", False), ("whole", True):
        recording = Recording(split, event="page-faults", unit="events", kernel=kernel)
        recording.records[0] = framed("run", format="assay", version=2, id=name, name="b", command=["b"])
        recording.sample(10, "main").write(name)
    Path("r.assay").write_bytes(Path("user").read_bytes() + Path("whole").read_bytes())
    result = assay("top", "r.assay", check=False)
    assert result.returncode == 1 and "only some runs have the kernel's" in result.stderr
