"""The options and exit statuses of `assay run`, and the totals that it records."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import ASSAY, SANITIZED, assay, processes_named, record, records_of, run, runs_of

MIB = 1 << 20
MS = 1_000_000


def cpu_ns(figures):
    return figures["user_ns"] + figures["sys_ns"]


def test_exit_code_is_passed_on_and_nothing_is_printed():
    found = record("--", "sh", "-c", "exit 7", check=False)
    assert (found["result"].returncode, found["result"].stdout, found["result"].stderr) == (7, "", "")
    assert found["exit"] == {"code": 7, "signal": None, "timed_out": False}
    assert found["complete"] and found["command"] == ["sh", "-c", "exit 7"]


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL, signal.SIGINT, signal.SIGPIPE, 40])
def test_assay_dies_of_the_commands_signal(number):
    found = record("sh", "-c", f"ulimit -c 0; kill -{int(number)} $$", check=False)
    assert found["result"].returncode == -number
    assert found["exit"] == {"code": None, "signal": number, "timed_out": False}
    assert found["processes"][0]["exit"] == {"code": None, "signal": number}


def test_without_an_output_the_summary_goes_to_stderr():
    result = assay("run", "echo", "hi")
    assert result.stdout == "hi\n"
    assert "Wall time" in result.stderr and "\033" not in result.stderr
    assert os.listdir() == []


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["no-such-command"], 127, "No such file"),
        (["./plain"], 126, "Permission denied"),
        (["/tmp"], 126, "Permission denied"),
        (["-o", "missing/r.assay", "touch", "ran"], 125, "missing/r.assay"),
        (["-o", "/dev/full", "touch", "ran"], 125, "No space left"),
        (["-o", "plain", "touch", "ran"], 125, "--force"),
        (["-o", "plain", "--force", "-e", "cylces", "touch", "ran"], 125, "nearest are cycles"),
        (["-o", "plain", "--force", "-i", "plain", "touch", "ran"], 125, "both the input and the output"),
        (["-i", "absent", "touch", "ran"], 125, "absent"),
        (["--tag", "novalue", "touch", "ran"], 125, "KEY=VALUE"),
        (["--gc=lots", "touch", "ran"], 125, "off, basic or deep"),
        (["--timeout", "soon", "touch", "ran"], 125, "needs a number"),
        (["--only", "(", "touch", "ran"], 125, "bad pattern"),
        (["--frobnicate", "touch", "ran"], 125, "unknown option --frobnicate"),
        ([], 125, "no command"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(arguments, status, message):
    Path("plain").write_text("precious")
    result = assay("run", *arguments, check=False)
    assert result.returncode == status and message in result.stderr
    assert os.listdir() == ["plain"] and Path("plain").read_text() == "precious"


def test_scripts_run_as_execvp_would_run_them():
    for name, text in {"bare": "echo $1", "broken": "#!/no/such/shell\n"}.items():
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    assert record("./bare", "word")["result"].stdout == "word\n"
    assert record("./broken", check=False)["result"].returncode == 127


def test_parallel_runs_into_a_folder_get_a_file_each():
    runs = [
        subprocess.Popen([ASSAY, "run", "-o", "out/deep/", "--name", "../a b", "true"]) for _ in range(16)
    ]
    assert [each.wait() for each in runs] == [0] * 16
    files = list(Path("out/deep").iterdir())
    assert len(files) == 16 and all(runs_of(file)[0]["complete"] for file in files)


def test_input_name_tags_and_environment():
    Path("in").write_text("text\n")
    options = ["-i", "in", "--name", "n", "--tag", "k=a=b", "--env", "GOGC=50", "--log", "log"]
    found = record(*options, "sh", "-c", "cat; echo $GOGC")
    assert found["result"].stdout == "text\n50\n"
    assert (found["name"], found["tags"], found["conditions"]["env.GOGC"]) == ("n", {"k": "a=b"}, "50")
    assert "started" in Path("log").read_text()


def test_a_recording_on_redirected_standard_output_is_sealed(work):
    assert run("sh", "-c", f"{ASSAY} run --seal -f -o /dev/stdout {work} > r.assay").stderr == ""
    assert records_of("r.assay", "sealed_object")


def test_only_tuning_variables_keep_their_values():
    environment = {
        "MALLOC_ARENA_MAX": "2",
        "DEPLOY": "hunter1",
        "JAVA_TOOL_OPTIONS": "-Dhttp.proxyPassword=a:hunter2 -Dpassword='a hunter7' -Xmx1g",
        "GODEBUG": "x509keypairleaf=0,log=/home/author/l:gctrace=10",
        "OMP_TOKEN": "hunter3",
        "MALLOC_SECRET": "hunter5",
        "GLIBC_TUNABLES": "a=b:token=hunter6",
        "MKL_NUM_THREADS": "3",
    }
    found = record("--env", "OTHER=hunter4", "true", env=environment)
    assert b"hunter" not in Path("r.assay").read_bytes()
    assert found["conditions"]["env.MALLOC_ARENA_MAX"] == "2"
    assert found["conditions"]["env.MKL_NUM_THREADS"] == "3"
    assert found["processes"][0]["runtime"]["settings"]["GLIBC_TUNABLES"] == "a=b:token=…"
    assert found["conditions"]["env.GODEBUG"] == environment["GODEBUG"]
    assert "-Xmx1g" in found["conditions"]["env.JAVA_TOOL_OPTIONS"]
    assert {"DEPLOY", "OTHER"} <= set(found["env_names"])


def test_conditions_are_those_of_the_run():
    cpu = min(os.sched_getaffinity(0))
    run("sh", "-c", f"ulimit -s 4096; exec taskset -c {cpu} setarch -R {ASSAY} run -o r.assay true")
    (found,) = runs_of("r.assay")
    assert found["host"]["kernel"] == os.uname().release
    assert found["host"]["cpu"] in Path("/proc/cpuinfo").read_text() or os.uname().machine != "x86_64"
    assert (found["host"]["affinity"], found["host"]["aslr"]) == (str(cpu), "off")
    assert found["conditions"]["limit.stack"] == 4 * MIB


@pytest.mark.statistical
def test_totals_agree_with_gnu_time(work):
    found = record("/usr/bin/time", "-f", "%U %S %M %R", work, "spin", "200", "touch", "50")
    user, system, peak_kib, faults = map(float, found["result"].stderr.split())
    assert cpu_ns(found) / 1e9 == pytest.approx(user + system, abs=0.04)
    assert found["max_rss_bytes"] == pytest.approx(peak_kib * 1024, rel=0.02)
    assert found["minor_faults"] == pytest.approx(faults, rel=0.05)
    assert found["wall_ns"] >= 200 * MS


def test_an_orphans_cpu_time_counts(work):
    found = record("sh", "-c", f"({work} spin 300 &) | cat; sleep 0.1")
    assert cpu_ns(found) >= 300 * MS
    assert cpu_ns(processes_named(found, "work")[0]) >= 300 * MS


def test_children_that_nobody_waits_for_count(family, work):
    assert cpu_ns(record(family, "unwaited", "2", work, "spin", "100")) >= 200 * MS


def test_four_children_at_once_have_one_peak_each_and_one_together(work):
    found = record("sh", "-c", f"for i in 1 2 3 4; do {work} touch 100 sleep 1500 & done; wait")
    assert found["max_rss_bytes"] == pytest.approx(100 * MIB, rel=0.05)
    assert found["tree_rss_bytes"] == pytest.approx(400 * MIB, rel=0.05)
    assert found["tree_rss_sampled"]


def test_a_large_caller_does_not_inflate_a_small_command(static_work):
    ballast = b"x" * (200 * MIB)
    found = record(static_work, "touch", "60")
    assert found["max_rss_bytes"] < 70 * MIB < len(ballast)
    assert found["processes"][0]["max_rss_bytes"] == pytest.approx(60 * MIB, rel=0.1)


@pytest.mark.skipif(SANITIZED, reason="ASan makes the launcher large")
def test_the_launcher_does_not_inflate_a_tiny_static_program(static_work):
    theirs = int(run("/usr/bin/time", "-f", "%M", static_work).stderr) * 1024
    assert record(static_work)["max_rss_bytes"] < theirs + MIB / 3


def test_a_daemon_is_reported_and_not_waited_for():
    asleep = "until read -r _ name state _ </proc/$!/stat && [ $name$state = '(sleep)S' ]; do :; done"
    found = record("sh", "-c", f"setsid sleep 60 >/dev/null 2>&1 & echo $!; {asleep}", timeout=30)
    pid = int(found["result"].stdout)
    os.kill(pid, signal.SIGKILL)
    assert [process["pid"] for process in found["processes"] if process["survived"]] == [pid]
    assert all(cpu_ns(process) > 0 for process in found["processes"])
    assert "still running" in assay("show", "r.assay").stdout


@pytest.mark.parametrize("script", ["sleep 99 & wait", "trap '' TERM; (setsid sleep 99 &); sleep 99"])
def test_a_timeout_ends_the_whole_tree(script):
    found = record("--timeout", "2", "sh", "-c", script, check=False, timeout=30)
    assert found["result"].returncode == 124 and found["exit"]["timed_out"]
    assert processes_named(found, "sleep")
    for process in found["processes"]:
        assert not process["survived"] and not Path(f"/proc/{process['pid']}").exists()


def test_the_callers_own_children_are_not_the_commands():
    result = run(
        "sh",
        "-c",
        f"sleep 60 >&- 2>&- & echo $!; exec {ASSAY} run --timeout 0.2 -o r.assay sleep 9",
        check=False,
    )
    os.kill(int(result.stdout), signal.SIGKILL)
    assert len(runs_of("r.assay")[0]["processes"]) == 1


def test_stray_bytes_and_a_comma_locale_give_valid_json(here):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", here / "de_DE.UTF-8")
    german = {"LOCPATH": here, "LC_ALL": "de_DE.UTF-8"}
    found = record("--name", b"\xff\x1b[2J", "/usr/bin/printf", b"%.1f \xfe", "1,5", env=german)
    assert found["result"].stdout.startswith("1,5 ")
    assert (
        json.loads(assay("show", "--json", "r.assay", env=german).stdout)["runs"][0]["command"][1]
        == "%.1f \\xfe"
    )
    assert records_of("r.assay", "run")[0]["name"] == "\\xff\x1b[2J"
    assert "\x1b" not in assay("show", "r.assay").stdout


def test_what_is_added_to_the_environment_has_one_length():
    outputs = [record(*["env"] * depth, "-0")["result"].stdout for depth in (1, 1, 2, 3)]
    assert len({len(output) for output in outputs}) == 1
    assert all("/$PLATFORM/" in output for output in outputs)
    added = {entry.split("=")[0] for entry in outputs[0].split("\0") if entry} - set(os.environ)
    assert added <= {"LD_PRELOAD", "ASSAY_CHANNEL"}


@pytest.mark.statistical
def test_a_real_build_is_explained_process_by_process(here):
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(p p.c)\n"
    )
    Path("p.c").write_text("int main(void) { return 0; }\n")
    run("cmake", "-B", "build")
    found = record("--", "cmake", "--build", "build")
    (compiler,) = processes_named(found, "cc1")
    assert compiler["code"]["text_bytes"] > 5 * MIB and compiler["exit"]["code"] == 0
    assert sum(cpu_ns(process) for process in found["processes"]) == pytest.approx(cpu_ns(found), rel=0.02)
    assert re.search(r"\d+%.* MiB .* MiB .*─ cc1", assay("show", "r.assay").stdout)
