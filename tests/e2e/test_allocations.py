"""`--profile-alloc`: who allocates, who holds memory at the peak, and what is out of sight."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from support import ASSAY, FIXTURES, ROOT, assay, browse, missing, need, record, records_of, run

sys.path.append(str(ROOT / "bench"))
from heaptrack import heaptrack_totals  # noqa: E402

MIB = 1 << 20
PYTHON = "/usr/bin/python3"
LIBRARIES = {
    "jemalloc": "libjemalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
    "mimalloc": "libmimalloc.so.[23]",
}


@pytest.fixture(scope="session")
def heap(build):
    return build("allocations/heap.c", "-pthread", "-Wno-use-after-free")


def library(allocator):
    return next(Path("/usr/lib").glob(f"*/{LIBRARIES[allocator]}"), None) or missing(allocator)


def preloading(allocator):
    return ["--env", f"LD_PRELOAD={library(allocator)}"] if allocator in LIBRARIES else []


def top(kind):
    return json.loads(assay("top", "--json", "-n", "1000", "--kind", kind, "r.assay").stdout)


def weights(kind, column="self_weight"):
    """In MiB, by function; "all" is the whole stream."""
    functions = top(kind)["functions"]
    found = defaultdict(float, {row["name"].split("(")[0]: row[column] / MIB for row in functions})
    found["all"] = sum(row["self_weight"] for row in functions) / MIB
    return found


def assert_near(found, **expected):
    """Each to within a twentieth of the whole."""
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=expected["all"] / 20)


@pytest.mark.statistical
@pytest.mark.parametrize("allocator", ["glibc", "musl", "linked", *LIBRARIES])
def test_each_way_to_allocate_counts_once(build, heap, allocator):
    if allocator == "musl":
        heap = build("allocations/heap.c", compiler="musl-gcc")
    if allocator == "linked":
        heap = build("allocations/heap.c", library("jemalloc"))
    found = record("--profile-alloc", *preloading(allocator), heap, "phases")
    named = {"linked": "jemalloc"}.get(allocator, allocator)
    assert found["processes"][0]["runtime"]["settings"]["allocator"] == named
    assert (top("alloc")["unit"], top("peak")["kind"], top("peak")["notes"]) == ("bytes", "peak", [])
    blocks = {"resized": 24, "hold": 32, "reserved": 0}
    assert_near(weights("alloc"), all=240, churn=100, mapped=8, remapped=20, late=30, **blocks)
    assert_near(weights("peak"), all=80, churn=0, zeroed=0, mapped=0, remapped=14, late=0, **blocks)
    # musl's calloc and posix_memalign call its other functions, and it has no tables to unwind them by.
    assert allocator == "musl" or (weights("alloc")["zeroed"], weights("peak")["aligned"]) == (16, 10)


@pytest.mark.statistical
@pytest.mark.parametrize("allocator", ["glibc", *LIBRARIES])
def test_new_counts_once_for_its_caller_and_still_throws(build, allocator):
    program = build("allocations/objects.cc", compiler="g++")
    # mimalloc is built as C, and aborts instead.
    found = record("--profile-alloc", *preloading(allocator), program, check=allocator != "mimalloc")
    assert found["result"].stdout == ("" if allocator == "mimalloc" else "bad_alloc\n")
    assert_near(weights("alloc"), all=80, plain=32, aligned=32, contained=16)
    assert_near(weights("peak"), all=16, contained=16)


@pytest.mark.statistical
def test_a_small_total_is_as_accurate_as_a_large_one(heap):
    record("--profile-alloc", heap, "small")
    assert_near(weights("alloc"), all=1 / 8)
    assert_near(weights("peak"), all=1 / 16, hold=1 / 16)


@pytest.mark.statistical
def test_threads_add_up_whoever_frees_their_blocks(heap):
    record("--profile-alloc", heap, "threads")
    assert_near(weights("alloc"), all=123, hold=32, work=61, late=30)
    # Each thread may hold one brief sample at the peak, so all eight must be small beside it.
    record("--profile-alloc=65536", heap, "threads")
    assert_near(weights("peak"), all=32, hold=32, late=0)


@pytest.mark.statistical
@pytest.mark.parametrize("perf", ["allowed", "denied"])
def test_the_peak_is_that_of_the_processes_alive_together_even_if_one_is_killed(build, heap, perf):
    within = [build("programs/deny_perf.c")] * (perf == "denied")
    run(*within, ASSAY, "run", "-o", "r.assay", "--profile", "--profile-alloc", heap, "family")
    assert_near(weights("alloc"), all=86, hold=16, late=30, zeroed=16, resized=24)
    assert_near(weights("peak"), all=46, hold=16, late=30, zeroed=0, resized=0)
    assert sorted(header["kind"] for header in records_of("r.assay", "profile")) == ["alloc", "cpu", "peak"]


def test_only_the_selected_processes_make_the_peak(heap):
    record("--profile-alloc", "--skip-command", "phases", "sh", "-c", f"{heap} phases; {heap} resize")
    assert_near(weights("peak"), all=24, resized=24)


def test_a_period_that_is_named_is_kept(heap):
    record("--profile-alloc=16384", heap, "loop", "64")
    assert top("alloc")["samples"] == pytest.approx(4096, rel=0.02)
    assert_near(weights("alloc"), all=64, churn=64)


def test_a_burst_that_outruns_the_recorder_still_adds_up(heap):
    record("--profile-alloc=1024", heap, "burst")
    assert_near(weights("alloc"), all=117)
    assert "outran the recorder" in " ".join(top("alloc")["notes"])


@pytest.mark.statistical
def test_totals_are_heaptracks_on_a_real_program():
    need("heaptrack")
    command = [need("perl"), "-e", "my %h; $h{$_ % 30000} .= 'x' x ($_ % 90) for 1..100000"]
    record("--profile-alloc", *command)
    found = {kind: weights(kind)["all"] * MIB for kind in ("alloc", "peak")}
    assert found == pytest.approx(heaptrack_totals(command), rel=0.05)


@pytest.mark.statistical
@pytest.mark.parametrize(
    "program, script, holder, churner",
    [(PYTHON, "tables.py", "load", "render"), ("ruby", "tables.rb", "Object#load_rows", "Object#render")],
)
def test_python_and_ruby_show_their_own_functions(program, script, holder, churner):
    record("--profile-alloc", need(program), FIXTURES / "allocations" / script)
    allocated, held = weights("alloc", "total_weight"), weights("peak", "total_weight")
    assert (allocated[holder], allocated[churner]) == pytest.approx((23, 48), abs=5)
    assert (held[holder], held[churner]) == pytest.approx((23, 0), abs=3)
    assert "count only when" in assay("top", "--kind", "peak", "r.assay").stdout


def test_a_program_that_is_out_of_sight_has_a_reason_and_no_zero(build, heap):
    static = build("allocations/heap.c", "-static", "-w")
    assert "linked statically" in record("--profile-alloc", static, "small")["unavailable"]["profile_alloc"]
    assert "linked statically" in assay("top", "--kind", "alloc", "r.assay", check=False).stderr
    record("--profile-alloc", "sh", "-c", f"{static} small; env -i {heap} small; true")
    notes = " ".join(top("alloc")["notes"])
    assert "linked statically" in notes and "did not load assay's library" in notes


def test_a_managed_heap_and_an_allocator_ahead_of_ours_are_declared(heap):
    ahead = f"LD_PRELOAD={library('jemalloc')}:$LD_PRELOAD {heap} small"
    record("--profile-alloc", "sh", "-c", f"{ahead}; {need('node')} -e 0")
    notes = " ".join(top("peak")["notes"])
    assert "JavaScript heap is not covered" in notes and "heap has a malloc that is built in" in notes
    assert "node has a malloc" not in notes


@pytest.mark.parametrize("option", ["--profile-alloc", "--profile-alloc=512"])
def test_the_program_keeps_its_errno_its_failures_and_its_plugins_new(build, heap, option):
    plugin = build("allocations/plugin.cc", "-shared", "-fPIC", "-fno-inline", "-w", compiler="g++")
    bare = run(heap, "manners", plugin).stdout
    assert "the plug-in's new" in bare and "spoilt 0" in bare
    assert record(option, heap, "manners", plugin)["result"].stdout == bare


@pytest.mark.parametrize("flags", [[], ["-static-libasan"]])
def test_asan_still_finds_its_leak(build, flags):
    program = build("allocations/heap.c", "-fsanitize=address", "-w", *flags)
    found = record("--profile-alloc", program, "resize", check=False, env={"LSAN_OPTIONS": "use_globals=0"})
    assert f"Direct leak of {24 * MIB} byte" in found["result"].stderr
    assert "sanitizer" in found["unavailable"]["profile_alloc"]


@pytest.mark.statistical
def test_bench_profiles_memory_that_grew_and_compare_names_the_holder(build):
    old, new = (build("allocations/index.c", *flags) for flags in ([], ["-DWASTEFUL"]))
    assay("bench", "-r", "8", "--profile", "--profile-runs", "3", "-o", "grown.assay", old, new)
    (result,) = json.loads(assay("compare", "--json", "grown.assay").stdout)["benchmarks"]
    cause = next(cause for cause in result["causes"] if cause["kind"] == "allocation")
    assert (cause["subject"], Path(cause["file"]).name, cause["line"]) == ("add_key", "index.c", 13)
    assert cause["delta_bytes"] == pytest.approx(20000 * 1000, rel=0.1)
    assay("bench", "-r", "3", "--profile", "--profile-runs", "1", "-o", "same.assay", old, f"{old} again")
    assert "alloc" not in {header["kind"] for header in records_of("same.assay", "profile")}


def test_a_suite_takes_the_option(heap):
    benchmark = {"name": "resize", "command": [str(heap), "resize"], "runs": 1}
    Path("suite.json").write_text(json.dumps({"benchmarks": [benchmark]}))
    assay("suite", "--profile-alloc", "-o", "r.assay", "suite.json")
    assert_near(weights("peak"), all=24, resized=24)


def test_a_run_without_the_option_loads_no_stand_in_for_malloc():
    for options, loaded in [(["--profile"], False), (["--profile-alloc"], True)]:
        maps = record(*options, "cat", "/proc/self/maps")["result"].stdout
        assert ("libassay-heap" in maps, "libassay-shim" in maps) == (loaded, not loaded)


@pytest.mark.parametrize("option", ["--profile-alloc=0", "--profile-alloc=lots", "--no-shim", "--lean"])
def test_what_cannot_work_is_refused(option):
    result = assay("run", "--profile-alloc", option, "true", check=False)
    assert result.returncode == 125 and "--profile-alloc" in result.stderr


def test_a_peak_that_grew_out_of_sight_says_why():
    Path("hold.go").write_text(
        'package main\nimport ("bytes"; "os")\nvar held []byte\n'
        "func main() { held = bytes.Repeat([]byte{1}, len(os.Args) * 20e6) }"
    )
    run(need("go"), "build", "-o", "hold", "hold.go")
    assay("bench", "--profile", "-r", "4", "--profile-runs", "1", "-o", "ab.assay", "./hold", "./hold more")
    reason = "hold is not covered: Go's heap is out of reach"
    assert f"The memory cannot be traced to functions: {reason}" in assay("compare", "ab.assay").stdout
    assert reason in assay("top", "--kind", "peak", "ab.assay", check=False).stderr
    assay("report", "-o", "page.html", "ab.assay")
    browse("untraced_memory")
