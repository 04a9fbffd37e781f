"""assay suite: the file, filters, shards, failures and resuming."""

import collections
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from servers import wait_until
from support import ASSAY, FIXTURES, assay, records_of, run, runs_of

FULL = FIXTURES / "suites" / "full.json"


def write_suite(*benchmarks, **top):
    Path("s.json").write_text(json.dumps({**top, "benchmarks": benchmarks}))
    return "s.json"


def names_in(path):
    return [found["name"] for found in runs_of(path)]


def listed(*arguments, **options):
    return assay("suite", "--list", *arguments, **options).stdout.split()


def test_every_key_of_the_file_reaches_its_benchmark(here):
    (here / "sub").mkdir()
    (here / "sub" / "in").write_text("from input\n")
    script = f'{{ cat; echo "$A $B $C"; pwd; }} >>{here}/seen'
    benchmark = {"name": "x", "command": ["sh", "-c", script], "directory": "sub", "input": "in", "warmup": 1}
    benchmark |= {"env": {"B": "own", "C": "own"}, "tags": ["quick", "kind=own"]}
    defaults = {"runs": 2, "env": {"A": 1, "B": "default"}, "tags": {"kind": "default"}}
    result = assay("suite", "--env", "C=given", "-o", "o.assay", write_suite(benchmark, defaults=defaults))
    assert (result.stdout, result.stderr) == ("", "")
    assert Path("seen").read_text() == f"from input\n1 own given\n{here}/sub\n" * 3
    assert [found["tags"] for found in runs_of("o.assay")] == [{"kind": "own", "quick": "true"}] * 2


def test_failures_of_every_kind_leave_the_rest_running():
    suite = write_suite(
        {"name": "fails", "command": "echo no luck >&2; exit 3", "runs": 2},
        {"name": "hangs", "command": ["sleep", 100], "timeout": 0.2},
        {"name": "absent", "command": ["./no-such-program"]},
        {"name": "nowhere", "command": ["true"], "directory": "no-such-folder"},
        {"name": "fine", "command": ["true"]},
    )
    result = assay("suite", "-o", "o.assay", suite, check=False)
    assert result.returncode == 1
    for said in ("status 3: no luck", "hangs timed out", "no-such-program", "no-such-folder", "4 of 5"):
        assert said in result.stderr
    exits = {found["name"]: found["exit"] for found in runs_of("o.assay")}
    assert exits["fails"]["code"] == 3 and exits["hangs"]["timed_out"] and exits["fine"]["code"] == 0


@pytest.mark.parametrize(
    "options, expected",
    [
        (["--filter", "^s", "--filter", "é$"], ["sort", "café"]),
        (["--exclude", "t$"], ["café"]),
        (["--filter-tag", "io"], ["sort"]),
        (["--filter-tag", "kind=micro"], ["café", "list"]),
        (["--exclude-tag", "kind=macro", "--shard", "1/2"], ["list"]),
    ],
)
def test_filters_choose_by_name_and_tag(options, expected):
    assert listed(*options, FULL) == expected


def test_interleaving_takes_one_run_of_each_in_turn():
    assay("suite", "--interleave", "-o", "o.assay", FULL)
    assert names_in("o.assay") == ["sort", "café", "list"] * 2 + ["list"]


@pytest.mark.parametrize("count", [1, 2, 3, 7, 12])
def test_shards_hold_every_benchmark_exactly_once(count):
    names = [f"b{i}" for i in range(10)]
    suite = write_suite(*({"name": name, "command": ["true"]} for name in names))
    shards = [listed("--shard", f"{i}/{count}", suite) for i in range(count)]
    assert sorted(sum(shards, [])) == names
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


def test_a_slurm_array_with_gaps_is_refused():
    array = {f"SLURM_ARRAY_TASK_{key}": value for key, value in dict(ID=2, MIN=1, MAX=3, COUNT=3).items()}
    assert listed("--shard", "slurm", FULL, env=array) == ["café"]
    result = assay(
        "suite", "--list", "--shard=slurm", FULL, env={**array, "SLURM_ARRAY_TASK_MAX": 9}, check=False
    )
    assert result.returncode == 2 and "no gaps" in result.stderr


@pytest.mark.parametrize(
    "options", ["--shard=2/2", "--shard=0/0", "--shard=-1/2", "--shard=1", "-r0", "--tag=io", "--name=sort"]
)
def test_wrong_usage_runs_nothing(options):
    assert assay("suite", options, "-o", "o.assay", FULL, check=False).returncode == 2
    assert not Path("o.assay").exists()


@pytest.mark.parametrize("prefix, newline", [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    "old, new, line, complaint",
    [
        ('"runs": 3', '"runs": "three"', 7, '"runs" must be a whole number'),
        ('"runs": 2', '"runs": 0', 3, '"runs" must be'),
        ('"warmup"', '"warmups"', 6, 'unknown key "warmups"'),
        ('"name": "list"', '"name": "sort"', 7, "already used on line 5"),
        ('"command": ["ls", "-1"],', "", 7, 'no "command"'),
        ('["ls", "-1"]', "[]", 7, '"command" must be'),
        ('"warmup": 1},', '"warmup": 1}', 6, "a comma is missing"),
        ('"runs": 3', '"runs": "1,000"', 7, "the comma may mark thousands or a fraction"),
        ('"runs": 3', '"runs": "1.000"', 7, "the point may mark"),
        ('"runs": 3', '"runs": "2.5"', 7, 'not "2.5"'),
        ('"runs": 3', '"runs": 3, "runs": 4', 7, '"runs" is given twice'),
        ('"runs": 3', '"runs": 3, "RUNS": 4', 7, '"runs" is given twice'),
        ('"runs": 3', '"runs" 3', 7, 'a colon is missing after "runs"'),
        ('"runs": 3', '"runs": ', 7, "where a value should be"),
        ("30.5", '"1:30"', 7, "hours and minutes, or minutes and seconds"),
        ("30.5", '"1,5s"', 7, "the comma may mark"),
        ("30.5", '"1m 30"', 7, '"timeout" must be a time'),
        ("30.5", "NaN", 7, '"timeout" must be a time'),
        ("30.5", "30 s", 7, "30 needs quotes"),
        ('"directory"', '"cwd"', 7, 'did you mean "directory"?'),
        ('"/",', r'"C:\data",', 7, r"write \\ for one"),
        ('"echo $GREETING"', '"echo "hi""', 6, r"write \" for one"),
        ('"kind=macro"]', '"kind=macro]', 5, "a quote is not closed"),
        ('"kind=macro"]', '"kind=macro"', 5, "a ] should close the [ of line 5"),
        ('"warmup": 1},', '"warmup": 1,', 6, "has no } before the next on line 7"),
        ("  ]\n}", "  ]\n", 1, "has no } to close it"),
        ("  ]\n}", "  ]\n}}", 9, "there is more after"),
        ("  ]\n}", "  ] /*\n}", 8, "has no */"),
        ('"description"', '"runs"', 2, 'belongs within a benchmark, or within "defaults"'),
        pytest.param("30.5", "[" * 100, 7, "at most 64 deep", id="deep"),
        ('"benchmarks"', '"benchmark"', 4, 'unknown key "benchmark"'),
    ],
)
def test_an_error_names_its_line(prefix, newline, old, new, line, complaint):
    Path("s.json").write_bytes((prefix + FULL.read_text().replace(old, new).replace("\n", newline)).encode())
    result = assay("suite", "-o", "o.assay", "s.json", check=False)
    assert result.returncode == 1 and f"s.json:{line}: " in result.stderr and complaint in result.stderr
    assert not Path("o.assay").exists()


@pytest.mark.parametrize("newline, space", [("\n", " "), ("\r", "\u00a0")])
def test_a_file_as_typed_makes_the_same_runs_as_strict_json(newline, space):
    typed = (FIXTURES / "suites" / "typed.json").read_text()
    Path("s.json").write_bytes(typed.replace("\n", newline).replace("  ", space).encode())
    opened = []
    for suite in (FULL, "s.json"):
        assay("suite", "--force", "--lean", "-o", "o.assay", suite)
        keys = ("name", "command", "cwd", "tags", "meta", "options")
        opened.append([[each[key] for key in keys] for each in records_of("o.assay", "run")])
    assert opened[0] == opened[1] and len(opened[0]) == 7


def test_a_time_is_read_in_any_spelling():
    times = {
        "30": 30,
        "30s": 30,
        "1.5 Hours": 5400,
        "2m": 120,
        "1h 2min 3s": 3723,
        "0:01:30": 90,
        "1_000": 1000,
    }
    suite = write_suite(*({"name": text, "command": ["true"], "timeout": text} for text in times))
    assay("suite", "--lean", "-o", "o.assay", suite)
    assert {
        each["name"]: each["options"]["timeout_seconds"] for each in records_of("o.assay", "run")
    } == times


@pytest.mark.parametrize(
    "content, said",
    [
        (b"", "1: the file is empty"),
        (b"benchmarks:\n  - name: a\n", "1: the file must be JSON"),
        (b'{\n"caf\xe9": 1}', "2: this line is not UTF-8"),
        ("{}".encode("utf-16"), "1: the file is UTF-16"),
    ],
)
def test_a_file_of_another_kind_is_named_as_such(content, said):
    Path("s.json").write_bytes(content)
    assert f"s.json:{said}" in assay("suite", "--list", "s.json", check=False).stderr


def test_shards_of_a_file_saved_on_windows_merge_with_the_others():
    Path("windows.json").write_bytes(("\ufeff" + FULL.read_text().replace("\n", "\r\n")).encode())
    assay("suite", "--shard", "0/2", "-o", "0.assay", FULL)
    assay("suite", "--shard", "1/2", "-o", "1.assay", "windows.json")
    assay("merge", "--strict", "-o", "all.assay", "1.assay", "0.assay")
    assert names_in("all.assay") == ["sort"] * 2 + ["café"] * 2 + ["list"] * 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resume_makes_only_the_runs_that_are_missing(number):
    suite = write_suite(
        {"name": "first", "command": "echo >>count", "runs": 2},
        {"name": "stuck", "command": "[ -e began ] || { touch began; exec sleep 100; }", "runs": 2},
        {"name": "last", "command": ["true"]},
    )
    command = [ASSAY, "suite", "--resume", "-o", "o.assay", suite]
    with subprocess.Popen(command, start_new_session=True) as driver:
        wait_until(Path("began").exists, "the second benchmark")
        rivals = [assay("suite", way, *command[3:], check=False) for way in ("--resume", "--force")]
        os.killpg(driver.pid, number)
    assert all(rival.returncode == 1 and "another" in rival.stderr for rival in rivals)
    assert driver.returncode == -number and names_in("o.assay") == ["first"] * 2
    assay(*command[1:])
    assert names_in("o.assay") == ["first", "first", "stuck", "stuck", "last"]
    assert Path("count").read_text() == "\n" * 2


@pytest.mark.parametrize("share", [0, 0.001, 0.2, 0.5])
def test_resume_mends_a_file_that_was_cut_within_a_run(share):
    assay("suite", "-o", "o.assay", FULL)
    whole = Path("o.assay").read_bytes()
    Path("o.assay").write_bytes(whole[: int(whole.rindex(b"\xa4type\xa3end") * share)])
    assay("suite", "--resume", "-o", "o.assay", FULL)
    assert assay("merge", "--strict", "-o", "all.assay", "o.assay").stderr == ""
    assert collections.Counter(names_in("o.assay")) == {"sort": 2, "café": 2, "list": 3}


def test_the_suite_file_is_never_the_output():
    suite = write_suite({"name": "x", "command": ["true"]})
    result = assay("suite", "--force", "-o", f"./{suite}", suite, check=False)
    assert result.returncode == 2 and "is the suite file" in result.stderr
    assert listed(suite) == ["x"]


def test_a_file_that_is_not_this_shards_is_left_alone():
    assay("suite", "--shard", "0/2", "-o", "o.assay", FULL)
    Path("notes.txt").write_text("precious\n")
    before = {path: Path(path).read_bytes() for path in ("o.assay", "notes.txt")}
    for options in (
        ["--shard=0/2", "-o", "o.assay"],
        ["--resume", "--shard=1/2", "-o", "o.assay"],
        ["--resume", "--shard=0/2", "-r9", "-o", "o.assay"],
        ["--resume", "-o", "notes.txt"],
    ):
        assert assay("suite", *options, FULL, check=False).returncode == 1
    assert before == {path: Path(path).read_bytes() for path in before}


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    command = [ASSAY, "suite", "-r1", "-o", "o.assay", FULL]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    drawn = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert "█" in drawn and "list, run 1 of 1" in drawn


@pytest.mark.parametrize("runs_first", [0, 1])
@pytest.mark.parametrize("mode", ["--force", "--resume"])
def test_an_output_is_locked_from_the_start_to_the_end(mode, runs_first):
    waiting = {"name": "waits", "command": "touch started; until [ -e go ]; do sleep 0.02; done"}
    suite = write_suite(*[{"name": "quick", "command": ["true"]}][:runs_first], waiting)
    Path("r.assay").touch()
    with subprocess.Popen([ASSAY, "suite", mode, "-o", "r.assay", suite]) as first:
        try:
            wait_until(Path("started").exists, "the benchmark")
            for rival in (["suite", "--force", suite], ["suite", "--resume", suite], ["bench", "-f", "true"]):
                result = assay(*rival, "--timeout=5", "-o", "r.assay", check=False)
                assert (result.returncode, result.stderr) == (1, "assay: another assay is writing r.assay\n")
        finally:
            Path("go").touch()
    assert first.returncode == 0 and len(names_in("r.assay")) == runs_first + 1


@pytest.mark.parametrize(
    "options, keys, named",
    [
        ("--env A=secret --tag job=2 --log log", {}, None),
        ("--env A=other --gc=off", {}, "--env, --gc"),
        ("", {"env": {"B": "1"}, "warmup": 1}, "--env, env, warmup"),
    ],
)
def test_resume_names_the_settings_that_changed_and_goes_on(options, keys, named):
    benchmarks = {"name": "a", "command": ["true"]}, {"name": "b", "command": ["./later"]}
    assay("suite", "--env", "A=secret", "-o", "r.assay", write_suite(*benchmarks), check=False)
    assert "secret" not in str(runs_of("r.assay")[0]["meta"])
    Path("later").symlink_to("/bin/true")
    result = assay(
        "suite", "--resume", *options.split(), "-o", "r.assay", write_suite(*benchmarks, defaults=keys)
    )
    assert result.stderr.endswith(f": {named}\n") if named else result.stderr == ""
    assert names_in("r.assay") == ["a", "b"]


def test_warm_ups_are_made_under_every_option_of_a_profile():
    suite = write_suite({"name": "a", "command": "echo >>ran", "warmup": 2})
    assay("suite", "--profile", "--profile-stack=4096", "-o", "r.assay", suite)
    assert Path("ran").read_text() == "\n" * 3


def test_closed_standard_streams_cost_no_run():
    suite = write_suite({"name": "a", "command": ["true"], "runs": 2})
    run("sh", "-c", '"$@" <&- >&- 2>&-', "sh", ASSAY, "suite", "-v", "-o", "r.assay", suite)
    assert names_in("r.assay") == ["a", "a"] and assay("dump", "r.assay").stderr == ""
