"""Counting and sampling on machines with hardware counters, which a fake PMU stands in for.

Its "instructions" and cache misses are page faults, so each has a right value; its cycles are nanoseconds."""

import re

import pytest
from fake_pmu import JOULES_A_COUNT, opened, within
from profile_support import top
from profiling import Profile
from support import (
    ASSAY,
    NOBODY,
    PREFIX,
    assay,
    missing,
    need_root,
    records_of,
    run,
    runs_of,
)

HYBRIDS = ["intel", "arm", "apple"]
MISSES = "L1-dcache-load-misses"  # which only CPU 0 counts
FIRST_KIND = {"intel": "cpu_core", "arm": "armv8_cortex_a76"}


@pytest.fixture(scope="module")
def program(build):
    return build("programs/two_cores.c", f"-I{PREFIX}/include", "-pthread")


@pytest.fixture
def on(build):
    def run_on(machine, *arguments, **options):
        return run(*within(build, machine), ASSAY, *arguments, **options)

    return run_on


def totals():
    (values,) = [record["values"] for record in records_of("r.assay", "counters") if "pid" not in record]
    return values


def regions():
    return {record["name"]: record["counters"] for record in records_of("r.assay", "region")}


def stat_rows(result):
    """Each row of `perf stat -x,` as value, unit and name."""
    return [line.split(",")[:3] for line in result.stderr.splitlines()]


@pytest.mark.parametrize("machine", ["plain", *HYBRIDS])
def test_every_kind_of_core_adds_to_totals_processes_and_regions(on, program, machine):
    on(
        machine,
        "run",
        "-o",
        "r.assay",
        "--per-process",
        "-e",
        "instructions,faults,cpu/event=1/,r1",
        program,
    )
    (found,) = runs_of("r.assay")
    assert not found.get("counter_notes")
    for counters in (found["counters"], found["processes"][0]["counters"]):
        assert counters == pytest.approx(dict.fromkeys(counters, counters["faults"]), abs=20)
        assert counters["faults"] > 4000
    counts = {region["name"]: region["counters"]["instructions"] for region in found["regions"]}
    assert counts == pytest.approx({"first": 1000, "second": 3000, "outer": 4000}, abs=40)


@pytest.mark.parametrize(
    "machine, event",
    [
        ("intel", name)
        for name in (
            MISSES,
            "slots",
            "cpu/slots/",
            "cpu_core/event=1/",
            "cpu_core/branches/",
        )
    ]
    + [("arm", MISSES), ("arm", "cache-misses")],
)
def test_what_one_kind_of_core_counts_is_given_unscaled_with_its_scope(on, program, machine, event):
    on(machine, "run", "-o", "r.assay", "-e", event, program)
    for reading in (totals()[event], regions()["outer"][event]):
        assert 1000 <= reading["value"] == reading["raw"] < 1500 and reading["cores"] == FIRST_KIND[machine]
    shown = assay("show", "r.assay").stdout
    assert f"on {FIRST_KIND[machine]} only" in shown and "scaled" not in shown
    assert "never ran on those" in regions()["second"][event]["reason"]


@pytest.mark.parametrize("machine", HYBRIDS)
def test_a_group_is_one_for_each_kind_of_core_also_in_regions_which_share_counters(on, program, machine):
    on(machine, "run", "-o", "r.assay", "-e", "{cycles,faults,instructions}", program)
    launcher = opened()[0][0]
    groups = [(0, "leader"), (0, "member"), (1, "leader"), (1, "member")]
    for own in (True, False):
        assert sorted(entry[1:] for entry in opened() if (entry[0] == launcher) == own) == groups
    for values in (totals(), regions()["outer"]):
        assert values["faults"]["raw"] == pytest.approx(values["instructions"]["value"], abs=20)
        assert values["faults"]["raw"] >= 4000


def test_a_member_that_one_kind_of_core_has_joins_the_group_of_that_kind(on, program):
    on(
        "intel",
        "run",
        "-o",
        "r.assay",
        "-e",
        "{instructions,cpu_core/event=1/}",
        "true",
    )
    assert [entry[1:] for entry in opened() if entry[2] == "member"] == [(0, "member")]


def test_a_nested_region_does_not_count_a_thread_that_began_before_it(on, program):
    on("plain", "run", "-o", "r.assay", "-e", "instructions", program, "thread")
    counts = {name: values["instructions"]["value"] for name, values in regions().items()}
    assert counts["wait"] < 40 and 5000 <= counts["outer"] < 5100


def test_whole_cpus_count_each_event_where_it_exists(on, program):
    events = f"instructions,cpu_core/event=1/,{MISSES}"
    rows = stat_rows(on("intel", "perf", "stat", "-a", "-x,", "-e", events, program))
    assert [row[2] for row in rows] == [
        "instructions",
        "cpu_core/event=1/",
        f"cpu_core/{MISSES}/",
    ]
    assert int(rows[0][0]) - 2000 >= int(rows[1][0]) >= 1000 and int(rows[2][0]) >= 1000
    lines = on("intel", "perf", "stat", "-aA", "-x,", "-e", "cpu_core/event=1/", "true").stderr.splitlines()
    assert [line.partition(",")[0] for line in lines] == ["CPU0"]


def test_a_sum_over_cpus_is_withheld_if_one_never_had_a_counter(build, on):
    rows = stat_rows(on("plain-full", "perf", "stat", "-a", "-x,", "-e", "cycles", "true"))
    assert rows[0][0] == "<not counted>"
    script = f"{ASSAY} start -a -e cycles -o r.assay --label pmu-$$ && {ASSAY} stop --label pmu-$$"
    run(*within(build, "plain-full"), "sh", "-c", script)
    (found,) = runs_of("r.assay")
    assert found["counters"]["cycles"] is None and "on some CPUs" in found["unavailable"]["cycles"]
    assert records_of("r.assay", "cpu")[0]["values"]["cycles"]["value"] > 0


def test_a_background_recording_has_the_scope_and_the_scale(build, program):
    events = f"{MISSES},power/energy-pkg/"
    label = "--label pmu-$$"
    script = f"{ASSAY} start -a -e {events} -o r.assay {label} && {program}; {ASSAY} stop {label}"
    run(*within(build, "intel"), "sh", "-c", script)
    assert totals()[MISSES]["cores"] == "cpu_core" and totals()[MISSES]["value"] >= 1000
    energy = totals()["power/energy-pkg/"]
    assert (energy["scale"], energy["unit"]) == (
        pytest.approx(JOULES_A_COUNT, rel=1e-9, abs=0),
        "Joules",
    )
    shown = assay("show", "r.assay").stdout
    assert float(re.search(r"([\d.]+) Joules", shown)[1]) == pytest.approx(
        energy["value"] * JOULES_A_COUNT, rel=0.01
    )


def test_stat_gives_a_packages_event_once_and_in_its_unit(on):
    rows = stat_rows(on("plain", "perf", "stat", "-a", "-x,", "-e", "energy-pkg", "sleep", "0.3"))
    assert [cpu for _, cpu, _ in opened()] == [0]
    assert (
        rows[0][1] == "Joules" and 0.29e9 * JOULES_A_COUNT < float(rows[0][0]) + 0.005 < 60e9 * JOULES_A_COUNT
    )


def test_stat_takes_no_ratio_of_counts_of_different_cores(on, program):
    text = on("intel", "perf", "stat", "-e", f"L1-dcache-loads,{MISSES}", program).stderr
    assert f"cpu_core/{MISSES}/" in text and "of all" not in text


@pytest.mark.parametrize("machine", HYBRIDS)
def test_events_and_doctor_find_the_counters(on, machine):
    assert re.search(r"^yes +hardware counters", on(machine, "doctor").stdout, re.M)
    listed = on(machine, "events").stdout
    assert re.search(r"or cycles +available$", listed, re.M)
    assert re.search(r"power/energy-pkg/ +available for whole CPUs", listed)
    assert machine == "apple" or re.search(rf"{MISSES} +available on {FIRST_KIND[machine]} only", listed)


def sampled(build, machine, *arguments, user=None, **options):
    return Profile(*arguments, within=within(build, machine, user), **options)


@pytest.mark.parametrize("machine", HYBRIDS)
def test_cycles_are_sampled_on_every_kind_of_core(build, program, machine):
    profile = sampled(build, machine, program)
    assert profile.header["event"] == "cycles" and not profile.header["notes"]
    assert profile.count("main", "on_first") > 10 and profile.count("main", "on_second") > 10
    assert profile.totals["running_ns"] > 350e6


def test_an_event_of_one_kind_of_core_is_sampled_there_and_follows_what_happens_on_the_others(build, program):
    profile = sampled(build, "intel", "--profile-event=cpu_atom/cycles/", program)
    assert profile.count("main", "on_second") > 10 and profile.count("on_first") == 0
    assert "only cpu_atom" in profile.header["notes"][0]
    assert all(
        (row["self_ns"] or 0) <= profile.totals["running_ns"] for row in top(path="p.assay")["functions"]
    )


def test_without_privilege_the_kernels_time_is_unsampled_and_not_given_to_cycles(build, public_assay):
    command = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100"]
    if sampled(build, "intel", *command, user=NOBODY, program=public_assay).header["kernel"]:
        pytest.skip("any user may sample this kernel")
    assert top(path="p.assay")["unsampled_ns"] >= 0.99 * runs_of("p.assay")[0]["sys_ns"] > 0


def test_the_clock_is_sampled_if_a_kind_of_core_cannot_sample_cycles(build, program):
    profile = sampled(build, "arm-one-interrupt", program)
    assert profile.header["event"] == "cpu-clock" and profile.count("main", "on_second") > 10


def test_the_time_for_which_the_kernel_throttled_sampling_is_recorded(work):
    # This tracepoint counts nanoseconds, a tick's worth at once, so it overflows too often on any machine.
    mount = [
        "unshare",
        "-m",
        "sh",
        "-c",
        'mount -t tracefs nodev /sys/kernel/tracing; exec "$@"',
        "sh",
    ]
    need_root()
    if run(
        *mount,
        "test",
        "-e",
        "/sys/kernel/tracing/events/sched/sched_stat_runtime",
        check=False,
    ).returncode:
        missing("tracefs")
    run(
        *mount,
        ASSAY,
        "perf",
        "record",
        "-c",
        10,
        "-e",
        "sched:sched_stat_runtime",
        work,
        "spin",
        200,
    )
    (end,) = records_of("perf.data", "profile_end")
    assert end["throttled"] > 0 and 0 < end["throttled_ns"] <= end["throttled"] * 10e6
    assert "throttled by the kernel for" in assay("top", "perf.data").stdout
