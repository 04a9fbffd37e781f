"""No command destroys a recording, a program or one of its inputs, and none leaves half of a file behind."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import ASSAY, assay, need, record

# OUT stands for the output.
REPORTS = [
    "report -o OUT r.assay",
    "export -f csv -o OUT r.assay",
    "export -f sqlite -o OUT r.assay",
]
WRAPPERS = [
    "time -o OUT ./script",
    "time -a -o OUT ./script",
    "perf stat -e task-clock -o OUT ./script",
    "orun -o OUT ./script",
    "run --log OUT ./script",
    "bench -r 1 --log OUT ./script",
]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def attempt(command, output, **options):
    return assay(*command.replace("OUT", output).split(), check=False, **options)


def assert_refused(command, output, complaint, **options):
    before = files()
    result = attempt(command, output, **options)
    assert result.returncode != 0 and complaint in result.stderr, result.stderr
    assert files() == before


@pytest.fixture(autouse=True)
def inputs(here):
    record("true")
    shutil.copy("r.assay", "other")
    shutil.copy(shutil.which("true"), "program")
    Path("script").write_text("#!/bin/sh\n")
    Path("script").chmod(0o755)
    Path("text").write_text("yesterday's\n")


@pytest.mark.parametrize("command", REPORTS + WRAPPERS)
def test_a_recording_or_a_program_is_not_written_over_by_any_of_its_names(command):
    os.symlink("other", "soft")
    os.link("other", "hard")
    for output in ["r.assay", "other", "soft", "hard"]:
        assert_refused(command, output, f"would replace the recording {output}")
    assert_refused(command, "program", "would replace the program")


@pytest.mark.parametrize("command", REPORTS + WRAPPERS[:4])
def test_an_earlier_report_is_written_over(command):
    assert attempt(command, "text").returncode == 0
    assert Path("text").read_bytes() != b"yesterday's\n"


@pytest.mark.parametrize("command", REPORTS)
def test_force_writes_over_a_recording(command):
    assert attempt(command + " --force", "other").returncode == 0
    assert Path("other").read_bytes() != Path("r.assay").read_bytes()


@pytest.mark.parametrize("command", [*WRAPPERS[:5], "run -f -o OUT ./script", "perf record -o OUT ./script"])
def test_the_command_itself_is_not_written_over(command):
    os.link("script", "hard")
    assert_refused(command, "hard", "also an input")
    assert_refused(command.replace("./", ""), "script", "also an input", env={"PATH": Path.cwd()})


@pytest.mark.parametrize(
    "command, complaint",
    [
        ("orun -i text -o OUT true", "also an input"),
        ("run -i text --log OUT true", "also an input"),
        ("bench -i text -f -o OUT true", "both the input and the output"),
        ("run -f --log text -o OUT true", "both the log and the output"),
        ("suite -o new --log OUT text", "the suite file"),
        ("run --log new -f -o OUT ./absent", "cannot run"),
    ],
)
def test_one_file_does_not_serve_twice(command, complaint):
    assert_refused(command, "./text", complaint)


@pytest.mark.parametrize("command", ["run", "run --lean", "run --no-shim", "run --profile", "bench -r 1"])
def test_force_keeps_the_earlier_recording_if_the_command_cannot_be_executed(command):
    Path("script").write_text("#!/bin/sh\r\n")
    assert_refused(command + " -f -o OUT ./script", "other", "interpreter was not found")


def test_perf_record_leaves_its_output_in_place_if_the_command_cannot_start():
    assert_refused("perf record -o OUT ./absent", "other", "cannot run")


def test_force_replaces_a_recording_whatever_the_command_exits_with():
    Path("script").write_text("#!/bin/sh\nexit 127\n")
    before = files()
    assert attempt("run -f -o OUT ./script", "other").returncode == 127
    assert files().keys() == before.keys() and b"./script" in Path("other").read_bytes()


def test_a_size_report_replaces_its_own_base_only_by_force():
    need("strip")
    command = "size-report --head program --out OUT"
    assert attempt(command, "size").returncode == 0
    assert_refused(command + " --base size/metadata.json", "size", "also an input")
    assert_refused(command, "size", "the recording", env={"GITHUB_STEP_SUMMARY": "r.assay"})
    assert attempt(command + " --base size/metadata.json --force", "size").returncode == 0


def test_a_size_report_that_fails_leaves_every_earlier_file():
    need("strip")
    Path("size/head_only.txt").mkdir(parents=True)
    shutil.copy("text", "size/metadata.json")
    assert_refused("size-report --head program --out OUT", "size", "head_only.txt")


@pytest.mark.parametrize("command", REPORTS)
def test_a_failed_write_leaves_the_earlier_report_and_nothing_else(command):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert_refused(command, "text", "too large", preexec_fn=fill_disk)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_behind(number):
    need("strip")
    Path("size").mkdir()
    # Opening the pipe holds the command up while its first file is unfinished.
    os.mkfifo("size/full.txt")
    with subprocess.Popen([ASSAY, "size-report", "--head", "program", "--out", "size"]) as process:
        while len(os.listdir("size")) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == -number
    assert os.listdir("size") == ["full.txt"]
