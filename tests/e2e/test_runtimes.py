"""Each runtime's figures are held against those that the program itself asked its runtime for."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from runtime_programs import BUILDERS, build_program, ghc, go
from support import (
    ASSAY,
    CONDA,
    FIXTURES,
    assay,
    need,
    need_root,
    processes_named,
    record,
    records_of,
    run,
    runs_of,
    unprivileged,
)

PYTHON = "/usr/bin/python3"
FIGURES = ["collections", "pause_total_ns", "pause_max_ns", "allocated_bytes", "peak_heap_bytes"]
# What the default mode lacks, as docs/runtimes.md has it.
LACKS = {
    "jvm-current": {"pause_max_ns", "peak_heap_bytes"},
    "python": {"allocated_bytes", "peak_heap_bytes"},
    "ruby": {"pause_max_ns", "allocated_bytes", "peak_heap_bytes"},
}
ONE_OF_EACH = ["ocaml-4", "ocaml-5", "go", "jvm", "dotnet", "node", "python", "ruby", "ghc"]


@pytest.fixture(scope="session")
def program(scratch):
    built = {}

    def command(name):
        if name not in built:
            built[name] = build_program(name, scratch)
        return built[name]

    return command


def of_runtime(found, name):
    return [p for p in found["processes"] if p["runtime"] and p["runtime"]["name"] == name.split("-")[0]]


def only(found, name):
    (process,) = of_runtime(found, name)
    return process


def check_against_own_figures(found, name, count=1):
    processes = [p for p in of_runtime(found, name) if Path(f"{p['pid']}.json").exists()]
    assert len(processes) == count
    for process in processes:
        own, gc = json.loads(Path(f"{process['pid']}.json").read_text()), process["gc"]
        assert gc, process["unavailable"]
        assert process["runtime"]["version"] == own["version"]
        assert own["collections"] > 5
        assert gc["collections"] == pytest.approx(own["collections"], rel=0.02, abs=2)
        if "allocated_bytes" in own:
            assert gc["allocated_bytes"] == pytest.approx(own["allocated_bytes"], rel=0.03)
        if "pause_total_ns" in own:
            # A busy machine can take the processor away between the two clocks' readings.
            slack = 10e6
            # Some runtimes collect again on their way out, after the program has written its figures.
            slack += max(0, gc["collections"] - own["collections"]) * (gc["pause_max_ns"] or 0)
            assert gc["pause_total_ns"] == pytest.approx(own["pause_total_ns"], rel=0.10, abs=slack)
        lacking = {key for key in FIGURES if gc[key] is None}
        is_current_jvm = name == "jvm" and int(own["version"].split(".")[0]) >= 21
        assert lacking == set(gc.get("unavailable", {}))
        assert lacking == LACKS.get("jvm-current" if is_current_jvm else name, set())
        assert all(gc[key] > 0 for key in FIGURES if key not in lacking)
        assert (gc["pause_max_ns"] or 0) <= gc["pause_total_ns"] * 1.01
        assert gc["native"]


def visible(result):
    """Go's panics print addresses."""
    return result.returncode, result.stdout, re.sub(r"0x[0-9a-f]+", "", result.stderr)


@pytest.mark.parametrize(
    "name, ending",
    [(name, "raise") for name in BUILDERS] + [(name, "exit") for name in [*ONE_OF_EACH, "jvm-current"]],
)
def test_an_abrupt_end_keeps_the_figures_and_looks_as_it_does_bare(program, name, ending):
    found = record("--", *program(name), ending, check=False)
    check_against_own_figures(found, name)
    assert found["result"].returncode != 0
    assert visible(found["result"]) == visible(run(*program(name), ending, check=False))


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_threads_are_counted_for_an_unprivileged_user_behind_wrappers(program, public_assay, name):
    wrappers = ["env", "A=1", "sh", "-c", '"$@"; exit', "sh", "nice"]
    found = record("--", *wrappers, *program(name), "threads", program=public_assay, **unprivileged())
    check_against_own_figures(found, name)
    pid = only(found, name)["pid"]
    assert sorted(os.listdir()) == [f"{pid}.json", "r.assay"]


@pytest.mark.parametrize("name", ["ocaml-4", "ocaml-5", "go", "node", "python", "ruby", "ghc"])
def test_each_forked_worker_has_its_own_figures(program, name):
    check_against_own_figures(record("--", *program(name), "fork"), name, count=3)


def test_two_runtimes_in_one_tree_are_told_apart_whatever_their_names(program):
    shutil.copy(program("ocaml-4")[0], "python3")
    shutil.copy(program("go")[0], "java")
    script = "import subprocess as s; s.run(['./python3', 'return']); s.run(['./java', 'return'])"
    found = record("--", PYTHON, "-c", script)
    assert [p["runtime"]["name"] for p in found["processes"]] == ["python", "ocaml", "go"]
    check_against_own_figures(found, "ocaml")
    check_against_own_figures(found, "go")


@pytest.mark.parametrize("name", [name for name in BUILDERS if name.startswith("ocaml")])
def test_ocamls_own_figures_are_those_that_it_prints_and_its_setting_still_prints_them(program, name):
    found = record("--", *program(name), "return", env={"OCAMLRUNPARAM": "v=0x400,o=200"})
    printed = re.findall(r"([a-z_]+): (\d+)\n", found["result"].stderr.removeprefix("no newline"))
    process = only(found, name)
    assert list(process["gc"]["native"].items()) == [(key, int(value)) for key, value in printed]
    assert process["runtime"]["settings"]["space_overhead"] == 200
    assert process["runtime"]["settings"]["backend"] == ("bytecode" if "bytecode" in name else "native")


@pytest.mark.parametrize(
    "name, variable, value, key, expected",
    [
        ("go-current", "GOGC", "400", "GOGC", 400),
        ("jvm", "JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC -Dpassword=x", "collector", "Serial"),
        ("dotnet", "DOTNET_gcServer", "0", "DOTNET_gcServer", "0"),
        ("node", "NODE_OPTIONS", "--max-old-space-size=300", "NODE_OPTIONS", "--max-old-space-size=300"),
        ("ruby", "RUBY_GC_HEAP_GROWTH_FACTOR", "1.5", "RUBY_GC_HEAP_GROWTH_FACTOR", "1.5"),
    ],
)
def test_the_users_settings_keep_their_effect_and_are_recorded(program, name, variable, value, key, expected):
    found = record("--", *program(name), "return", env={variable: value})
    check_against_own_figures(found, name)
    settings = only(found, name)["runtime"]["settings"]
    assert settings[key] == expected
    assert "password" not in str(settings)


@pytest.mark.parametrize("name", ["jvm", "dotnet", "node"])
def test_a_profile_has_jit_code_named_and_leaves_no_file(program, name):
    started = time.time()
    found = record("--profile", "--", *program(name), "return")
    pid = only(found, name)["pid"]
    assert any("churn" in method["name"].lower() for method in records_of("r.assay", "jit"))
    assert sorted(os.listdir()) == [f"{pid}.json", "r.assay"]
    assert not [path for path in Path("/tmp").glob(f"*-{pid}.*") if path.stat().st_mtime >= started]


def test_a_jvm_that_outlives_a_profiled_run_leaves_no_file():
    Path("Stay.java").write_text(
        "class Stay { public static void main(String[] words) throws Exception {"
        " System.out.println(ProcessHandle.current().pid()); System.in.read(); } }"
    )
    script = 'exec 3<&0; "$0" Stay.java <&3 > pid & until [ -s pid ] || ! kill -0 $!; do sleep 0.1; done'
    words = [ASSAY, "run", "--profile", "-o", "r.assay", "sh", "-c", script, need("java")]
    started = time.time()
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as launcher:
        assert launcher.wait() == 0
        launcher.communicate()  # The JVM ends with its input, and holds standard error until then.
    pid = int(Path("pid").read_text())
    assert not [path for path in Path("/tmp").glob(f"*-{pid}.*") if path.stat().st_mtime >= started]


@pytest.mark.parametrize("name", ["java", "node"])
def test_a_runtime_that_cannot_write_in_tmp_prints_nothing_more_under_a_profile(name):
    need_root()
    script = 'mount --rbind /tmp /tmp && mount -o remount,bind,ro /tmp && exec "$@"'
    words = [need(name), *{"java": ["--version"], "node": ["-p", "1"]}[name]]
    found = record("--profile", "--", need("unshare"), "--mount", "sh", "-c", script, "sh", *words)
    assert found["result"].stdout == run(*words).stdout
    assert "cannot write in /tmp" in assay("show", "r.assay").stdout


def test_a_map_that_the_user_asked_for_is_kept():
    found = record("--profile", "--", need("node"), "--perf-basic-prof", "-e", "0")
    kept = Path(f"/tmp/perf-{only(found, 'node')['pid']}.map")
    assert kept.read_text()
    kept.unlink()


def test_ghc_needs_no_runtime_option_and_does_not_see_one(here):
    (command,) = ghc(here, "-rtsopts=none")
    found = record("--", command, "return")
    assert (found["result"].stdout, found["result"].stderr) == ("False\n", "no newline")
    assert only(found, "ghc")["gc"]["pause_total_ns"] > 0


@pytest.mark.parametrize("name", ["ocaml-5", "ghc"])
def test_a_stripped_program_runs_and_has_a_reason_instead_of_figures(program, name):
    run(need("strip"), "-o", "stripped", program(name)[0])
    process = only(record("--", "./stripped", "return"), name)
    assert process["gc"] is None
    assert re.search("stripped|no symbols", process["unavailable"]["gc"])


def test_ocaml_that_frees_its_heap_at_exit_is_left_alone(program):
    process = only(record("--", *program("ocaml-4"), "return", env={"OCAMLRUNPARAM": "b,c"}), "ocaml")
    assert process["gc"] is None and "OCAMLRUNPARAM=c" in process["unavailable"]["gc"]


def test_a_killed_process_and_its_forks_keep_their_own_figures():
    script = "import gc, os; [gc.collect() for _ in range(20)]; os.fork() and os.wait()"
    script += "; gc.collect(); os.kill(os.getpid(), 9)"
    parent, child = record("--", PYTHON, "-c", script, check=False)["processes"]
    assert parent["gc"]["native"]["gen2_collections"] == 21 and child["gc"]["collections"] == 1


@pytest.mark.parametrize("name", [*ONE_OF_EACH, "jvm -Xrs"])
def test_a_server_that_sigterm_ends_keeps_its_figures_and_dies_as_it_does_bare(program, name):
    name, *options = name.split()
    executable, *arguments = program(name)

    def serve_and_stop(*wrapper):
        command = [*wrapper, executable, *options, *arguments, "serve"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
            try:
                wait_until(
                    lambda: any(path.read_text().strip().endswith("}") for path in Path().glob("*.json"))
                )
            finally:
                server.terminate()
            errors = server.stderr.read()
        (path,) = Path().glob("*.json")
        own = json.loads(path.read_text())
        path.unlink()
        return (server.returncode, errors), own

    ending, own = serve_and_stop(ASSAY, "run", "-o", "r.assay", "--")
    assert ending == serve_and_stop()[0]
    gc = only(runs_of("r.assay")[0], name)["gc"]
    assert (
        gc["collections"] == pytest.approx(own["collections"], rel=0.03, abs=2) and gc["pause_total_ns"] > 0
    )
    if gc["allocated_bytes"] is not None and "allocated_bytes" in own:
        assert gc["allocated_bytes"] == pytest.approx(own["allocated_bytes"], rel=0.06)


def test_a_server_that_times_out_keeps_its_figures():
    script = "import gc, time; gc.collect(); time.sleep(60)"
    found = record("--timeout", "2", "--", PYTHON, "-S", "-c", script, check=False)
    assert found["exit"]["timed_out"] and only(found, "python")["gc"]["native"]["gen2_collections"] == 1


@pytest.mark.parametrize("name", ["python", "go"])
def test_gc_off_names_the_runtime_and_loads_nothing_into_it(program, name):
    process = only(record("--gc=off", "--", *program(name), "return"), name)
    assert process["gc"] is None and process["unavailable"]["gc"] == "--gc=off was given"
    assert (
        "adapter-"
        not in record("--gc=off", "--", PYTHON, "-c", "print(open('/proc/self/maps').read())")[
            "result"
        ].stdout
    )


@pytest.mark.parametrize("gc", ["basic", "deep"])
@pytest.mark.parametrize(
    "name, command",
    [
        ("ruby", ["ruby", "--disable-gems", "-e", "0"]),
        ("python", [PYTHON, "-I", "-S", "-c", "0"]),
        ("node", ["node", "-e", "0"]),
        ("jvm", ["java", "-XX:+PerfDisableSharedMem", "-XX:+UseParallelGC", "--version"]),
    ],
)
def test_a_program_that_does_nothing_ends_cleanly_with_figures(name, command, gc):
    found = record(f"--gc={gc}", "--", need(command[0]), *command[1:])
    assert found["result"].stderr == ""
    assert only(found, name)["gc"]["native"]


def test_python_cannot_tell_that_gc_was_imported():
    command = [PYTHON, "-S", "-v", "-X", "importtime", "-c", "import sys; print(sorted(sys.modules))"]
    bare, wrapped = run(*command), record("--", *command)["result"]
    assert wrapped.stdout == bare.stdout
    assert len(wrapped.stderr.splitlines()) == len(bare.stderr.splitlines())


@pytest.mark.parametrize("python", [PYTHON, *sorted(CONDA.glob("python3.*/bin/python3"))], ids=str)
def test_python_sees_its_own_gc_callbacks_alone_and_cannot_drop_assays(python):
    command = [python, "-S", FIXTURES / "runtimes/callbacks.py"]
    bare, found = run(*command), record("--", *command)
    assert (found["result"].stdout, found["result"].stderr) == (bare.stdout, bare.stderr)
    assert only(found, "python")["gc"]["native"]["gen2_collections"] >= 5


def test_deep_counts_pythons_bytes():
    gc = only(
        record("--gc=deep", "--", PYTHON, "-S", "-c", "for _ in range(1000): bytearray(10**6)"), "python"
    )["gc"]
    assert gc["allocated_bytes"] == pytest.approx(10**9, rel=0.03)


@pytest.mark.parametrize("collector", ["Z", "Shenandoah"])
def test_deep_times_a_current_jvms_pauses_without_its_concurrent_work(program, collector):
    java, *rest = program("jvm-current")
    found = record("--gc=deep", "--", java, f"-XX:+Use{collector}GC", *rest, "return")
    process = only(found, "jvm")
    gc = process["gc"]
    assert process["runtime"]["settings"]["collector"] == collector
    assert 0 < gc["pause_max_ns"] <= gc["pause_total_ns"] < found["wall_ns"]
    assert gc["peak_heap_bytes"] > 10 << 20
    assert gc["collections"] > 0 if collector == "Z" else gc["unavailable"]["collections"]


@pytest.mark.statistical
def test_show_gives_gcs_share_and_says_when_deep_would_give_more(program):
    found = record("--", *program("ruby"), "return")
    text = assay("show", "r.assay").stdout
    share = float(re.search(r"ruby [\d.]+ +([\d.]+)%", text)[1]) / 100
    assert share == pytest.approx(only(found, "ruby")["gc"]["pause_total_ns"] / found["wall_ns"], rel=0.2)
    assert "--gc=deep would add: longest pause, peak heap" in text
    assert "total_allocated_objects=" in text

    gc = only(record("--gc=deep", "--", *program("ruby"), "return"), "ruby")["gc"]
    assert gc["pause_max_ns"] > 0 and gc["peak_heap_bytes"] >= gc["native"]["heap_live_slots"] * 40
    assert "would add" not in assay("show", "r.assay").stdout


def test_go_is_read_when_position_independent_and_with_no_shim(here):
    command = go(here, "go", "-ldflags=-compressdwarf=false", "-buildmode=pie")
    check_against_own_figures(record("--no-shim", "--", *command, "return"), "go")


@pytest.mark.parametrize("name", ["go", "go-current"])
def test_a_stripped_go_program_has_its_figures(program, name):
    run(need("strip"), "-o", "stripped", program(name)[0])
    check_against_own_figures(record("--", "./stripped", "return"), "go")
    never = only(record("--", "./stripped", "return", "1", env={"GOGC": "off"}), "go")["gc"]
    assert never["collections"] == 0 and never["peak_heap_bytes"] > 100 << 20


def test_go_test_has_figures_for_the_test_and_the_tools():
    Path("go.mod").write_text("module churn\n")
    shutil.copy(FIXTURES / "runtimes/churn.go", ".")
    test = 'package main\nimport ("os"; "testing")\n'
    test += 'func TestChurn(*testing.T) { os.Args = []string{"", "return"}; main() }\n'
    Path("churn_test.go").write_text(test)
    found = record("--", need("go"), "test", "-vet=off", "-count=1", env={"CGO_ENABLED": 0})
    check_against_own_figures(found, "go")
    for name in ("go", "link", "churn.test"):
        process = processes_named(found, name)[-1]
        assert process["exit"]["code"] == 0 and process["gc"] and process["max_rss_bytes"] > 4 << 20
    told = sum((each["user_ns"] or 0) + (each["sys_ns"] or 0) for each in found["processes"])
    assert told == pytest.approx(found["user_ns"] + found["sys_ns"], rel=0.2)


def test_a_go_program_that_executes_another_stays_one_process():
    source = 'package main\nimport ("os"; "syscall"; "time")\n'
    source += 'func main() { time.Sleep(2e8); syscall.Exec("/bin/sh", os.Args[1:], os.Environ()) }\n'
    Path("chain.go").write_text(source)
    run(need("go"), "build", "chain.go")
    (process,) = record("--", "./chain", "sh", "-c", "exit 7", check=False)["processes"]
    assert process["exit"]["code"] == 7 and process["runtime"]["name"] == "native"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def thread_fields(pid, field):
    statuses = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
    return [re.search(rf"{field}:\s+(\S+)", status)[1] for status in statuses]


def test_go_stops_continues_and_dies_by_signal_with_its_figures_kept(program):
    command = [ASSAY, "run", "-o", "r.assay", "--", "sh", "-c", '"$0" wait; exit', *program("go")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as launcher:
        pid = int(launcher.stdout.readline())
        try:
            wait_until(lambda: str(launcher.pid) in thread_fields(pid, "TracerPid"))
            assert thread_fields(pid, "TracerPid").count(str(launcher.pid)) == 1
            os.kill(pid, signal.SIGSTOP)
            wait_until(lambda: set(thread_fields(pid, "State")) <= {"T", "t"})
            os.kill(pid, signal.SIGCONT)
            wait_until(lambda: not set(thread_fields(pid, "State")) & {"T", "t"})
        finally:
            os.kill(pid, signal.SIGTERM)
    assert launcher.returncode == 128 + signal.SIGTERM
    assert only(runs_of("r.assay")[0], "go")["gc"]["collections"] > 5


def test_a_go_daemon_is_let_go_when_the_command_ends(program):
    script = '"$0" wait >pid 2>&1 & while [ ! -s pid ]; do sleep 0.01; done'
    process = only(record("--", "sh", "-c", script, *program("go")), "go")
    try:
        assert set(thread_fields(process["pid"], "TracerPid")) == {"0"}
        assert "outlived" in process["unavailable"]["gc"]
    finally:
        os.kill(process["pid"], signal.SIGKILL)


def test_mallocs_peak_outlasts_the_memory_being_freed(build):
    found = record("--", build("runtimes/allocate.c"))
    process = only(found, "native")
    assert process["runtime"]["settings"]["allocator"] == "glibc"
    assert process["gc"]["peak_heap_bytes"] == pytest.approx(96 << 20, rel=0.03)
    assert process["gc"]["collections"] is None and process["gc"]["allocated_bytes"] is None
    assert found["result"].stderr == "no newline"


def test_a_damaged_heap_does_not_turn_a_clean_exit_into_a_crash(build):
    found = record("--", build("runtimes/allocate.c"), "scribble")
    assert found["exit"]["code"] == 0
    assert only(found, "native")["gc"]["peak_heap_bytes"] > 0


@pytest.mark.parametrize(
    "allocator, flags, compiler", [("jemalloc", ["-l:libjemalloc.so.2"], "gcc"), ("musl", [], "musl-gcc")]
)
def test_another_allocator_is_named_and_does_not_read_as_zero(build, allocator, flags, compiler):
    process = only(record("--", build("runtimes/allocate.c", *flags, compiler=compiler)), "native")
    assert process["runtime"]["settings"]["allocator"] == allocator
    assert process["gc"] is None and process["unavailable"]["gc"]


def test_an_adapter_is_reached_after_the_tree_gives_up_root(program):
    need_root()
    found = record(
        "--", need("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups", *program("ruby"), "return"
    )
    check_against_own_figures(found, "ruby")


@pytest.mark.parametrize("skipped, chosen", [("python", "go"), ("go", "python")])
def test_a_skipped_harness_is_named_and_gets_no_adapter(program, skipped, chosen):
    benchmark = program(chosen)
    script = " && ".join(
        " ".join(map(str, [*command, "return"])) for command in (program(skipped), benchmark)
    )
    found = record("--only", f"^{Path(benchmark[0]).name}$", "sh", "-c", script)
    check_against_own_figures(found, chosen)
    harness = only(found, skipped)
    assert harness["gc"] is None and harness["unavailable"]["gc"] == "it was not selected"
