"""Where names come from, and sealing them into a recording."""

import contextlib
import functools
import http.server
import os
import re
import resource
import shutil
import threading
from pathlib import Path

import pytest
from profile_support import annotated, by_name, compile_here, export, split_recording, top
from support import CONDA, FIXTURES, assay, need, records_of, run, runs_of
from synthetic import Recording, symbols_of

NAMED = "main;heavy;churn 60\nmain;light 10\nmain;medium 30\n"


def reports(path="r.assay"):
    commands = ["show", "show --json", "top", "top --json", "top --by line", "annotate", "annotate --json"]
    commands += [f"export --format {form}" for form in ("folded", "svg", "speedscope", "samples")]
    results = [assay(*command.split(), path) for command in commands]
    return [(result.stdout, result.stderr) for result in results]


def stripped_recording(*flags):
    """Records a stripped program, whose original is left as original."""
    program = compile_here(*flags)
    shutil.copy(program, "original")
    run(need("strip"), program)
    return program


@pytest.mark.parametrize("compiler, flag", [("gcc", "-gdwarf-4"), ("gcc", "-gz"), ("clang", "-gdwarf-5")])
def test_inlined_frames_are_those_that_addr2line_finds(compiler, flag):
    program = compile_here(flag, compiler=compiler)
    recording = Recording(program)
    start, size = recording.symbols["heavy"]
    for address in range(start, start + size):
        recording.sample(1, address)
    recording.write()
    answers = run(need("llvm-addr2line"), "-afi", "-e", program, *map(hex, range(start, start + size))).stdout
    expected = [";".join(answer.splitlines()[1::2][::-1]) for answer in answers.split("0x")[1:]]
    assert [row.rpartition(",")[2] for row in export("samples").splitlines()[1:]] == expected
    assert "heavy;churn" in expected


def test_overloads_and_template_instances_stay_distinct():
    names = ["work(int)", "work(double)", "void step<1>()", "void step<2>()"]
    recording = Recording(compile_here(compiler="g++", source="overloads.cc"))
    for count, name in enumerate(names, 1):
        recording.sample(count, name)
    recording.write()
    assert by_name(top()["functions"], "self") == {name: count for count, name in enumerate(names, 1)}
    assert [function["name"] for function in annotated("work")] == ["work(double)", "work(int)"]


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_a_stripped_program_has_functions_bounded_by_their_unwind_entries(linking):
    split_recording(stripped_recording(linking), names_from="original").write()
    symbols = symbols_of("original")
    rows = by_name(top()["functions"], "self", "size_bytes")
    for name, samples in ("heavy", 60), ("medium", 30), ("light", 10):
        assert rows[f"split+{symbols[name][0]:#x}"] == (samples, symbols[name][1])


def test_a_separate_debug_file_is_found_by_its_link():
    program = stripped_recording()
    run(need("objcopy"), "--only-keep-debug", "original", "split.dbg")
    run("objcopy", "--add-gnu-debuglink=split.dbg", program)
    split_recording(program, names_from="original").write()
    assert export("folded") == NAMED
    assert "the hot line" in assay("annotate", "r.assay").stdout


@contextlib.contextmanager
def debuginfod_with(debug_file):
    """Moves the file to a server, and yields the variables that lead there."""
    build_id = re.search(r"Build ID: (\w+)", run(need("readelf"), "-n", debug_file).stdout)[1]
    folder = Path("served", "buildid", build_id)
    folder.mkdir(parents=True)
    shutil.move(debug_file, folder / "debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": Path("cache").resolve(),
            "no_proxy": "127.0.0.1",
        }
        server.shutdown()


def test_debuginfod_is_asked_only_when_it_is_set_up():
    split_recording(stripped_recording(), names_from="original").write()
    with debuginfod_with("original") as env:
        unasked = top(env={**env, "DEBUGINFOD_URLS": ""})
        asked = top(env=env)
    assert unasked["functions"][0]["name"].startswith("split+0x")
    assert asked["functions"][0]["name"] == "heavy"


def test_dwarf_that_dwz_moved_out_is_found_beside_the_program_or_on_a_server(build):
    program = compile_here()
    shutil.copy(program, "twin")
    run(need("dwz"), "--relative", "--multifile", "common.debug", program, "twin")
    split_recording(program, names_from=build("profile/split.c")).write()
    assert export("folded") == NAMED
    with debuginfod_with("common.debug") as env:
        assert assay("export", "--format", "folded", "r.assay", env=env).stdout == NAMED


def test_an_unreadable_unwind_entry_hides_no_other():
    program = stripped_recording()
    run(need("objcopy"), "--dump-section", ".eh_frame=entries", program)
    entries = Path("entries").read_bytes()
    # The ninth byte is the version of the first entry, which only _start's refers to.
    program.write_bytes(program.read_bytes().replace(entries, entries[:8] + b"\x63" + entries[9:]))
    split_recording(program, names_from="original").write()
    assert top()["functions"][0]["name"] == f"split+{symbols_of('original')['heavy'][0]:#x}"


@pytest.mark.parametrize("flags", [[], ["-fcf-protection", "-Wl,-z,ibtplt"], ["-Wl,-z,now"]])
def test_plt_stubs_are_named_as_objdump_names_them(flags):
    program = compile_here(*flags)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run(need("objdump"), "-d", program).stdout, re.M)
    recording = Recording(program)
    for address, _ in stubs:
        recording.sample(1, int(address, 16) + 1)
    recording.write()
    assert len(stubs) >= 2 and export("folded").split()[::2] == sorted(name for _, name in stubs)


def test_aarch64_code_is_annotated_on_any_machine():
    need("ld.lld")
    flags = "--target=aarch64-linux-gnu -fuse-ld=lld -shared -fPIC -nostdlib".split()
    Recording(compile_here(*flags, compiler="clang", source="tiny.c")).sample(1, "tiny").write()
    texts = [" ".join(row["text"].split()) for row in annotated("--all")[0]["rows"]]
    assert {"bl elsewhere@plt", "ret", "return n * elsewhere(n);"} <= set(texts)


@pytest.mark.parametrize(
    "go, mode, linker", [("go", "exe", None), ("go", "pie", "lld"), (CONDA / "bin" / "go", "pie", "lld")]
)
def test_a_stripped_go_program_has_names_and_lines(go, mode, linker, scratch):
    """The system's linker, which cgo needs, puts other code before Go's."""
    env = {
        "GOCACHE": scratch / "go-cache",
        "CGO_ENABLED": int(bool(linker)),
        "GOTOOLCHAIN": "local",
        "CC": "gcc",
    }
    flags = "-ldflags=-s -w"
    if linker:
        need(f"ld.{linker}")
        flags += f" -linkmode=external -extldflags=-fuse-ld={linker}"
    run(
        need(go),
        "build",
        f"-buildmode={mode}",
        flags,
        "-o",
        "spin",
        FIXTURES / "profile" / "spin.go",
        env=env,
    )
    assay("run", "--profile", "-o", "r.assay", "./spin")
    first = top("--by", "line")["lines"][0]
    assert (first["name"], Path(first["file"]).name) == ("main.spin", "spin.go") and first["line"] in (5, 6)


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_sealing_changes_no_report_and_keeps_them_after_the_files_are_gone(flags):
    program = compile_here(*flags)
    split_recording(program).write()
    before, unsealed = reports(), Path("r.assay").read_bytes()
    assay("seal", "r.assay")
    assert Path("r.assay").read_bytes().startswith(unsealed)
    compile_here("-O0", *flags)
    assert reports() == before
    program.unlink()
    os.unlink("split.c")
    assert reports() == before


def test_sealing_twice_writes_nothing_and_many_runs_share_their_symbols():
    once = Path(split_recording(compile_here()).write()).read_bytes()
    Path("r.assay").write_bytes(once * 20)
    assay("seal", "r.assay")
    kinds = [record["type"] for record in records_of("r.assay") if record["type"].startswith("sealed")]
    assert sorted(kinds) == [
        f"sealed_{part}" for part in ("code", "functions", "object", "outline", "places", "referrers")
    ]
    before = os.stat("r.assay")
    assay("seal", "r.assay")
    assert (os.stat("r.assay").st_ino, os.stat("r.assay").st_size) == (before.st_ino, before.st_size)


def test_a_recording_without_samples_keeps_its_code_size():
    program = compile_here()
    assay("run", "--seal", "-o", "r.assay", program, "1")
    before = runs_of("r.assay")[0]["processes"][0]["code"]
    program.unlink()
    assert before["text_bytes"] > 0 and runs_of("r.assay")[0]["processes"][0]["code"] == before


def test_a_source_that_changed_after_sealing_is_flagged_and_shown_as_it_was():
    split_recording(compile_here()).write()
    assay("seal", "r.assay")
    Path("split.c").write_text("/* rewritten */\n" * 100)
    shown = assay("annotate", "r.assay", "heavy").stdout
    assert "the hot line" in shown and "split.c has changed since sealing" in shown


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
@pytest.mark.parametrize("option", ["--sysroot", "--binaries", "--held-fd"])
def test_a_rebuilt_program_lends_no_names_but_the_original_is_found_elsewhere(flags, option):
    program = compile_here(*flags)
    split_recording(program).write()
    kept = Path(f"kept{program}" if option == "--sysroot" else "kept/anything")
    kept.parent.mkdir(parents=True)
    program.rename(kept)
    compile_here("-O0", *flags)
    assert f"r.assay is sealed without {program}: changed since the run" in assay("seal", "r.assay").stderr
    result = assay("export", "--format", "folded", "r.assay")
    assert result.stdout == "[split];[split] 100\n" and "changed since the run" in result.stderr
    with open(kept, "rb") as held:
        assay(
            "seal",
            option,
            held.fileno() if option == "--held-fd" else "kept",
            "r.assay",
            pass_fds=[held.fileno()],
        )
    shutil.rmtree("kept")
    assert export("folded") == NAMED


def test_a_seal_that_cannot_be_written_leaves_the_recording_as_it_was(build):
    before = Path(split_recording(build("profile/split.c")).write()).read_bytes()
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (len(before) + 100,) * 2)
    result = assay("seal", "r.assay", check=False, preexec_fn=limit)
    assert result.returncode == 1 and "too large" in result.stderr
    assert Path("r.assay").read_bytes() == before and os.listdir() == ["r.assay"]


def test_a_cut_recording_is_sealed_once_nobody_is_writing_it():
    program = compile_here()
    with open(split_recording(program).write(), "r+b") as writer:
        writer.truncate(os.stat("r.assay").st_size - 5)
        result = assay("seal", "r.assay", check=False)
    assert result.returncode == 1 and "still being recorded" in result.stderr
    assay("seal", "r.assay")
    program.unlink()
    result = assay("export", "--format", "folded", "r.assay")
    assert result.stdout == NAMED and "damage" not in result.stderr


def test_stripping_a_function_gives_its_samples_to_its_callers_and_forgets_its_name():
    program = compile_here()
    split_recording(program).write()
    assay("seal", "r.assay")
    program.unlink()
    assay("strip", "-o", "less.assay", "--function", "^(medium|churn|never_run)$", "r.assay")
    assert export("folded", path="less.assay") == "main 30\nmain;heavy 60\nmain;light 10\n"
    assert "never_run" not in assay("top", "less.assay").stdout


def test_a_script_is_sealed_without_complaint():
    Path("script").write_text("#!/bin/sh\n")
    Path("script").chmod(0o755)
    recording = Recording(compile_here())
    recording.add("object", id=1, path=str(Path("script").resolve()), size_bytes=10)
    recording.add("image", t=2_000_000, pid=101, ppid=100, argv=["script"], objects=[1])
    assert assay("seal", recording.write()).stderr == ""
