"""`assay orun` and the `orun` stand-in. The oracles are what orun reads: the runtime, nm and ocamlc."""

import html
import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from support import COMPAT, CONDA, FIXTURES, assay, need, run

ORUN = COMPAT / "orun"
KEYS = "name command time_secs user_time_secs sys_time_secs maxrss_kB ocaml gc codesize".split()


@pytest.fixture(scope="module")
def compiled(scratch):
    def compile_once(compiler="ocamlopt"):
        folder = scratch / f"orun{str(compiler).replace('/', '-')}"
        if not folder.exists():
            path = Path(need(compiler))
            folder.mkdir()
            shutil.copy(FIXTURES / "standins" / "lists.ml", folder)
            conda = {"PATH": f"{path.parent}:{os.environ['PATH']}", "OCAMLLIB": CONDA / "lib" / "ocaml"}
            env = conda if CONDA in path.parents else {}
            run(path, "-g", "lists.ml", "-o", "lists.exe", cwd=folder, env=env)
        return folder / "lists.exe"

    return compile_once


def orun(*command, **options):
    result = run(ORUN, "-o", "x.orun.bench", "--", *command, **options)
    (line,) = Path("x.orun.bench").read_text().splitlines()
    return json.loads(line), result


def printed_gc(*command):
    text = run(*command, env={"OCAMLRUNPARAM": "v=0x400"}).stderr.removeprefix("no newline")
    return {key: json.loads(value) for key, value in re.findall(r"(\w+): ([\d.]+)$", text, re.M)}


def size_by_nm(path):
    rows = (line.split() for line in run("nm", "--radix=d", "--print-size", path).stdout.splitlines())
    wanted = re.compile("caml[A-Z]|^caml_(curry|tuplify|apply)")
    return float(
        sum(int(row[1]) for row in rows if len(row) == 4 and row[2] in "tT" and wanted.search(row[3]))
    )


@pytest.mark.parametrize(
    "compiler", ["ocamlopt", "ocamlc", CONDA / "bin" / "ocamlopt"], ids=["4", "byte", "5"]
)
def test_as_sandmark_calls_it_the_record_has_the_keys_and_values_of_the_original(compiled, compiler):
    exe, cpu = compiled(compiler), min(os.sched_getaffinity(0))
    found, result = orun("taskset", "--cpu-list", cpu, exe, 20000)
    assert list(found) == KEYS
    assert (found["name"], found["command"]) == ("x", f"taskset --cpu-list {cpu} {exe} 20000")
    assert list(found["gc"].items()) == list(printed_gc(exe, 20000).items())
    assert repr(found["codesize"]) == repr(0.0 if compiler == "ocamlc" else size_by_nm(exe))
    assert 0 < found["user_time_secs"] + found["sys_time_secs"] <= found["time_secs"] + 0.01
    assert 2000 < found["maxrss_kB"] < 100_000
    assert (result.stdout, result.stderr, os.listdir()) == ("", "", ["x.orun.bench"])


def test_the_compilers_settings_are_those_that_tell_builds_apart():
    Path("ocamlc").write_text(
        "#!/bin/sh\nprintf 'version: 9.1\\nflambda: true\\nmodel: default\\nranlib: x\\nnew: a: b \\n'"
    )
    Path("ocamlc").chmod(0o755)
    found, _ = orun("true", env={"PATH": f"{Path.cwd()}:{os.environ['PATH']}"})
    assert list(found["ocaml"].items()) == [("version", "9.1"), ("flambda", "true"), ("new", "a: b")]
    assert orun("true")[0]["ocaml"]["version"] == run(need("ocamlc"), "-version").stdout.strip()


def test_no_ocamlc_on_path_costs_only_its_settings(compiled):
    found, result = orun(compiled(), 1000, env={"PATH": "/nowhere"})
    assert (found["ocaml"], found["gc"], result.stderr) == ({}, printed_gc(compiled(), 1000), "")


def test_a_last_line_of_stderr_without_a_newline_hides_nothing(compiled):
    found, result = orun(compiled(), 1000, "mutter")
    assert (result.stderr, found["gc"]) == ("no newline", printed_gc(compiled(), 1000, "mutter"))


def test_a_program_that_starts_another_is_reported_alone(compiled):
    helper = compiled("ocamlc")
    found, result = orun(compiled(), 10, "start", f"{helper} 20000")
    assert found["gc"]["minor_words"] < 10_000 and result.stderr == ""
    assert found["codesize"] == size_by_nm(compiled())


def test_the_code_size_is_that_of_the_program_that_ran_behind_a_script(compiled):
    Path("wrapper.exe").write_text(f"#!/bin/sh\n{compiled()} 1000\ntrue\n")
    Path("wrapper.exe").chmod(0o755)
    assert orun("wrapper.exe")[0]["codesize"] == size_by_nm(compiled())


def test_a_stripped_program_has_its_code_size_or_a_reason(compiled):
    for compiler in ("ocamlopt", CONDA / "bin" / "ocamlopt"):
        run("strip", "-o", "stripped.exe", compiled(compiler))
        found, result = orun("./stripped.exe", 1000)
        if found["codesize"] is None:
            assert "stripped" in result.stderr
        else:
            assert found["codesize"] == size_by_nm(compiled(compiler))


@pytest.mark.parametrize("setting", ["v=0x400", "s=8k,v=0x01"])
def test_the_users_own_runtime_settings_keep_their_effect(compiled, setting):
    env = {"OCAMLRUNPARAM": setting}
    found, result = orun(compiled(), 20000, env=env)
    bare = run(compiled(), 20000, env=env).stderr
    assert re.sub(r"\d+", "", result.stderr) == re.sub(r"\d+", "", bare)
    assert bare or "v=0x01" in setting, "from OCaml 5 on, only that bit prints nothing"
    assert (found["gc"]["minor_collections"] > 500) == ("s=8k" in setting)


def test_an_uncaught_exception_has_its_status_and_its_figures(compiled):
    found, result = orun(compiled(), 1000, "raise", check=False)
    assert (result.returncode, result.stderr) == (2, "Fatal error: exception Not_found\n")
    assert found["gc"]["minor_words"] > 300_000


def test_death_by_a_signal_leaves_a_record_and_is_passed_on(compiled):
    found, result = orun(compiled(), 1000, "start", "kill -KILL $PPID", check=False)
    assert result.returncode == -signal.SIGKILL
    assert (list(found), found["gc"], found["codesize"]) == (KEYS, {}, size_by_nm(compiled()))


def test_the_environment_and_the_input_reach_the_command_and_the_record():
    Path("in").write_text("input\n")
    Path("a.b.bench").write_text("a longer, older record\n" * 100)
    script = "cat; echo $OCAML_EVENTLOG_ENABLED $OCAML_EVENTLOG_FILE"
    env = {"ORUN_CONFIG_host": ' a="b" '}
    result = assay("orun", "--input=in", "--output", "./a.b.bench", "--", "sh", "-c", script, "it's", env=env)
    found = json.loads(Path("a.b.bench").read_text())
    assert result.stdout == "input\n1 a.b.trace\n"
    assert (list(found), found["name"], found["host"]) == (KEYS + ["host"], "a.b", 'a="b"')
    assert found["command"] == f"sh -c '{script}' 'it'\\''s'"
    assert (found["gc"], found["codesize"]) == ({}, 0)


def test_without_a_file_the_record_goes_to_stderr():
    result = run(ORUN, "--", "sh", "-c", "exit 127", check=False)
    assert (result.returncode, list(json.loads(result.stderr))) == (127, KEYS)


@pytest.mark.parametrize(
    "words, status, complaint",
    [
        ("-o out", 124, "COMMAND"),
        ("-o out --nope true", 124, "--nope"),
        ("-o out absent", 127, "absent"),
        ("-o out -i absent true", 127, "absent"),
        ("-o no/folder touch ran", 125, "no/folder"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(words, status, complaint):
    result = run(ORUN, *words.split(), check=False)
    assert (result.returncode, complaint in result.stderr, os.listdir()) == (status, True, [])


def test_profiling_adds_the_files_of_the_original(compiled):
    found, _ = orun(compiled(), 200_000, env={"ORUN_CONFIG_PROFILE": "1"})
    profile = json.loads(Path("x.prof.json").read_text())
    assert found["PROFILE"] == "1" and found["gc"] == printed_gc(compiled(), 200_000)
    assert profile["total_samples"] >= sum(spot["self_time"] for spot in profile["hotspots"]) > 20
    assert list(profile["hotspots"][0]) == ["filename", "function", "self_time", "total_time", "line_counts"]
    assert sorted(os.listdir("x_prof_results")) == ["hotspots.html", "trace.json"]


@pytest.mark.statistical
def test_hotspots_are_by_own_samples_and_their_lines_in_order_and_the_other_files_agree():
    Path("hot.c").write_text(
        "volatile long x;\n"
        "static inline __attribute__((always_inline)) void inlined(void) {\n"
        "    for (long i = 0; i < 20000000; i++) x = x / 3 + i;\n"
        "    for (long i = 0; i < 60000000; i++) x = x / 3 + i;\n"
        "}\n"
        "int main(void) { inlined(); }\n"
    )
    run("gcc", "-O1", "-g", "hot.c", "-o", "a<b")
    orun("./a<b", env={"ORUN_CONFIG_PROFILE": "1"})
    profile = json.loads(Path("x.prof.json").read_text())
    own = [spot["self_time"] for spot in profile["hotspots"]]
    assert own == sorted(own, reverse=True) and len(own) <= 20
    hottest = profile["hotspots"][0]
    assert (hottest["function"], Path(hottest["filename"]).name) == ("inlined", "hot.c")
    (first, fewer, _), (second, more, _) = hottest["line_counts"]
    assert (first, second) == (3, 4) and fewer < more and fewer + more == hottest["self_time"]
    page = Path("x_prof_results/hotspots.html").read_text()
    assert f"{profile['total_samples']:,} samples" in page and "a<b" in html.unescape(page)
    assert "a<b" not in page
    phases = [
        event["ph"] for event in json.loads(Path("x_prof_results/trace.json").read_text())["traceEvents"]
    ]
    assert phases.count("B") == phases.count("E") > 0


def test_a_profile_that_cannot_be_written_costs_neither_the_record_nor_the_status():
    Path("x_prof_results").touch()
    found, result = orun("sh", "-c", "exit 3", env={"ORUN_CONFIG_PROFILE": "1"}, check=False)
    assert (found["name"], result.returncode) == ("x", 3) and "x_prof_results" in result.stderr
