"""The jobs of builds and pipelines: their names, the critical path, the load, and how two builds differ."""

import json
import random
import re
from pathlib import Path

import pytest
from staged_builds import compile_job, link_job, process, write
from support import ASSAY, assay, browse, need, record, run, runs_of
from synthetic import MS


def jobs_of(tree):
    return runs_of(write("r.assay", lambda: tree))[0].get("jobs")


def path_of(jobs, least_ms=20):
    return [job["name"] for job in jobs["critical_path"] if job["path_ns"] >= least_ms * MS]


def small_build(folder="/src", parser=600, more=()):
    compiles = compile_job(f"{folder}/lexer.c", 1, 301), compile_job(f"{folder}/parser.c", 2, 2 + parser)
    return process("make -j4", 0, parser + 104, *compiles, *more, link_job(parser + 3, parser + 103))


def compared(base, head, runs=6, *options):
    files = write("base.assay", base, runs), write("head.assay", head, runs)
    output = assay("compare", *(options or ["--json"]), *files).stdout
    return output if options else json.loads(output)["benchmarks"][0]


def causes_of(pairing):
    return [(cause["kind"], cause["subject"]) for cause in pairing["causes"] if cause["kind"] != "condition"]


def changes_of(pairing):
    return [(job["name"], job["change"]) for job in pairing["jobs"]["changed"]]


def test_a_build_has_a_critical_path_its_slowest_jobs_and_its_load():
    jobs = jobs_of(small_build())
    assert path_of(jobs) == ["cc1 parser.c", "ld app"]
    assert sum(job["path_ns"] for job in jobs["critical_path"]) == 704 * MS
    slowest = [(job["name"], job["own_ns"] / MS, job["processes"]) for job in jobs["slowest"]]
    assert slowest == [("cc1 parser.c", 600, 4), ("cc1 lexer.c", 300, 4), ("ld app", 100, 3), ("make", 3, 1)]
    assert (jobs["cpus_busy"][10], jobs["cpus_busy"][60], jobs["jobs_running"][10]) == (2, 1, 2)
    assert sum(jobs["cpus_busy"]) / 100 == pytest.approx(1000 / 704, abs=0.01)
    text = assay("show", "r.assay").stdout
    assert re.search(
        r"Critical path\*\n +600 ms +85% +█+·+ +cc1 parser.c\n +100 ms +14% +·+█+ +ld app\n", text
    )
    assert "* Estimated: " in text


def test_one_command_has_no_jobs():
    for tree in process("./bench", 0, 500), compile_job("a.c", 0, 500):
        assert jobs_of(tree) is None
        assert "Critical path" not in assay("show", "r.assay").stdout


NAMES = {
    "x86_64-linux-gnu-g++-14 -MD -MF a.d -include x.c -c ../a.cpp -o a.o": "x86_64-linux-gnu-g++-14 a.cpp",
    "ld.lld -T map.ld -o out/app a.o": "ld.lld app",
    "ar rcs libz.a a.o b.o": "ar libz.a",
    "rustc --crate-name serde --edition=2021 src/lib.rs": "rustc serde",
    "/go/tool/compile -o /tmp/go-build123456/b001/_pkg_.a -p net/http -pack ./a.go ./b.go": "compile http",
    "javac -cp lib/x.jar -d out src/Main.java src/Other.java": "javac Main.java",
    "ocamlopt.opt -I lib -c -o x.cmx -impl x.ml": "ocamlopt.opt x.ml",
    "/usr/bin/python3.11 -u tools/gen.py --fast idl/dom.idl": "python3.11 gen.py dom.idl",
    "python3 -m pytest": "python3 pytest",
    "bash -e ./configure": "bash configure",
    "sh -c 'wc /a/b/c.txt >/tmp/tmp.Xa81bQz0Lp;\n  true'": "sh: wc c.txt >/tmp/tmp.*; true",
    "sort /tmp/tmp.Xa81bQz0Lp": "sort",
    "go build -o m .": "go build m",
    "sleep 0.5": "sleep 0.5",
    "cmake -E cmake_depends /src/old /src/old/a.dir/DependInfo.cmake": "cmake DependInfo.cmake",
    "make -C lib CC=gcc all": "make all lib",
}


def test_jobs_are_named_by_what_they_work_on():
    children = [process(line, 1, 1000 - i) for i, line in enumerate(NAMES)]
    names = [job["name"] for job in jobs_of(process("make", 0, 1001, *children))["slowest"]]
    assert names == [*NAMES.values(), "make"]


def test_a_name_has_as_much_of_a_path_as_it_needs():
    files = [("/p/lib/util.c", None), ("/p/app/util.c", None), ("/p/z.c", "so/z.o"), ("/p/z.c", "a/z.o")]
    children = [compile_job(source, 1, 100 - i, output) for i, (source, output) in enumerate(files)]
    children += [process(f"make -C {name}", 1, 50, compile_job("main.c", 1, 50)) for name in "xy"]
    assert [job["name"] for job in jobs_of(process("make", 0, 101, *children))["slowest"][:6]] == [
        *("cc1 lib/util.c", "cc1 app/util.c", "cc1 z.c → so/z.o", "cc1 z.c → a/z.o"),
        *("cc1 x/main.c", "cc1 y/main.c"),
    ]


def pipeline(gzip_ms):
    stages = ("cat big.txt", 1, gzip_ms - 50, 5), ("gzip", 2, gzip_ms, gzip_ms), ("wc", 3, gzip_ms + 1, 2)
    children = [process(line, start, end, cpu=cpu) for line, start, end, cpu in stages]
    return process("sh -c 'cat big.txt | gzip | wc'", 0, gzip_ms + 2, *children)


def test_the_stage_that_works_holds_up_a_pipeline():
    assert path_of(jobs_of(pipeline(500))) == ["gzip"]
    assert changes_of(compared(lambda: pipeline(500), lambda: pipeline(900))) == [("gzip", "slower")]


def test_a_program_that_works_beside_its_helper_is_its_own_path():
    assert path_of(jobs_of(process("./db", 0, 500, process("logger", 1, 499, cpu=3), cpu=490))) == ["db"]


def test_a_make_that_waits_for_a_slot_waits_for_the_job_that_has_it():
    first = process("make -C a", 1, 302, compile_job("a.c", 2, 300))
    second = process("make -C b", 1, 502, compile_job("b.c", 301, 501))
    assert path_of(jobs_of(process("make", 0, 503, first, second))) == ["cc1 a.c", "cc1 b.c"]


def test_the_path_of_any_tree_adds_up_to_its_wall_time():
    chance = random.Random(1)

    def tree(start, end, depth):
        spans = [
            sorted(chance.randint(start, end + 9) for _ in "ab") for _ in range(chance.randint(0, depth))
        ]
        children = [tree(min(a, end), b + 1, depth - 1) for a, b in sorted(spans) if a < end]
        return process(
            chance.choice(["sh", "make", "gcc", "cat"]), start, end, *children, cpu=chance.randint(0, 99)
        )

    Path("all.assay").write_bytes(
        b"".join(Path(write(f"{i}", lambda: tree(0, 999, 5))).read_bytes() for i in range(40))
    )
    found = [each["jobs"] for each in runs_of("all.assay") if "jobs" in each]
    assert len(found) > 15
    for jobs in found:
        assert sum(job["path_ns"] for job in jobs["critical_path"]) == 999 * MS


def test_jobs_match_across_folders_orders_and_temporary_files():
    def reordered():
        compiles = compile_job("/b/c/parser.c", 1, 601), compile_job("/b/c/lexer.c", 2, 302)
        return process("make -C /b/c", 0, 704, *compiles, link_job(603, 703))

    pairing = compared(small_build, reordered)
    assert (pairing["jobs"]["matched"], changes_of(pairing), causes_of(pairing)) == (4, [], [])


def test_a_job_that_works_on_the_folder_of_the_build_is_the_same_job_in_another():
    def built(folder):
        return lambda: small_build(folder, more=[process(f"du {folder}", 3, 500)])

    assert changes_of(compared(built("/src/old"), built("/src/new"))) == []


@pytest.mark.statistical
def test_in_a_profiled_build_the_job_comes_first_and_not_a_function_of_the_compiler():
    for side, count in (("old", 1), ("new", 60)):
        Path(side).mkdir()
        loops = (
            f"int f{i}(int *p) {{ int s = 0; while (*p) s += *p++ % {i + 3}; return s; }}"
            for i in range(count)
        )
        Path(side, "big.c").write_text("\n".join(loops))
        Path(side, "small.c").write_text("int x;")
        Path(side, "Makefile").write_text("CFLAGS = -O2\nall: big.o small.o\n")
    builds = (f"{need('make')} -sB -C {side}" for side in ("old", "new"))
    assay("bench", "--profile", "-r", "5", "--profile-runs", "2", "-o", "r.assay", *builds)
    (pairing,) = json.loads(assay("compare", "--json", "r.assay").stdout)["benchmarks"]
    assert causes_of(pairing)[0] == ("job", "cc1 big.c")
    assert not {"function", "allocation"} & {kind for kind, _ in causes_of(pairing)}


def slower_build():
    return small_build("/other", 1000, [compile_job("<b>.c", 3, 203)])


def test_a_slower_job_and_a_new_one_are_the_causes():
    pairing = compared(small_build, slower_build)
    assert changes_of(pairing) == [("cc1 parser.c", "slower"), ("cc1 <b>.c", "added")]
    assert causes_of(pairing) == [("job", "cc1 parser.c"), ("job", "cc1 <b>.c")]
    assert pairing["causes"][0]["delta_ns"] == pytest.approx(400 * MS, rel=0.02)
    text = compared(small_build, slower_build, 6, "--all")
    assert re.search(r"1\. cc1 parser.c takes 40\d ms more CPU time, on the critical path", text)
    assert re.search(r"cc1 <b>.c is new, and takes 20\d ms, off the critical path", text)
    markdown = compared(small_build, slower_build, 6, "--markdown")
    assert re.search(r"\| cc1 parser.c \| 60\d ms \|", markdown) and "<b>.c" not in markdown


def test_a_job_that_changed_tells_which_of_its_options_did():
    def built(option, ms):
        compiler = process(f"clang {option} -I/{ms}/include -c a.c", 1, ms)
        return lambda: process("make", 0, ms + 101, compiler, link_job(ms, ms + 100))

    (cause,) = compared(built("-O1", 300), built("-O3", 600))["causes"]
    assert cause["text"].endswith("on the critical path; it gained -O3 and lost -O1")


def test_the_two_programs_match_whatever_their_names_and_are_no_cause():
    def service(name, ms):
        return lambda: process(name, 0, ms, process("sleep 0.05", 10, 60))

    pairing = compared(service("./old a.txt", 200), service("./new a.txt", 400))
    assert changes_of(pairing) == [("new a.txt", "slower")]
    assert [kind for kind, _ in causes_of(pairing)] == ["waiting"]


def test_one_run_a_side_gives_only_large_changes_and_says_that_they_are_unsure():
    assert changes_of(compared(small_build, lambda: small_build(parser=700), 1)) == []
    (cause,) = compared(small_build, lambda: small_build(parser=1200), 1)["causes"]
    assert cause["subject"] == "cc1 parser.c" and "too few runs" in cause["text"]


def test_jobs_that_ran_side_by_side_and_then_in_turn_are_a_cause():
    def serial():
        compiles = compile_job("lexer.c", 1, 301), compile_job("parser.c", 302, 902)
        return process("make -j4", 0, 1004, *compiles, link_job(903, 1003))

    pairing = compared(small_build, serial)
    assert (changes_of(pairing), causes_of(pairing)) == ([], [("overlap", "cc1 parser.c")])
    assert pairing["causes"][0]["text"].startswith("cc1 parser.c no longer overlaps cc1 lexer.c")
    assert pairing["causes"][0]["delta_ns"] == pytest.approx(300 * MS, rel=0.02)
    assert "parser.c now overlaps cc1 lexer.c" in compared(serial, small_build)["causes"][0]["text"]


def many_files(each_ms, cpu):
    jobs = [compile_job(f"f{i}.c", 1 + i * each_ms, (i + 1) * each_ms, cpu=cpu) for i in range(60)]
    return process("make", 0, 60 * each_ms + 1, *jobs)


def test_a_long_path_of_short_jobs_still_lists_some():
    jobs = [compile_job(f"f{i}.c", 1 + i * 10, 11 + i * 10) for i in range(300)]
    text = assay("show", write("r.assay", lambda: process("make", 0, 3002, *jobs))).stdout
    assert re.search(r"Critical path\*\n.* cc1 f0.c\n(.*\n){11}.* 289 shorter jobs", text)


def test_a_cut_recording_has_a_path_but_no_made_up_load():
    whole = Path(write("r.assay", small_build)).read_bytes()
    Path("cut.assay").write_bytes(whole[: whole.rindex(b"\xa4exit")])
    jobs = runs_of("cut.assay")[0]["jobs"]
    assert set(jobs["cpus_busy"]) == {None} and "not on record" in jobs["unavailable"]["cpus_busy"]
    assert path_of(jobs)[0] == "cc1 parser.c"


def test_many_jobs_that_each_got_a_little_slower_are_one_cause():
    pairing = compared(lambda: many_files(20, 19), lambda: many_files(30, 29))
    assert causes_of(pairing) == [("job", "60 cc1 jobs")]


def test_a_busy_machine_is_not_laid_to_the_jobs():
    assert changes_of(compared(lambda: many_files(20, 19), lambda: many_files(60, 19))) == []


def test_the_page_of_two_builds():
    files = write("base.assay", small_build, 6), write("head.assay", slower_build, 6)
    assay("report", "-o", "page.html", files[1], "--base", files[0])
    whole = Path(write("r.assay", small_build)).read_bytes()
    Path("cut.assay").write_bytes(whole[: len(whole) // 2])
    assay("report", "-o", "cut.html", "cut.assay")
    browse("jobs")


def test_a_trace_needs_no_samples():
    assay("export", "--format", "trace", "-o", "trace.json", write("r.assay", small_build))
    browse("trace", "trace.json")


# Sleeps keep their lengths on a busy machine. The longest chain is not the one with the longest job.
NINJA_FILE = """
rule step
  command = perl step.pl $out $seconds
rule cc
  command = gcc -c $in -o $out
rule link
  command = gcc $in -o $out
build long.txt: step
  seconds = 1.2
build first.txt: step
  seconds = 0.8
build second.txt: step first.txt
  seconds = 0.9
build early.o: cc early.c
build main.o: cc main.c | second.txt
build app: link main.o early.o | long.txt
"""


def write_sources(folder="."):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "main.c").write_text("int main(void) { return 0; }\n")
    Path(folder, "early.c").write_text("int early;\n")


def longest_chain(target, lengths):
    """By ninja's own graph and log."""
    inputs = run("ninja", "-t", "query", target).stdout.split("outputs:")[0].splitlines()[2:]
    chains = [longest_chain(name, lengths) for line in inputs if (name := line.strip(" |")) in lengths]
    return [*max(chains, key=lambda chain: sum(map(lengths.get, chain)), default=[]), target]


@pytest.mark.statistical
@pytest.mark.parametrize("perf", ["allowed", "denied"])
def test_ninja_agrees_on_the_jobs_times_and_on_the_critical_path(build, perf):
    write_sources()
    Path("build.ninja").write_text(NINJA_FILE)
    Path("step.pl").write_text('select undef, undef, undef, $ARGV[1]; open F, ">$ARGV[0]";\n')
    prefix = [build("programs/deny_perf.c")] if perf == "denied" else []
    run(*prefix, ASSAY, "run", "-o", "r.assay", need("ninja"), "-j8")
    jobs = runs_of("r.assay")[0]["jobs"]
    rows = [line.split("\t") for line in Path(".ninja_log").read_text().splitlines()[1:]]
    lengths = {row[3]: int(row[1]) - int(row[0]) for row in rows}
    names = {"early.o": "cc1 early.c", "main.o": "cc1 main.c", "app": "ld app"}
    names |= {name: f"perl step.pl {name}" for name in lengths if name not in names}
    measured = {job["name"]: job["own_ns"] / MS for job in jobs["slowest"] if job["name"] != "ninja"}
    assert measured == {names[name]: pytest.approx(ms, abs=100) for name, ms in lengths.items()}
    path = [name for name in path_of(jobs, 0) if name in measured]
    assert path == [names[name] for name in longest_chain("app", lengths)]


MAKEFILE = """
app: main.o early.o a.txt b.txt
\tgcc main.o early.o -o $@
%.o: %.c
\tgcc -c $(CURDIR)/$< -o $@
a.txt:
\tsleep 0.5
b.txt: {}
\tsleep 0.6
"""


@pytest.mark.statistical
def test_a_new_dependency_in_a_makefile_is_found():
    for folder, dependency in ("old", ""), ("new", "a.txt"):
        write_sources(folder)
        Path(folder, "Makefile").write_text(MAKEFILE.format(dependency))
    commands = [f"{need('make')} -sB -j4 -C {folder}" for folder in ("old", "new")]
    assay("bench", "-w", "0", "-r", "4", "-o", "ab.assay", *commands)
    (pairing,) = json.loads(assay("compare", "--json", "ab.assay").stdout)["benchmarks"]
    assert pairing["jobs"]["matched"] == 6
    assert any(
        cause["text"].startswith("sleep 0.6 no longer overlaps sleep 0.5") for cause in pairing["causes"]
    )
    assert "6 jobs in the last run" in assay("show", "ab.assay").stdout


@pytest.mark.statistical
def test_a_go_program_that_go_starts_has_its_arguments():
    Path("go.mod").write_text("module demo\n")
    Path("main.go").write_text(f"package main\nfunc main() {{ println({random.getrandbits(30)}) }}\n")
    found = record(need("go"), "build", "-o", "app", ".")
    if "kernel_tree" in found["unavailable"]:
        pytest.skip("only the kernel tells of the children of a Go program")
    assert {"go build app", "link a.out"} <= {job["name"] for job in found["jobs"]["slowest"]}
