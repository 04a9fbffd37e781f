"""The process tree, and each process's own figures."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import (
    ASSAY,
    NOBODY,
    assay,
    need,
    need_root,
    processes_named,
    record,
    run,
    runs_of,
)
from synthetic import framed

MIB = 1 << 20
MS = 1_000_000


def cpu_ns(figures):
    return figures["user_ns"] + figures["sys_ns"]


@pytest.mark.parametrize("how", ["fork", "vfork", "posix_spawn"])
@pytest.mark.parametrize("linking", ["work", "static_work"])
def test_children_are_followed_however_they_start(family, how, linking, request):
    program = request.getfixturevalue(linking)
    found = record(family, how, "2", program, "spin", "60", "touch", "20", "_exit", "4")
    parent, *children = found["processes"]
    assert len(children) == 2 and cpu_ns(parent) < 40 * MS and parent["max_rss_bytes"] < 5 * MIB
    for child in children:
        assert (child["ppid"], child["exe"], child["argv"][1]) == (
            parent["pid"],
            str(program),
            "spin",
        )
        assert child["exit"] == {"code": 4, "signal": None}
        assert cpu_ns(child) >= 60 * MS and 20 * MIB <= child["max_rss_bytes"] < 25 * MIB


def test_a_child_that_never_executes_runs_its_parents_program(family):
    parent, child = record(family, "fork", "1")["processes"]
    assert (child["exe"], child["argv"], child["exit"]["code"]) == (
        parent["exe"],
        parent["argv"],
        3,
    )


def test_a_process_appears_once_under_its_last_program(work):
    (process,) = record("env", "A=1", "nice", "sh", "-c", f"exec {work}")["processes"]
    assert process["exe"] == str(work)
    assert [Path(exe["path"]).name for exe in process["earlier_exes"]][:2] == [
        "env",
        "nice",
    ]


def test_the_runs_peak_includes_a_program_that_executed_another(work):
    found = record(
        "/usr/bin/python3",
        "-c",
        f"import os; x = b'x' * (60 << 20); os.execl('{work}', 'work')",
    )
    assert found["tree_rss_bytes"] >= found["max_rss_bytes"] >= 60 * MIB
    assert found["processes"][0]["max_rss_bytes"] < 5 * MIB


def test_a_failed_exec_leaves_the_program_as_it_was(family):
    Path("broken").write_text("#!/no/such/shell\n")
    Path("broken").chmod(0o755)
    assert [process["exe"] for process in record(family, "vfork", "1", "./broken")["processes"]] == [
        str(family)
    ] * 2


def test_a_child_killed_by_a_signal_has_its_figures(work):
    (child,) = processes_named(record("sh", "-c", f"{work} touch 30 spin 50 raise 9; true"), "work")
    assert child["exit"] == {"code": None, "signal": 9}
    assert cpu_ns(child) >= 50 * MS and child["max_rss_bytes"] >= 30 * MIB


def test_a_small_child_of_a_large_parent_is_never_given_the_parents_peak(work, static_work):
    script = f"from subprocess import run; x = b'x' * (200 << 20); run('{work}'); run('{static_work}')"
    dynamic, static = processes_named(record("/usr/bin/python3", "-c", script), "work")
    assert dynamic["max_rss_bytes"] < 5 * MIB
    assert static["max_rss_bytes"] is None and "static" in static["unavailable"]["max_rss_bytes"]


def test_a_parent_of_many_is_not_charged_for_the_memory_that_carries_their_records():
    script = "i=0; while [ $i -lt 1500 ]; do /bin/true; i=$((i+1)); done; grep RssShmem /proc/$$/status; true"
    assert 0 < int(record("sh", "-c", script)["result"].stdout.split()[1]) < 200


@pytest.mark.parametrize("flags", [(), ("--per-process",)])
def test_a_program_that_is_handed_to_its_loader_is_the_executable(work, flags):
    loader = re.search(r"interpreter: (.*)]", run("readelf", "-l", work).stdout)[1]
    shutil.copy(work, "program")
    (process,) = record(*flags, loader, "--argv0", "other", "./program", "exit", "0")["processes"]
    (usual,) = record("./program", "exit", "0")["processes"]
    assert (process["exe"], process["argv"][0], process["code"]) == (
        usual["exe"],
        "other",
        usual["code"],
    )
    assert sorted(each["path"] for each in process["libraries"]) == sorted(
        each["path"] for each in usual["libraries"]
    )


def test_libc_and_libraries_loaded_later_are_listed():
    (process,) = record("/usr/bin/python3", "-c", "import ctypes; ctypes.CDLL('libelf.so.1')")["processes"]
    assert process["libc"] == os.confstr("CS_GNU_LIBC_VERSION")
    names = [Path(library["path"]).name for library in process["libraries"]]
    assert "libc.so.6" in names and any(name.startswith("libelf") for name in names)
    assert not any("assay" in name for name in names) and len(names) == len(set(names))


@pytest.mark.parametrize("flags", [(), ("-static",), ("-m32",)])
def test_code_size_and_build_id_agree_with_readelf(build, flags):
    program = build("programs/observe.c", *flags)
    listing = run("readelf", "-SWn", program).stdout
    sizes = re.findall(r"PROGBITS +\w+ \w+ (\w+) \w+ +AX", listing)
    code = record(program, check=False)["processes"][0]["code"]
    assert code == {
        "build_id": re.search(r"Build ID: (\w+)", listing)[1],
        "text_bytes": sum(int(s, 16) for s in sizes),
    }


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
@pytest.mark.parametrize("fate", ["changed", "deleted"])
def test_a_file_that_is_no_longer_the_same_has_no_code_size(build, work, flags, fate):
    shutil.copy(build("programs/observe.c", *flags), "program")
    assert record("./program", check=False)["processes"][0]["code"]["text_bytes"] > 0
    os.unlink("program")
    if fate == "changed":
        shutil.copy(work, "program")
    code = runs_of("r.assay")[0]["processes"][0]["code"]
    assert code["text_bytes"] is None and "program" in code["unavailable"]["text_bytes"]
    assert "No code size" in assay("show", "r.assay").stdout


def test_without_the_shim_the_kernel_still_gives_the_tree(work):
    found = record("--no-shim", "sh", "-c", f"{work} env LD_PRELOAD; true")
    assert found["result"].stdout == "unset\n"
    (child,) = processes_named(found, "work")
    assert child["ppid"] == found["processes"][0]["pid"] and child["code"]["build_id"]
    assert child["user_ns"] is None and child["unavailable"]["user_ns"]


def test_without_perf_events_everything_else_is_recorded(build, work, static_work):
    script = f"{work} spin 50 exit 2; {static_work} spin 50 exit 3; (true); exit 4"
    result = run(
        build("programs/deny_perf.c"),
        ASSAY,
        "run",
        "-o",
        "r.assay",
        "sh",
        "-c",
        script,
        check=False,
    )
    assert (result.returncode, result.stderr) == (4, "")
    (found,) = runs_of("r.assay")
    assert set(found["counters"].values()) == {None} and "seccomp" in found["unavailable"]["page-faults"]
    assert [process["exit"]["code"] for process in found["processes"]] == [4, 2, 3, 0]
    assert [process["exe"] for process in found["processes"][1:3]] == [
        str(work),
        str(static_work),
    ]
    assert cpu_ns(found) >= 100 * MS and cpu_ns(found["processes"][1]) >= 50 * MS


def test_a_child_that_gives_up_root_still_reports(work):
    need_root()
    found = record(
        "/usr/bin/python3",
        "-c",
        f"import os; os.setuid({NOBODY}); os.system('{work} touch 9')",
    )
    assert found["result"].stderr == ""
    assert processes_named(found, "work")[0]["max_rss_bytes"] >= 9 * MIB


def test_processes_in_a_pid_namespace_keep_their_outside_pids(work):
    need_root()
    found = record(
        need("unshare"),
        "--pid",
        "--fork",
        "--mount-proc",
        "sh",
        "-c",
        f"{work} exit 3; (exit 4); true",
    )
    assert [process["exit"]["code"] for process in found["processes"]] == [0, 0, 3, 4]
    assert min(process["pid"] for process in found["processes"]) > 10


@pytest.mark.parametrize("offset", [1000, -5])
def test_a_run_in_a_time_namespace_has_one_clock(work, offset):
    need_root()
    if not Path("/proc/self/timens_offsets").exists():
        pytest.skip("this kernel has no time namespaces")
    within = [need("unshare"), "--time", f"--monotonic={offset}", "--fork"]
    run(
        *within,
        ASSAY,
        "run",
        "--profile",
        "-o",
        "r.assay",
        "sh",
        "-c",
        f"{work} spin 100; true",
    )
    (found,) = runs_of("r.assay")
    assert [process["exit"]["code"] for process in found["processes"]] == [0, 0]
    assert all(
        100 * MS <= each["end_ns"] - each["start_ns"] <= found["wall_ns"] for each in found["processes"]
    )
    assert found["profile"]["samples"] > 10


def test_a_run_within_a_run(work):
    outer = record(ASSAY, "run", "-o", "inner.assay", work, "touch", "9")
    assert runs_of("inner.assay")[0]["processes"][0]["max_rss_bytes"] >= 9 * MIB
    assert processes_named(outer, "work")


def test_five_thousand_processes_fold_into_a_screenful(family):
    found = record(family, "fork", "2", family, "vfork", "2500", "true")
    assert len(found["processes"]) == 5003 or found["lost_records"]
    text = assay("show", "r.assay").stdout
    assert re.search(r"true ×[45],\d{3}", text) and len(text.splitlines()) < 45


@pytest.mark.parametrize("name", ["db.dump", "tool.dll", "jit-12.dump", "old (deleted)"])
@pytest.mark.parametrize("flags", [[], ["-static"], ["-static", "-Wl,--build-id=none"]])
def test_a_program_is_itself_whatever_its_name_ends_in(name, flags):
    source = "int main(void) { for (volatile int i = 0; i < 40000000; i++); }"
    run("cc", *flags, "-xc", "-", "-o", name, input=source)
    found = record("--profile", "sh", "-c", '"$0"; :', f"./{name}")
    assert [Path(process["exe"]).name for process in found["processes"][1:]] == [name]
    assert "main" in assay("top", "r.assay").stdout.split()


def share_of(name, path="r.assay"):
    """The percentage in the text's row for a process, or None."""
    (row,) = [line for line in assay("show", path).stdout.splitlines() if re.search(f"─ {name}", line)]
    share = re.search(r"(\d+)%", row)
    return share and int(share[1])


def usage(cpu_ms, rss_mib=1):
    faults = {"minor_faults": cpu_ms, "major_faults": 0}
    return {
        "user_ns": cpu_ms * MS,
        "sys_ns": 0,
        "max_rss_bytes": int(rss_mib * MIB),
        **faults,
    }


def write_tree(*records, whole_ms=400):
    """A run of process 10, which has forked 11 and 12. Of those, 11 reports 100 ms."""
    records = [
        framed("run", format="assay", version=1, id="1", name="tree"),
        framed("start", t=1, pid=10, ppid=1),
        framed("exec", t=2, pid=10, name="parent"),
        framed("map", t=2, pid=10),
        framed("fork", t=10, pid=11, ppid=10),
        framed("fork", t=10, pid=12, ppid=10),
        framed("image", t=11, pid=11, argv=["reporter"]),
        framed("exit", t=20, pid=11, code=0, usage=usage(100, 200)),
        *records,
        framed("reaped", t=99, pid=10, by=1, status=0, usage=usage(whole_ms, 201)),
    ]
    end = framed("end", t=100, status=0, usage=usage(whole_ms, 201), records=len(records))
    Path("r.assay").write_bytes(b"".join([*records, end]))
    return runs_of("r.assay")[0]["processes"]


def test_a_share_is_of_the_whole_though_others_could_not_report(build, work, static_work):
    parent = build("programs/family.c", "-static")
    record(
        "sh",
        "-c",
        f"{work} spin 100; {parent} fork 3 {static_work} spin 100 raise 9; true",
    )
    rows = assay("show", "r.assay").stdout
    assert 15 <= share_of("work spin 100$") <= 30 and re.search(r" [678]\d% .*not attributed", rows)


def test_a_share_is_of_the_whole_though_nobody_waited_for_the_others():
    ignoring = framed("exit", t=50, pid=10, code=0, usage=usage(1))
    write_tree(ignoring, whole_ms=1)
    assert share_of("reporter") is None
    clock = {"task-clock": {"value": 400 * MS, "enabled_ns": 1, "running_ns": 1}}
    write_tree(ignoring, framed("counters", values=clock), whole_ms=1)
    assert share_of("reporter") == 25


def test_a_cut_recording_has_no_shares():
    write_tree()
    assert share_of("reporter") == 25
    Path("r.assay").write_bytes(Path("r.assay").read_bytes()[:-1])
    assert share_of("reporter") is None


def test_a_parent_that_cannot_report_is_given_what_its_children_leave_but_not_their_peak():
    parent, *_ = write_tree(framed("exit", t=20, pid=12, code=0, usage=usage(290)))
    assert cpu_ns(parent) == 10 * MS and parent["max_rss_bytes"] is None


@pytest.mark.parametrize(
    "doubt",
    [
        [
            framed("lost", source="shim", count=1),
            framed("image", t=3, pid=10, argv=["parent"]),
        ],
        [framed("exec", t=30, pid=10, name="sudo"), framed("gone", t=31, pid=10)],
        [framed("fork", t=15, pid=13, ppid=11), framed("gone", t=40, pid=13)],
        [
            framed("fork", t=15, pid=13, ppid=10),
            framed("exit", t=40, pid=13, code=0, usage=usage(900)),
        ],
    ],
    ids=["lost records", "setuid", "subreaper", "SIGCHLD ignored"],
)
def test_a_parent_is_never_given_the_time_of_children_that_may_be_missing(doubt):
    parent, *_ = write_tree(framed("exit", t=20, pid=12, code=0, usage=usage(10)), *doubt)
    assert parent["user_ns"] is None and parent["unavailable"]["user_ns"]


def test_an_orphan_is_taken_from_the_subreaper_that_waited_for_it():
    parent, *_ = write_tree(
        framed("exit", t=20, pid=12, code=0, usage=usage(10)),
        framed("fork", t=15, pid=13, ppid=11),
        framed("reaped", t=40, pid=13, by=10, status=9, usage=usage(280)),
    )
    assert cpu_ns(parent) == 10 * MS
