"""Choosing the benchmark's processes inside a harness, and regions inside a program."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import PREFIX, assay, processes_named, record, run

MIB = 1 << 20
MS = 1_000_000
PAGES_IN_20_MIB = 20 * MIB // os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("how", ["fork", "vfork", "posix_spawn"])
@pytest.mark.parametrize("linking", ["work", "static_work"])
def test_only_reaches_a_benchmark_through_a_harness(family, work, how, linking, request):
    shutil.copy(request.getfixturevalue(linking), "bench")
    script = f"{work} spin 300 touch 80; env nice {family} {how} 2 ./bench sleep 100 touch 20 spin 50"
    found = record("--only", "^bench$", "sh", "-c", script)
    assert [Path(p["exe"]).name for p in found["processes"] if p["selected"]] == ["bench"] * 2
    assert 100 * MS <= found["user_ns"] + found["sys_ns"] < 250 * MS
    assert 20 * MIB <= found["max_rss_bytes"] < 25 * MIB
    assert found["counters"]["page-faults"] == pytest.approx(2 * PAGES_IN_20_MIB, rel=0.05)
    (skipped,) = processes_named(found, "work")
    assert skipped["counters"] == {} and skipped["gc"] is None
    assert "skipped" in assay("show", "r.assay").stdout


@pytest.mark.parametrize(
    "options, selected",
    [
        (["--skip", "^sh$"], [False, True, True]),
        (["--only-command", "^[^ ]*work say b"], [False, False, True]),
        (["--only", "work", "--skip-command", "say b"], [False, True, False]),
        (["--only", "work", "--only", "^sh$"], [True, True, True]),
    ],
)
def test_patterns(work, options, selected):
    found = record(*options, "sh", "-c", f"{work} say a; {work} say b; true")
    assert [process["selected"] for process in found["processes"]] == selected


def test_a_harness_that_becomes_the_benchmark_stays_out_of_the_profile(work):
    script = f"i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; exec {work} spin 1000"
    record("--profile", "--only", "^work$", "sh", "-c", script)
    objects = {
        function["object"] for function in json.loads(assay("top", "--json", "r.assay").stdout)["functions"]
    }
    assert "work" in objects and Path("/bin/sh").resolve().name not in objects


def test_when_nothing_is_selected_the_totals_are_null():
    found = record("--only", "absent", "true")
    assert found["user_ns"] is None and found["counters"]["page-faults"] is None
    assert found["unavailable"]["user_ns"] == found["unavailable"]["page-faults"] == "no process was selected"


@pytest.mark.parametrize("how", ["vfork", "posix_spawn", "execl"])
def test_a_variable_for_the_selected_processes_alone(family, work, how):
    shutil.copy(work, "bench")
    shutil.copy(family, "bench-parent")
    script = f"echo $MODE; {family} {how} 1 ./bench env MODE; ./bench-parent {how} 1 {work} env MODE"
    found = record(
        "--only", "^bench", "--env-selected", "MODE=fast", "sh", "-c", script, env={"MODE": "usual"}
    )
    assert found["result"].stdout.split() == ["usual", "fast", "usual"]


def test_a_static_program_gets_its_variable(static_work):
    script = f"printenv MODE; {static_work} env MODE"
    assert (
        record("--only", "work", "--env-selected", "MODE=fast", "sh", "-c", script)["result"].stdout
        == "fast\n"
    )


def regions_program(build, *flags, compiler="gcc"):
    strict = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
    return build("programs/regions.c", f"-I{PREFIX}/include", "-pthread", *strict, *flags, compiler=compiler)


@pytest.mark.parametrize(
    "compiler, flags", [("gcc", ()), ("gcc", ("-fno-pie", "-no-pie")), ("g++", ()), ("musl-gcc", ())]
)
def test_regions_are_summed_by_name(build, compiler, flags):
    program = regions_program(build, *flags, compiler=compiler)
    assert run(program).stdout == ""
    regions = {region["name"]: region for region in record(program)["regions"]}
    assert {name: region["count"] for name, region in regions.items()} == {
        "outer": 1,
        "nap": 3,
        "touch": 1,
        "worker": 125,
        "open": 0,
    }
    assert regions["outer"]["wall_ns"] > regions["nap"]["wall_ns"] >= 60 * MS
    assert regions["open"]["wall_ns"] is None and regions["open"]["unmatched"] == 1


def test_regions_count_events_and_outlive_a_crash(build):
    found = record("-e", "page-faults", regions_program(build), "die", check=False)
    faults = {region["name"]: region["counters"]["page-faults"] for region in found["regions"]}
    assert 1000 <= faults["touch"] <= faults["outer"] < 1050 and faults["nap"] < 20
    assert "page-faults" in assay("show", "r.assay").stdout.partition("Regions")[2]


def test_a_skipped_process_has_no_regions(build):
    assert record("--skip", "regions", regions_program(build))["regions"] == []


def test_a_static_program_with_regions_still_runs(build):
    assert record(regions_program(build, "-static"))["exit"]["code"] == 0
