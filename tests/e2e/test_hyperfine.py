"""The stand-in for hyperfine, against the real one; and bench's warnings about hyperfine's spellings."""

import csv
import json
import os
import re
import shlex
from pathlib import Path

import pytest
from support import COMPAT, assay, need, run

STAND_IN = COMPAT / "hyperfine"


def both(arguments):
    """Runs each in a folder of its own name."""
    results = []
    for folder, program in (("ours", STAND_IN), ("theirs", need("hyperfine"))):
        os.mkdir(folder)
        results.append(run(program, *shlex.split(arguments), cwd=folder, check=False))
    return results


def texts(name):
    return [Path(folder, name).read_text() for folder in ("ours", "theirs")]


def exported(*arguments):
    run(STAND_IN, "--export-json=r.json", *arguments)
    return json.loads(Path("r.json").read_text())["results"]


@pytest.mark.parametrize(
    "arguments",
    [
        "'sleep 0.5' 'sleep 0.125' 'sleep 2'",
        "-r1 -n 'a | \"b\", c' 'sleep 4' 'sleep 0.5'",
        "-u second -M 4 -P t 1 5 -D 2 'sleep {t}' 'sleep 0.{t}25'",
        "-u millisecond -m=3 -P t 0.5 1.0 -D 0.25 -n 'took {t}' 'sleep {t}'",
        "-L whole 1,2 -L part 25,5 'sleep {whole}.{part}'",
        "--shell 'sleep 0.125' --prepare 'sleep 0.25' -m 2 -- 'sleep 0.0625'",
    ],
)
def test_the_output_and_every_export_are_those_of_hyperfine(arguments):
    """In --debug-mode both take 'sleep N' at its word, so the figures are the same too."""
    formats = ("json", "csv", "markdown", "asciidoc", "orgmode")
    ours, theirs = both(f"--debug-mode {' '.join(f'--export-{f} {f}' for f in formats)} {arguments}")
    # Before 1.17, the summary had quotes round each name.
    assert ours.stdout == re.sub(r"'(.*)'", r"\1", theirs.stdout) and ours.returncode == 0
    for table in formats[2:]:
        assert len(set(texts(table))) == 1, texts(table)

    def rounded(text):
        return round(float(text), 9) if re.fullmatch(r"[\d.e-]+", text) else text

    rows = [[list(map(rounded, row)) for row in csv.reader(text.splitlines())] for text in texts("csv")]
    results = [json.loads(text, parse_float=rounded)["results"] for text in texts("json")]
    for result in results[0] + results[1]:
        result.pop("memory_usage_byte", None)
    assert rows[0] == rows[1] and results[0] == results[1]


def test_hooks_and_runs_come_in_the_order_of_hyperfine():
    def say(word):
        return shlex.quote(f"echo {word} >>log")

    hooks = f"-s {say('setup{n}')} -p {say('prepare{n}')} -c {say('cleanup{n}')}"
    both(f"-w1 -r2 -L n '1,2\\,3' {hooks} {say('a{n}')} {say('b')}")
    ours, theirs = texts("log")
    assert ours == theirs and len(ours.split()) == 32


def test_a_reference_runs_first_and_each_run_knows_its_number():
    hooks = ["-C", "echo after-ref >>log", "-C", "echo after >>log"]
    reference = ["--reference", "echo ref >>log", "--reference-name", "old"]
    found = exported("-w1", "-r1", *hooks, *reference, "echo $HYPERFINE_ITERATION >>log")
    assert Path("log").read_text().split() == ["ref", "after-ref"] * 2 + ["warmup-0", "after", "0", "after"]
    assert found[0]["command"] == "old"
    summary = run(STAND_IN, "--debug-mode", "--reference=sleep 2", "sleep 8", "sleep 1").stdout
    assert "2.00 ± 0.00 times slower than sleep 1\n    4.00 ± 0.00 times faster than sleep 8" in summary


@pytest.mark.parametrize(
    "arguments",
    [
        "-N false",
        "-N ./absent",
        "-Nir1 false",
        "-r1 --setup false true",
        "-Nr1 -n a -n b true",
        "-Nr1 -p true -p true true",
        "-m5 -M2 true",
        "-r2 -m2 true",
        "-r x true",
        "-P n 3 1 true",
        "-P n 0.1 1 true",
        "-L n",
        "-L n 1 -L n 2 true",
        "--output file true",
        "--style odd true",
        "--shell ./absent true",
        "--export-json absent/r.json true",
        "--no-such-option true",
        "",
    ],
)
def test_the_exit_status_is_that_of_hyperfine(arguments):
    ours, theirs = both(arguments)
    assert ours.returncode == theirs.returncode and ours.stderr


def test_only_the_listed_exit_codes_are_ignored():
    assert exported("-i=3,143", "-r1", "exit 3", "kill $$")[1]["exit_codes"] == [143]
    result = run(STAND_IN, "--ignore-failure=3", "-r1", "--export-csv=r.csv", "exit 3", "exit 4", check=False)
    assert result.returncode == 1 and "exit code 4 in the first benchmark run" in result.stderr
    assert len(Path("r.csv").read_text().splitlines()) == 2


def test_input_and_output_go_where_they_are_sent():
    Path("in").write_text("text\n")
    outputs = ["--output=./out", "--output=pipe", "--output=inherit"]
    commands = ["cat", "test -p /dev/stdout && head -c 1000000 /dev/zero", "tr t T"]
    result = run(STAND_IN, "-r2", "--style=none", "--input=in", *outputs, *commands)
    assert Path("out").read_text() == "text\n" and result.stdout == "TexT\n" * 2


def test_the_shell_is_timed_alone_and_taken_off():
    Path("slow").write_text('#!/bin/sh\n[ -n "$2" ] || { echo >>calibrated; exec sleep 0.05; }\n')
    Path("slow").chmod(0o755)
    (found,) = exported("--shell=./slow", "-r5", "anything")
    assert len(Path("calibrated").read_text()) == 50 and found["min"] == 0


def test_each_command_has_its_own_peak_of_memory():
    large, small = exported("-Nr1", "dd if=/dev/zero of=/dev/null bs=200M count=1", "true")
    assert large["memory_usage_byte"][0] > 200 << 20 > 2 * small["memory_usage_byte"][0]


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ("--output=pipe true", "--stdout"),
        ("--shell bash true", "--shell=bash"),
        ("-i false", "--ignore-failure"),
        ("--export-json r.json true", "assay export"),
    ],
)
def test_bench_names_its_own_spelling(arguments, advice):
    assert advice in assay("bench", "-r1", *arguments.split(), check=False).stderr


@pytest.mark.parametrize(
    "arguments, logged",
    [
        ("-S sh -L n a,b 'echo {n} >>log'", ["a", "b"]),
        ("-N -D 2 -P n 1 5 -C 'echo {n} >>log' true", ["1", "3", "5"]),
        ("--shell=none --command-name=x{n} --parameter-scan n 1 2 -p 'echo {n} >>log' true", ["1", "2"]),
    ],
)
def test_bench_takes_the_spellings_that_have_one_meaning(arguments, logged):
    assay("bench", "-w0", "-r1", "-o", "r.assay", *shlex.split(arguments))
    assert sorted(Path("log").read_text().split()) == logged


def test_bench_takes_a_shell_script_for_a_command():
    assert assay("bench", "-r1", "-o", "pipe", "--shell", "sh -c true").stderr == ""
