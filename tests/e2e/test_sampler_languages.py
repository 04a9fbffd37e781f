"""Whole, named stacks from real compilers and runtimes, none of them told to keep frame pointers."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from profiling import Profile
from runtime_programs import dotnet
from support import ASSAY, CONDA, FIXTURES, assay, missing, need, record, run

SOURCES = FIXTURES / "sampler"
PYTHON = ["/usr/bin/python3", SOURCES / "workload.py"]


@pytest.mark.statistical
def test_cxx(build):
    profile = Profile(build("sampler/sorting.cc", compiler="g++"))
    assert profile.share("main", "Sorting::run*") > 0.9
    assert profile.count("Sorting::run*", "__cxa_throw") > 0 and profile.whole_share() > 0.98


@pytest.mark.statistical
def test_rust():
    run(need("rustc"), "-O", SOURCES / "nested.rs")
    profile = Profile("./nested")
    assert (
        profile.share("nested::main*", "nested::outer*", "nested::inner*") > 0.9
        and profile.whole_share() > 0.98
    )


@pytest.mark.statistical
def test_fortran(build):
    profile = Profile(build("sampler/nested.f90", "-fno-inline", compiler="gfortran"))
    assert profile.share("outer*", "inner*") > 0.9 and profile.whole_share() > 0.98


@pytest.mark.parametrize("major", [4, 5])
@pytest.mark.statistical
def test_ocaml_has_collections_under_the_function_that_allocated(major):
    shutil.copy(SOURCES / "allocating.ml", ".")
    environment = (
        {"OCAMLLIB": CONDA / "lib/ocaml", "PATH": f"{CONDA / 'bin'}:/usr/bin:/bin"} if major == 5 else {}
    )
    compiler = need(CONDA / "bin/ocamlopt" if major == 5 else "ocamlopt")
    if not run(compiler, "-version").stdout.startswith(f"{major}."):
        missing(f"OCaml {major}")
    run(compiler, "-g", "allocating.ml", "-o", "allocating", env=environment)
    profile = Profile("./allocating")
    assert profile.share("outer*", "grow*", "caml_call_gc*") > 0.5 and profile.whole_share() > 0.98


@pytest.mark.statistical
def test_go_keeps_its_names_after_go_run_has_deleted_it(here):
    environment = {"GOTMPDIR": here}
    run(need("go"), "build", SOURCES / "nested.go", env=environment)
    profile = Profile("./nested")
    assert (
        profile.count("runtime.main", "main.main", "main.outer", "main.inner")
        > 0.95 * profile.count("main.inner")
        > 30
    )
    assert profile.whole_share() > 0.9
    profile = Profile("go", "run", SOURCES / "nested.go", env=environment)
    assert profile.count("main.inner") > 30 and profile.count("main.main", "main.allocate") > 0


@pytest.mark.statistical
def test_cpython_stacks_reach_the_root():
    profile = Profile("--profile-native", *PYTHON, 1.5)
    assert profile.whole_share() >= 0.99 and profile.share("Py_BytesMain") > 0.98


@pytest.mark.statistical
def test_the_hottest_functions_of_cpython_are_those_that_perf_finds():
    """Both sample the same run. Only exported functions have names that the two must share."""
    perf = [need("perf"), "record", "-N", "-q", "-e", "cpu-clock", "-F", 1999, "-o", "perf.data"]
    run(
        *perf,
        ASSAY,
        "run",
        "--profile=1777",
        "--profile-native",
        "--profile-event=cpu-clock",
        "-o",
        "p.assay",
        *PYTHON,
        2.5,
    )
    script = run("perf", "script", "-F", "comm,ip,sym,dso", "-i", "perf.data").stdout
    theirs = Counter(re.findall(r"^ *python3 +\w+ (_?Py\w+) \(", script, re.MULTILINE))
    total = len(re.findall(r"^ *python3 ", script, re.MULTILINE))
    top = json.loads(assay("top", "--json", "p.assay").stdout)
    ours = Counter(
        {row["name"]: row["self"] for row in top["functions"] if re.fullmatch(r"_?Py\w+", row["name"])}
    )
    assert ours.most_common(1)[0][0] == theirs.most_common(1)[0][0]
    for name, _ in ours.most_common(10) + theirs.most_common(10):
        share = theirs[name] / total
        assert ours[name] / top["samples"] == pytest.approx(share, abs=0.01 + 0.15 * share), name


def jit_method(profile, name):
    """The last version of a method, once it is known that no file of the runtime's was left."""
    method = [method for method in profile.of_type("jit") if name in method["name"]][-1]
    assert not list(Path("/tmp").glob(f"*-{method['pid']}.map")) + list(
        Path("/tmp").glob(f"jit-{method['pid']}.dump")
    )
    assert method["size_bytes"] > 0 and profile.result.stderr == ""
    return method


@pytest.mark.statistical
def test_the_jvm():
    run(need("javac"), "-d", ".", SOURCES / "Nested.java")
    profile = Profile("java", "-XX:-Inline", "Nested")
    assert profile.share("Nested.inner*") > 0.3
    assert sum(n for stack, n in profile.stacks.items() if "JavaMain" in stack) >= 0.9 * profile.count(
        "Nested.inner*"
    )
    jit_method(profile, "Nested.inner")


@pytest.mark.statistical
def test_node(here):
    profile = Profile(need("node"), "--no-turbo-inlining", SOURCES / "nested.js")
    assert profile.share("outer*", "inner*") > 0.5 and profile.whole_share() > 0.9
    assert jit_method(profile, "inner")["code"]
    assert [path.name for path in here.iterdir()] == ["p.assay"]


@pytest.mark.statistical
def test_dotnet(here):
    profile = Profile(*dotnet(here, SOURCES / "Nested.cs"))
    assert profile.share("Nested::Inner*") > 0.3 and profile.whole_share() > 0.9
    assert profile.count("Nested::Main*", "Nested::Outer*", "Nested::Inner*") > 0
    assert jit_method(profile, "Nested::Inner")["code"]


@pytest.mark.parametrize(
    "words",
    [
        ["a.js", "--log-level=info"],
        ["a.js", "--prof", "--perf-prof", "--perf-basic-prof"],
        ["-r", "./a.js", "--", "a.js", "--log"],
        ["--title", "x", "--perf-prof-unwinding-info", "a.js", "--profile"],
    ],
)
def test_a_scripts_arguments_are_not_nodes_options_and_no_file_is_left(words):
    Path("a.js").write_text("function spin() { for (let i = 0; i < 1e7; i++); }\nspin();")
    jit_method(Profile(need("node"), *words), "spin")
    assert [path.name for path in Path().iterdir() if path.suffix != ".assay"] == ["a.js"]


def test_node_still_writes_the_log_that_its_user_asked_for():
    Path("a.js").write_text("")
    Profile(need("node"), "--require", "./a.js", "--prof", "a.js")
    assert len(list(Path().glob("isolate-*.log"))) == 1


def test_a_profile_that_cannot_be_taken_leaves_no_file_of_compiled_code():
    never_opens = "--profile-event=software/config=999/"
    found = record("--profile", never_opens, need("node"), "-e", "0")
    assert "profile" in found["unavailable"]
    assert not Path(f"/tmp/jit-{found['processes'][0]['pid']}.dump").exists()
