"""`assay time` and the `time` stand-in, with GNU time as the oracle."""

import os
import re
import signal
import sys
from pathlib import Path

import pytest
from support import ASSAY, COMPAT, assay, need, run

TIME = COMPAT / "time"
FAIL = ["sh", "-c", "exit 3"]
DIE = ["sh", "-c", "kill -TERM $$"]


@pytest.fixture
def gnu():
    return need("/usr/bin/time")


def shape(text):
    return re.sub(r"\d+", "N", text)


@pytest.mark.parametrize("command", [["true"], FAIL, DIE], ids=["success", "failure", "signal"])
@pytest.mark.parametrize(
    "options",
    ["", "-p", "-v", "-q", "-qv", "-p -v", "-v -f %e", "-p -f %M", "-f %M -p", "--port", "--form=%E,%P --"],
)
def test_the_report_has_the_shape_of_the_original(gnu, options, command):
    ours, theirs = (run(program, *options.split(), *command, check=False) for program in (TIME, gnu))
    assert (shape(ours.stderr), ours.returncode) == (shape(theirs.stderr), theirs.returncode)


@pytest.mark.parametrize("command", [FAIL, DIE])
@pytest.mark.parametrize(
    "text", ["%C|%x|%Z|%%", "%D %K %W %X %k %p %r %s %t", r"a\tb\nc\\d\qe", "%y %\\n", "end%", "", "é %é"]
)
def test_letters_that_do_not_vary_print_the_same_bytes(gnu, text, command):
    ours, theirs = (run(program, "-f", text, *command, check=False) for program in (TIME, gnu))
    assert ours.stderr == theirs.stderr


def test_the_figures_are_those_that_gnu_time_sees_of_the_same_run(gnu):
    work = "import time; data = b'x' * (64 << 20); sum(range(5_000_000)); time.sleep(0.1)"
    letters = "%e %U %S %M %R"
    report = run(TIME, "-f", letters, gnu, "-f", letters, sys.executable, "-c", work).stderr
    inner, outer = ([float(word) for word in line.split()] for line in report.splitlines())
    assert 0.1 <= inner[0] <= outer[0]
    assert outer[1] + outer[2] == pytest.approx(inner[1] + inner[2], abs=0.05)
    assert outer[3] == inner[3] > 64 * 1024
    assert inner[4] <= outer[4] <= inner[4] + 500


def test_the_format_comes_from_the_environment_unless_it_is_given():
    assert assay("time", "true", env={"TIME": "<%x>"}).stderr == "<0>\n"
    assert assay("time", "-f", "[%x]", "true", env={"TIME": "<%x>"}).stderr == "[0]\n"


def test_a_file_is_overwritten_or_appended_to():
    Path("out").write_text("old\n")
    assert run(TIME, "-o", "out", "-f", "one", "true").stderr == ""
    run(TIME, "-a", "-o", "out", "-f", "two", *FAIL, check=False)
    assert Path("out").read_text() == "one\nCommand exited with non-zero status 3\ntwo\n"


@pytest.mark.parametrize("words", [[], ["-z", "true"], ["-o", "no/folder", "true"], ["absent"], ["/"]])
def test_its_own_failures_end_as_the_original_does(gnu, words):
    ours, theirs = (run(program, *words, check=False) for program in (TIME, gnu))
    assert ours.returncode == theirs.returncode >= 125
    assert ours.stderr


def test_the_command_sees_nothing_of_it():
    probe = ["sh", "-c", "cat; env | grep -v ^_=; ls /proc/$$/fd; exec grep ^Sig[BI] /proc/$$/status"]
    assert run(TIME, "-o", "out", *probe, input="in").stdout == run(*probe, input="in").stdout


def test_an_ignored_sigchld_does_not_lose_the_status():
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert run(ASSAY, "time", *FAIL, check=False, preexec_fn=ignore).returncode == 3


def test_an_interrupt_of_the_whole_job_still_gives_a_report():
    def foreground_job():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    result = run(TIME, "-f", "done", "sh", "-c", "kill -INT 0", check=False, preexec_fn=foreground_job)
    assert (result.stderr, result.returncode) == ("Command terminated by signal 2\ndone\n", 130)
