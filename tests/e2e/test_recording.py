"""The file format: stock readers, joined files, damage, and every version that was ever released."""

import json
import os
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import msgpack
import pytest
from servers import wait_until
from support import ASSAY, FIXTURES, SANITIZED, assay, record, records_of, run, runs_of


def unpack(path):
    with open(path, "rb") as file:
        return list(msgpack.Unpacker(file))


def frame(fields):
    """A record, by the rules of docs/format.md."""
    fields = {key: value for key, value in fields.items() if key != "crc"}
    body = b"\xde" + struct.pack(">H", len(fields) + 1)
    body += b"".join(msgpack.packb(part) for member in fields.items() for part in member) + b"\xa3crc\xce"
    return body + struct.pack(">I", zlib.crc32(body))


@pytest.fixture
def recorded():
    record("sh", "-c", "true | cat", b"\xff")
    return Path("r.assay").read_bytes()


def test_a_stock_library_reads_what_dump_prints(recorded):
    stock = unpack("r.assay")
    assert [each["type"] for each in stock] == [each["type"] for each in records_of("r.assay")]
    assert (stock[0]["format"], stock[0]["version"], stock[-1]["type"]) == (
        "assay",
        1,
        "end",
    )
    assert frame(stock[-1]) == recorded[-len(frame(stock[-1])) :]


def test_joined_recordings_are_one(recorded):
    Path("both").write_bytes(recorded + recorded[: len(recorded) // 2] + recorded)
    assert [each["complete"] for each in runs_of("both")] == [True, False, True]


def test_unknown_records_and_keys_are_skipped(recorded):
    stock = unpack("r.assay")
    novel = [frame({**each, "novel": [{"a": 1}]}) + frame({"type": "novel", "pid": 1}) for each in stock]
    Path("novel").write_bytes(b"".join(novel) + msgpack.packb({"unframed": 1}))
    result = assay("show", "--json", "novel")
    assert result.stderr == "" and json.loads(result.stdout)["runs"] == runs_of("r.assay")


def test_a_cut_file_shows_what_is_whole(recorded):
    Path("cut").write_bytes(recorded[:-10])
    result = assay("show", "cut")
    assert "cut short" in result.stderr and "incomplete" in result.stdout and "cat" in result.stdout
    (found,) = runs_of("cut")
    assert found["wall_ns"] is None and found["unavailable"]["wall_ns"] and found["exit"]["code"] is None


def test_a_damaged_record_is_reported(recorded):
    at = recorded.index(b"user_ns") + 9
    Path("bad").write_bytes(recorded[:at] + bytes([recorded[at] ^ 1]) + recorded[at + 1 :])
    assert "checksum" in assay("show", "bad").stderr and not runs_of("bad")[0]["complete"]
    assert assay("dump", "bad", check=False).returncode == 1


@pytest.mark.parametrize("command", ["show", "dump"])
@pytest.mark.parametrize(
    "contents, cause",
    [
        (b"", "is empty"),
        (b"\xde\x00\x0c\xa4ty", "cut short"),
        (b"hello, world\n", "not an assay recording"),
        (Path("/bin/true").read_bytes(), "ELF"),
        (msgpack.packb({"type": "run"}), "not an assay recording"),
        (
            b"\xde\x00\x02\xa4type\xa3run\xa1a\xdd\xff\xff\xff\xff",
            "not an assay recording",
        ),
    ],
    ids=["empty", "cut", "text", "elf", "msgpack", "huge"],
)
def test_what_is_no_recording_gets_an_error_with_the_cause(command, contents, cause):
    Path("file").write_bytes(contents)
    result = assay(command, "file", check=False)
    assert result.returncode == 1 and "file" in result.stderr and cause in result.stderr


def in_little_memory(*arguments, source="true"):
    script = f'{source} | "$0" "$@"'
    if not SANITIZED:
        script = f"ulimit -d 65536; {script}"
    return run("sh", "-c", script, ASSAY, *arguments, check=False)


@pytest.mark.parametrize(
    "command",
    [
        "show",
        "show --run a",
        "dump",
        "ls",
        "top",
        "annotate",
        "compare",
        "seal",
        "export -f csv",
    ]
    + ["report -o out", "merge -o out", "strip --process a -o out", "perf report -i"],
)
def test_endless_input_that_is_no_recording_is_refused_from_its_first_bytes(command):
    with open("sparse", "wb") as file:
        file.truncate(1 << 38)
    for path, source in [
        ("/dev/zero", "true"),
        ("/dev/stdin", "yes"),
        ("sparse", "true"),
    ]:
        result = in_little_memory(*command.split(), path, source=source)
        assert result.returncode > 0 and f"{path} is not an assay recording" in result.stderr


def test_a_recording_whose_start_is_lost_is_recovered_from_a_file_or_a_pipe(recorded):
    Path("holed").write_bytes(bytes(3 << 20) + recorded + bytes(3 << 20))
    for path in ("holed", "/dev/stdin"):
        result = in_little_memory("show", "--json", path, source="cat holed")
        assert json.loads(result.stdout)["runs"][0]["complete"] and "damaged" in result.stderr


def test_a_newer_format_asks_for_an_upgrade():
    Path("new").write_bytes(frame({"type": "run", "format": "assay", "version": 99}))
    assert "upgrade" in assay("show", "new", check=False).stderr


def test_a_killed_launcher_leaves_what_it_had_while_the_command_was_idle():
    def child_has_ended():
        shown = assay("show", "--json", "r.assay", check=False).stdout
        processes = json.loads(shown)["runs"][0]["processes"] if shown else []
        return any(process["exit"]["code"] == 0 for process in processes[1:])

    script = "/bin/true; echo $$; read line; echo finished"
    command = [ASSAY, "run", "-o", "r.assay", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        launcher.stdout.readline()
        wait_until(child_has_ended, "the flush", 10)
        os.kill(launcher.pid, signal.SIGKILL)
        assert launcher.communicate(b"\n")[0] == b"finished\n"
    (found,) = runs_of("r.assay")
    assert not found["complete"] and found["processes"][1]["exit"]["code"] == 0


@pytest.mark.parametrize(
    "sample",
    sorted((FIXTURES / "recordings").glob("v*.assay")),
    ids=lambda path: path.name,
)
def test_every_released_format_opens_whole(sample):
    def within(old, new):
        if isinstance(old, dict):
            return all(key in new and within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        return old == new

    result = assay("show", "--json", sample)
    assert result.stderr == ""
    assert within(json.loads(sample.with_suffix(".json").read_text()), json.loads(result.stdout))


def test_the_summary_names_the_loaders_settings_but_not_the_locale():
    assay(
        "run",
        "-o",
        "r.assay",
        "true",
        env={"LD_BIND_NOW": "1", "LANG": "C", "LC_ALL": "C"},
    )
    shown = assay("show", "r.assay").stdout
    assert "env.LD_BIND_NOW" in shown and "env.LANG" not in shown and "env.LC_ALL" not in shown
