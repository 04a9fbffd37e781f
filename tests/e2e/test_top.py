"""assay top and assay annotate, and the profile in assay show."""

import os
import re
from pathlib import Path

import pytest
from profile_support import (
    annotated,
    by_name,
    compile_here,
    export,
    hot_address,
    line_of,
    split_recording,
    top,
)
from support import FIXTURES, assay, need, run, runs_of
from synthetic import BROKEN, CUT, JIT, KERNEL, MS, Recording, symbols_of


@pytest.fixture
def split(build):
    return build("profile/split.c")


def test_a_real_run_is_reported_by_every_command(split):
    assay("run", "--profile", "-o", "r.assay", "--", split)
    report = top()
    assert [row["name"] for row in report["functions"][:3]] == ["heavy", "medium", "light"]
    assert sum(row["self"] for row in report["functions"]) == report["samples"]
    assert runs_of("r.assay")[0]["profile"]["samples"] == report["samples"]
    assert "heavy" in assay("show", "r.assay").stdout
    assert "the hot line" in assay("annotate", "r.assay").stdout


def test_functions_have_their_samples_and_sizes(split):
    split_recording(split).write()
    rows = by_name(top()["functions"], "object", "self", "total", "size_bytes")
    sizes = {name: size for name, (_, size) in symbols_of(split).items()}
    assert rows == {
        "heavy": ("split", 60, 60, sizes["heavy"]),
        "medium": ("split", 30, 30, sizes["medium"]),
        "light": ("split", 10, 10, sizes["light"]),
        "main": ("split", 0, 100, sizes["main"]),
        "churn": ("split", 0, 60, None),
    }
    assert by_name(top("--inline")["functions"], "self")["churn"] == 60
    assert re.search(r"60\.0% +60\.0% +60 +\d+ B +split +heavy", assay("top", "r.assay").stdout)


def test_one_build_in_several_recordings_has_each_function_once(split):
    split_recording(split).write()
    Path("copy.assay").write_bytes(Path("r.assay").read_bytes())
    one, both = top(), top("copy.assay")
    assert [(row["name"], row["total"]) for row in both["functions"]] == [
        (row["name"], 2 * row["total"]) for row in one["functions"]
    ]
    assert both["code"] == one["code"]


def test_lines_are_those_of_the_innermost_source(split):
    split_recording(split).write()
    rows = {
        (row["name"], row.get("line")): (row["self"], row["total"]) for row in top("--by", "line")["lines"]
    }
    assert rows["churn", line_of("the hot line")] == (60, 60)
    assert rows["heavy", line_of("the inlined call")] == (0, 60)


def test_threads_processes_and_objects_leave_out_what_was_not_selected(split):
    recording = Recording(split, options={"skip_command": ["harness"]})
    recording.add("thread", t=MS, pid=100, tid=101, name="worker")
    for pid, name in (200, "child"), (300, "harness"):
        recording.add("fork", t=2 * MS, pid=pid, ppid=100)
        recording.add("image", t=3 * MS, pid=pid, ppid=100, argv=[name], objects=[0])
    recording.add("symbol", space="kernel", address=0xFFFF_0000_0000_0000, size_bytes=64, name="do_syscall")
    recording.sample(5, "main").sample(3, "medium", (KERNEL, 0, 0xFFFF_0000_0000_0010), tid=101)
    recording.sample(2, "light", pid=200, tid=200).sample(7, "never_run", pid=300, tid=300).write()
    threads = top("--by", "thread")["threads"]
    assert [(row["tid"], row["name"], row["self"]) for row in threads][1:] == [
        (101, "worker", 3),
        (200, "split", 2),
    ]
    assert [(row["pid"], row["self"]) for row in top("--by", "process")["processes"]] == [(100, 8), (200, 2)]
    assert by_name(top("--by", "object")["objects"], "self", "total") == {
        "split": (7, 10),
        "[kernel]": (3, 3),
    }
    assert "medium;do_syscall 3" in export("folded") and "never_run" not in export("samples")
    assert runs_of("r.assay")[0]["profile"]["samples"] == 10


def test_a_recursion_counts_once_in_totals_callers_and_callees(split):
    recording = Recording(split).sample(4, "main", "medium", "light", "medium", "light", "medium")
    recording.sample(1, "main", "medium").sample(2, "main", "light").write()
    assert by_name(top()["functions"], "total") == {"main": 7, "medium": 5, "light": 6}
    assert by_name(top("--callers", "medium")["callers"], "total") == {"main": 5, "light": 4}
    assert by_name(top("--callees", "main")["callees"], "self", "total") == {
        "medium": (1, 5),
        "light": (2, 2),
    }


def test_shares_follow_weights_and_cycles_become_time(split):
    recording = Recording(split, event="cycles", unit="events")
    recording.sample(1, "medium", weight=9000).sample(9, "light", weight=111).sample(
        1, "main", weight=1
    ).write()
    first = top()["functions"][0]
    assert (first["name"], first["self"]) == ("medium", 1)
    assert (first["self_share"], first["self_ns"]) == pytest.approx((0.9, 0.9 * 11 * MS), rel=1e-3)


def test_events_that_are_not_time_have_no_time_and_do_not_mix_with_it(split):
    Recording(split, event="page-faults", unit="events").sample(3, "main").write()
    assert top()["functions"][0]["self_ns"] is None
    result = assay("top", "r.assay", split_recording(split).write("clock.assay"), check=False)
    assert result.returncode == 1 and "page-faults" in result.stderr


def test_lost_samples_and_incomplete_stacks_are_counted_and_marked(split):
    Recording(split).sample(2, "light", flags=CUT).sample(1, "light", flags=BROKEN).sample(4, "light").write(
        lost=5
    )
    profile = runs_of("r.assay")[0]["profile"]
    assert [profile[key] for key in ("samples", "lost", "truncated", "broken")] == [7, 5, 2, 1]
    assert export("folded") == "[truncated];light 2\n[unknown caller];light 1\nlight 4\n"
    assert "5 samples lost, 2 stacks cut, 1 stack broken" in assay("top", "r.assay").stdout


def test_runs_are_added_together_unless_one_is_named(split, build):
    other = build("profile/split.c", "-O1", name="other")
    parts = [Path(split_recording(program).write()).read_bytes() for program in (split, split, other)]
    Path("r.assay").write_bytes(b"".join(parts))
    heavy = [(row["object"], row["self"]) for row in top()["functions"] if row["name"] == "heavy"]
    assert heavy == [("split", 120), ("other", 60)]
    assert top("--name", "other")["samples"] == 100


def test_samples_fall_in_the_regions_of_their_own_thread(split):
    recording = Recording(split).sample(3, "main")
    begin = recording.t + 1
    recording.sample(4, "medium").sample(2, "light", tid=101)
    for name, end in ("solve", recording.t + 1), ("solve", begin + MS), ("first step", begin + MS):
        recording.add("region_span", t=begin, end_t=end, pid=100, tid=100, name=name)
    recording.sample(1, "main").write()
    assert by_name(top("--by", "region")["regions"], "self") == {"solve": 4, "first step": 1}
    assert export("folded", "--region", "solve") == "medium 4\n"


def test_reused_jit_memory_means_the_method_that_was_there_at_the_time(split):
    recording = Recording(split)
    recording.add("jit", pid=100, t=2 * MS, address=0x1000, size_bytes=32, name="Old.run")
    recording.sample(3, (JIT, 100, 0x1011), "light")
    recording.add(
        "jit", pid=100, t=recording.t + 1, address=0x1010, size_bytes=2, name="New.run", code=b"\x90\xc3"
    )
    recording.sample(2, (JIT, 100, 0x1011), "light").sample(5, (JIT, 100, 0x1011)).sample(
        1, (JIT, 100, 0x9000)
    ).write()
    assert export("folded") == "New.run 5\nNew.run;light 2\nOld.run;light 3\n[jit] 1\n"
    assert [(row["text"], row["self"]) for row in annotated("New.run")[0]["rows"]] == [("nop", 0), ("ret", 5)]


def test_hot_and_cold_code(split):
    split_recording(split).write()
    sizes = {name: size for name, (_, size) in symbols_of(split).items()}
    code = top()["code"]
    assert [(hot["percent"], hot["size_bytes"]) for hot in code["hot"]] == [
        (90, sizes["heavy"] + sizes["medium"]),
        (99, sizes["heavy"] + sizes["medium"] + sizes["light"]),
    ]
    assert code["cold"][0] == {"name": "never_run", "object": "split", "size_bytes": sizes["never_run"]}
    assert code["size_bytes"] - code["cold_bytes"] == sum(
        sizes[n] for n in ("heavy", "medium", "light", "main")
    )


def test_a_profile_with_no_samples_is_empty_everywhere(split):
    Recording(split).write()
    assert top()["functions"] == [] and annotated() == [] and export("folded") == ""
    for form in "svg", "speedscope", "trace", "samples":
        assert "nan" not in export(form).replace("nanoseconds", "")


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("top plain.assay", 1, "--profile"),
        ("annotate plain.assay", 1, "--profile"),
        ("export --format svg plain.assay", 1, "--profile"),
        ("top --by colour r.assay", 2, "colour"),
        ("top --callers absent r.assay", 1, "absent"),
        ("top --region absent r.assay", 1, "absent"),
        ("top --name absent r.assay", 1, "absent"),
        ("annotate r.assay absent", 1, "absent"),
        ("export --format gif r.assay", 2, "folded"),
        ("export --format folded -o r.assay r.assay", 1, "would replace"),
        ("seal --sysroot absent r.assay", 1, "absent"),
    ],
)
def test_a_mistake_is_named(split, arguments, status, message):
    assay("run", "-o", "plain.assay", "true")
    split_recording(split).write()
    result = assay(*arguments.split(), check=False)
    assert (result.returncode, result.stdout) == (status, "") and message in result.stderr


def test_instructions_are_those_that_objdump_finds_with_their_source_and_callees(split):
    split_recording(split).write()
    listing = run(need("objdump"), "--disassemble=main", "--no-show-raw-insn", split).stdout
    rows = annotated("--all", "main")[0]["rows"]
    addresses = [row["address"] for row in rows if row["kind"] == "instruction"]
    assert addresses == [f"0x{address}" for address in re.findall(r"^ +(\w+):\t", listing, re.M)]
    texts = [" ".join((row["text"] or "").split()) for row in rows]
    assert {"call medium", "call strtol@plt", "medium(rounds);"} <= set(texts)
    sampled = [row for row in annotated("heavy")[0]["rows"] if row["self"]]
    assert [(row["kind"], row["line"], row["self"]) for row in sampled] == [
        (kind, line_of("the hot line"), 60) for kind in ("source", "instruction")
    ]
    assert sampled[1]["address"] == hex(hot_address(split))


def test_by_default_only_hot_functions_and_the_lines_near_hot_instructions_are_shown(split):
    start, size = symbols_of(split)["never_run"]
    Recording(split).sample(989, start + size // 2).sample(2, start).sample(9, "light").write()
    (function,) = annotated()
    first, *shown, last = function["rows"]
    assert len(shown) == 31 and shown[15]["self"] == 989 and first["self"] == 2
    assert first["count"] + 31 + last["count"] == len(annotated("--all")[0]["rows"])
    assert f"{last['count']} lines skipped" in assay("annotate", "r.assay").stdout


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_sources_are_read_in_their_own_encoding(encoding):
    text = (FIXTURES / "profile" / "split.c").read_text().replace("the hot line", "déjà\tvu \x1b[31m")
    Path("split.c").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    split_recording(compile_here()).write()
    assert re.search(r"déjà +vu \\x1b\[31m \*/\n", assay("annotate", "r.assay").stdout)


def test_a_source_that_is_newer_than_its_program_or_missing_is_flagged():
    program = compile_here()
    split_recording(program).write()
    assert annotated("heavy")[0]["notes"] == []
    os.utime("split.c", ns=(0, program.stat().st_mtime_ns + 1))
    assert "split.c changed after the program was built" in assay("annotate", "r.assay").stdout
    os.unlink("split.c")
    assert "split.c could not be read" in assay("annotate", "r.assay").stdout


def test_a_few_bytes_that_expand_to_a_million_samples_are_refused_with_a_note(build):
    rows, most_in_zstd_block = 1 << 20, 1 << 17
    blocks = 6 * rows // most_in_zstd_block
    data = b"\x28\xb5\x2f\xfd\xa0" + (6 * rows).to_bytes(4, "little")
    for block in range(1, blocks + 1):
        data += (most_in_zstd_block << 3 | 2 | (block == blocks)).to_bytes(3, "little") + b"\0"
    recording = split_recording(build("profile/split.c"))
    recording.add("samples", first_frame=1, first_stack=1, frames=0, stacks=0, count=rows, data=data)
    recording.write()
    found = top()
    assert (found["samples"], found["lost"]) == (100, 0) and "beyond the limit" in found["notes"][0]
