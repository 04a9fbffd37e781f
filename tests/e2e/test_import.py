"""`assay import`, and through it the readers that `bench` shares. But for jmh.* and orun's, the samples are
what the real tools wrote."""

import json
from datetime import datetime, timezone
from pathlib import Path

import pytest
from pytest import approx
from support import FIXTURES, assay, need, run, runs_of

SAMPLES = FIXTURES / "harnesses" / "samples"
PAIR = "pair<int, unsigned long>"
LONG = "a group with a long name/sum/1000"


def imported(*arguments, **options):
    assay("import", "--force", "-o", "i.assay", *arguments, **options)
    return runs_of("i.assay")


def unix_ns(*fields):
    return int(datetime(*fields, tzinfo=timezone.utc).timestamp()) * 10**9


def values_of(runs, name):
    return [found["reported"][name] for found in runs if name in found["reported"]]


@pytest.mark.parametrize(
    "sample, expected",
    [
        ("google.txt", {"sum/100": [699], "sum/100:cpu_time": [89.1], PAIR: [29600], "broken": [None]}),
        ("google.txt", {"sum/100:bytes_per_second": [1069.78 * 2**20], f"{PAIR}:inv": [157558]}),
        ("google-tabular.txt", {"sum/1000": [2931], f"{PAIR}:nodes": [1500], f"{PAIR}:rate": [7591.84]}),
        ("google-aggregates.txt", {"sum/100": [442]}),
        ("google.json", {"sum/100": [678.9826835, 547.6438236], "broken": [None, None]}),
        ("google.csv", {PAIR: [5494.72, 6856.24], f"{PAIR}:nodes": [1500, 1500]}),
        ("go.txt", {"BenchmarkAllocate": [3438, 5079], "BenchmarkAllocate:B/op": [4096, 4096]}),
        ("go.txt", {"BenchmarkChatty/size=10": [846, 14145]}),
        ("go.jsonl", {"BenchmarkAllocate:widgets/op": [7]}),
        ("criterion.txt", {"sum 100": [17092], LONG: [114880]}),
        ("criterion-changed.txt", {"sum 100": [22850], LONG: [101770]}),
        ("criterion-bencher.txt", {"sum 100": [11176], LONG: [86636]}),
        ("pytest.txt", {"test_sum": [16112], "test_sort[a b]": [352.45], "test_sort[200000]": [29848729]}),
        ("pytest.json", {"test_sum": [16112], "test_sort[a b]": [352.45]}),
        ("jmh.json", {"demo.Codec.encode/size=64": [1250500], "demo.Codec.decode": [2500]}),
        (
            "jmh-modes.json",
            {"demo.Codec.encode/size=64": [204491.497], "demo.Codec.decode/size=64": [1723.5]},
        ),
        (
            "jmh-modes.txt",
            {"avgt.demo.Codec.decode/size=64": [16811], "ss.demo.Codec.decode/size=64": [1723.5]},
        ),
        ("jmh.txt", {"demo.Codec.encode/size=64": [1250500], "demo.Codec.decode": [2500]}),
    ],
)
def test_each_repetition_of_a_harness_is_a_run(sample, expected):
    runs = imported(SAMPLES / sample)
    assert {name: values_of(runs, name) for name in expected} == {
        name: approx(values) for name, values in expected.items()
    }
    names = [name for found in runs for name in found["reported"]]
    assert not [
        name for name in names if any(end in name for end in ("_mean", "_median", "_cv", "_BigO", "change"))
    ]
    assert runs[0]["wall_ns"] is None and "imported" in runs[0]["unavailable"]["wall_ns"]


def test_results_have_a_unit_and_a_direction():
    results = imported(SAMPLES / "jmh.json", SAMPLES / "go.txt")
    results = {**results[0]["harness"]["results"], **results[1]["harness"]["results"]}
    expected = {
        "demo.Codec.encode/size=64": ["ops/s", True, True],
        "demo.Codec.encode/size=64:gc.alloc.rate.norm": ["bytes", False, False],
        "demo.Codec.decode": ["ns", False, True],
        "BenchmarkAllocate:MB/s": ["MB/s", True, False],
    }
    assert {name: list(results[name].values()) for name in expected} == expected


@pytest.mark.parametrize("sample", sorted(path.name for path in SAMPLES.iterdir()))
def test_a_file_saved_on_windows_under_a_title_reads_the_same(sample):
    def figures(runs):
        return [(found["name"], found["wall_ns"], found.get("reported")) for found in runs]

    text = (SAMPLES / sample).read_bytes()
    Path("saved").write_bytes(b"\xef\xbb\xbfNightly results\r\n\r\n" + text.replace(b"\n", b"\r\n") + b"\r\n")
    assert figures(imported("saved")) == figures(imported(SAMPLES / sample))


@pytest.mark.parametrize("sample", ["pytest.txt", "google.txt", "go.txt"])
def test_a_table_pasted_with_no_break_spaces_reads_the_same(sample):
    Path("pasted").write_text((SAMPLES / sample).read_text().replace("  ", " \u00a0"), encoding="utf-8")
    assert [found["reported"] for found in imported("pasted")] == [
        found["reported"] for found in imported(SAMPLES / sample)
    ]


def test_hyperfines_times_are_wall_times_and_its_means_are_not_spread_over_runs():
    run(need("hyperfine"), "-N", "-r", "3", "-L", "n", "0,0.001", "--export-json", "h.json", "sleep {n}")
    results = json.loads(Path("h.json").read_text())["results"]
    runs = imported("--tag", "commit=abc", "h.json")
    assert [(found["name"], found["wall_ns"]) for found in runs] == [
        (result["command"], approx(time * 1e9, abs=1)) for result in results for time in result["times"]
    ]
    first = runs[0]
    assert (first["tags"], first["meta"]["parameter.n"], first["exit"]["code"]) == ({"commit": "abc"}, "0", 0)
    assert first["user_ns"] is None and "mean" in first["unavailable"]["user_ns"]
    assert first["started_unix_ns"] is None
    assert "sleep 0.001" in assay("compare", "i.assay").stdout


def test_oruns_lines_keep_their_usage_collector_commit_and_machine():
    first, second = imported(SAMPLES / "orun.bench")
    assert [first[key] for key in ("name", "wall_ns", "user_ns", "sys_ns", "max_rss_bytes")] == [
        "bdd.26",
        5.25e9,
        5e9,
        0.125e9,
        20 << 20,
    ]
    assert (first["gc"]["collections"], first["gc"]["allocated_bytes"]) == (298, 8e6)
    assert first["reported"] == {"codesize": 147183}
    assert first["tags"]["commit"].startswith("06d5aa0") and first["host"]["name"] == "turing"
    assert first["started_unix_ns"] == unix_ns(2021, 6, 8, 14, 18, 54)
    assert second["minor_faults"] is None and not second["tags"] and "reported" not in second


def test_what_the_stand_in_for_orun_writes_is_read_back():
    assay("orun", "-o", "nap.orun.bench", "--", "true")
    (found,) = imported("nap.orun.bench")
    assert found["name"] == "nap"
    assert found["wall_ns"] == approx(
        json.loads(Path("nap.orun.bench").read_text())["time_secs"] * 1e9, abs=1
    )


@pytest.mark.parametrize(
    "date", ["2024-05-31T16:30:00+02:00", "2024-05-31 14:30:00", "2024/05/31-14:30:00", "2024-05-31T14:30Z"]
)
def test_a_log_of_several_commits_keeps_each_with_its_date(date):
    log = f"commit: aaa\nBenchmarkX-8 10 5 ns/op\ncommit: bbb\ndate: {date}\nBenchmarkX-8 10 7 ns/op\n"
    runs = imported("-", input=log)
    assert [(found["tags"]["commit"], found["reported"]["BenchmarkX"]) for found in runs] == [
        ("aaa", 5),
        ("bbb", 7),
    ]
    assert runs[1]["started_unix_ns"] == unix_ns(2024, 5, 31, 14, 30)


def test_options_replace_the_commit_and_date_of_a_file():
    (found,) = imported(SAMPLES / "pytest.json")
    assert found["tags"]["commit"].startswith("0a3068c") and found["started_unix_ns"] > unix_ns(2020, 1, 1)
    (found,) = imported("--tag", "commit=mine", "--date", "2001-02-03", "-n", "unit", SAMPLES / "pytest.json")
    assert (found["tags"], found["started_unix_ns"], found["name"]) == (
        {"commit": "mine"},
        unix_ns(2001, 2, 3),
        "unit",
    )


def test_gos_namesakes_and_cpu_counts_stay_apart():
    log = "pkg: a\nBenchmarkX 1 5 ns/op\nBenchmarkX-4 1 6 ns/op\npkg: b\nBenchmarkX 1 7 ns/op\n"
    assert imported("-", input=log)[0]["reported"] == {
        "a.BenchmarkX": 5,
        "BenchmarkX-4": 6,
        "b.BenchmarkX": 7,
    }


@pytest.mark.parametrize(
    "content, options, cause",
    [
        (b"", [], "it is empty"),
        (b"hello\n", [], "it has no results of hyperfine, orun"),
        (b'{"results": [],\n}', [], "line 2 breaks the JSON"),
        (b"iterations,real_time,time_unit,error_occurred\n1,2,ns,\n", [], "no column called name"),
        (b'{"results": 1}', [], "it has no results"),
        ("BenchmarkX 1 5 ns/op".encode("utf-16"), [], "UTF-16"),
        (b"BenchmarkX 1 5,5 ns/op\n", [], "line 1: '5,5' is not a number"),
        (b"date: 01/02/2024\nBenchmarkX 1 5 ns/op\n", [], "'01/02/2024' is not a date"),
        (b"BenchmarkX 1 5 ns/op\n", ["--format", "jmh"], "no results of jmh, but those of go"),
        (b'{"results": [{"command": "a", "mean": 1}]}', [], "'a' has no list of times"),
        (b'{"results": [{"command": "a", "times": [1, "x"]}]}', [], "time 2 of 'a' is not a number"),
        (b'{"name": "a", "time_secs": 1}\n{"name": "b", "ti', [], "begins on line 2 is cut short"),
        ((SAMPLES / "google.json").read_bytes()[:1500], [], "is cut short"),
        (
            (SAMPLES / "jmh.json").read_bytes().replace(b"2.5,", b"2.5"),
            [],
            "breaks the JSON that begins on line 1",
        ),
        (b"".join(b"Benchmark%d 1 5 ns/op\n" % n for n in range(20001)), [], "more than 20000 results"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_what_it_claims_is_refused_with_the_cause(content, options, cause):
    Path("bad").write_bytes(content)
    result = assay("import", "-o", "i.assay", *options, "bad", check=False)
    assert result.returncode == 1 and "cannot import bad: " in result.stderr and cause in result.stderr
    assert not Path("i.assay").exists()


def test_a_table_that_was_retyped_with_spaces_and_capitals_reads_the_same():
    header = "Name, Iterations, REAL_TIME, cpu_time, time_unit, error_occurred, Nodes\n"
    (found,) = imported("-", input=header + '" sum " , 10, "1,500.5", 2, US , , 7\n')
    assert found["reported"] == {"sum": 1500500, "sum:cpu_time": 2000, "sum:Nodes": 7}


def test_hyperfines_results_of_one_command_stay_apart():
    results = [{"command": "./app", "times": [1], "parameters": {"cc": cc}} for cc in ("gcc", "clang")]
    results += [{"command": "make", "times": [seconds]} for seconds in (2, 3)]
    Path("h.json").write_text(json.dumps({"results": results}))
    runs = imported("h.json")
    assert [found["name"] for found in runs] == ["./app (cc = gcc)", "./app (cc = clang)", "make", "make (2)"]
    assert runs[0]["command"] == ["./app"]


def test_pytests_namesakes_in_different_groups_stay_apart():
    table = "--- benchmark '%s': 1 tests ---\nName (time in ns) Median\n---\ntest_read %d\n---\n\n"
    Path("p.txt").write_text(table % ("disk", 900) + table % ("memory", 5))
    assert [found["reported"] for found in imported("p.txt")] == [
        {"disk.test_read": 900, "memory.test_read": 5}
    ]
