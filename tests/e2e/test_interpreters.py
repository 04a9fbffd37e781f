"""Python's and Ruby's own frames in profiles, on real interpreters."""

import json
import os
import sys
from pathlib import Path

import pytest
from fake_pmu import within
from profiling import Profile
from support import ASSAY, CONDA, FIXTURES, ROOT, assay, missing, need, run, runs_of, unprivileged

sys.path.append(str(ROOT / "bench"))
import spies  # noqa: E402

SOURCES = FIXTURES / "interpreters"
PYTHON, RUBY = "/usr/bin/python3", "/usr/bin/ruby"
PYTHONS = {"python": PYTHON, **{f"python3.{n}": CONDA / f"python3.{n}/bin/python3" for n in (12, 13, 14)}}
RUBIES = {"ruby": RUBY, **{f"ruby{v}": CONDA / f"ruby{v}/bin/ruby" for v in ("3.2", "3.3", "3.4", "4.0")}}

# Who can call each function of calls.py and calls.rb, leaving out the library's functions between them.
PYTHON_CALLERS = {
    "run_all": {"<module>"},
    "repeat": {"run_all", "descend", "in_thread", "in_child"},
    "spin": {"repeat", "größe", "worker", "hook"},
    "leaf": {"spin", "produce"},
    "produce": {"consume"},
    "Registry._key": {"Registry._sort"},
    "hook": {"decode"},
    "worker": {"server"},
    "server": {"run_all"},
    "descend": {"run_all", "descend"},
    "in_child": {"run_all"},
    "in_thread": {None},
    **dict.fromkeys(["größe", "Registry._sort", "consume", "compress", "decode", "search"], {"repeat"}),
}
RUBY_WORK = ["Object#größe", "Shop::Registry#sort", "Shop::Registry.build", "Shop::Priced#price"]
RUBY_TASKS = ["Object#in_fiber", "Object#in_thread", "Object#in_child", "Object#descend"]
RUBY_CALLERS = {
    "Object#repeat": {"<main>", *RUBY_TASKS},
    "Object#spin": {*RUBY_WORK, *(f"block in {task}" for task in RUBY_TASKS)} - {"Shop::Registry#sort"},
    "Object#leaf": {"Object#spin"},
    "block in Shop::Registry#sort": {"Shop::Registry#sort"},
    **dict.fromkeys([*RUBY_WORK, "Object#compress", *RUBY_TASKS[:3]], {"block in <main>"}),
    **{f"block in {task}": {"Object#repeat"} for task in RUBY_TASKS},
    "Object#descend": {"<main>", "Object#descend"},
}


def share(profile, *calls):
    return profile.count(*calls) / sum(profile.stacks.values())


def notes(path="p.assay"):
    return " ".join(runs_of(path)[0]["profile"]["notes"])


def check_calls(profile, callers, source):
    """Every function is seen, and only where it can be."""
    own = {
        function["name"] for function in profile.of_type("function") if function.get("file") == str(source)
    }
    assert own >= set(callers)
    for stack in profile.stacks:
        names = [None, *(name for name in stack if name in own)]
        for caller, callee in zip(names, names[1:]):
            assert caller in callers.get(callee, {caller}), stack
    assert profile.totals["torn"] <= 1 + profile.totals["samples"] // 100
    assert profile.totals["lost"] == 0


def check_python(profile):
    check_calls(profile, PYTHON_CALLERS, SOURCES / "calls.py")
    assert profile.count("<module>", "run_all", *["descend"] * 601, "repeat", "spin")
    assert profile.count("Thread.run", "in_thread", "repeat", "spin")
    assert profile.count("search", "re.Pattern.search")
    assert any(
        "compress" in stack and "deflate" in stack[stack.index("compress") :] for stack in profile.stacks
    )
    # The scanner of _json lies between the Python function that calls it and the one that it calls.
    between = [
        stack[stack.index("JSONDecoder.raw_decode") + 1 :] for stack in profile.stacks if "hook" in stack
    ]
    assert between and all(stack.index("hook") > 0 for stack in between)


def check_ruby(profile):
    check_calls(profile, RUBY_CALLERS, SOURCES / "calls.rb")
    assert profile.count("<main>", *["Object#descend"] * 601, "Object#repeat")
    assert profile.count("Shop::Registry#sort", "Enumerable#sort_by", "Range#each", "block in *")
    assert profile.count("deflate") and all(
        "Zlib::Deflate.deflate" in stack[: stack.index("deflate")]
        for stack in profile.stacks
        if "deflate" in stack
    )


@pytest.mark.statistical
@pytest.mark.parametrize("python", PYTHONS)
def test_python_stacks_are_whole_and_none_is_invented(python):
    check_python(Profile(need(PYTHONS[python]), SOURCES / "calls.py", 1))
    hottest = json.loads(assay("top", "--json", "p.assay").stdout)["functions"][0]
    assert (hottest["name"], hottest["file"], hottest["line"]) == ("spin", str(SOURCES / "calls.py"), 26)


@pytest.mark.statistical
@pytest.mark.parametrize("ruby", RUBIES)
def test_ruby_stacks_are_whole_and_none_is_invented(ruby):
    check_ruby(Profile(need(RUBIES[ruby]), SOURCES / "calls.rb", 1))


@pytest.mark.statistical
@pytest.mark.parametrize(
    "command, check", [([PYTHON, "calls.py"], check_python), ([RUBY, "calls.rb"], check_ruby)]
)
def test_frames_are_read_where_perf_is_denied(build, command, check):
    profile = Profile(need(command[0]), SOURCES / command[1], 1, within=[build("sampler/deny.c")])
    assert profile.header["source"] == "timer"
    check(profile)


@pytest.mark.statistical
def test_a_program_that_embeds_libpython_shows_above_its_python(build):
    flags = run(need("/usr/bin/python3-config"), "--includes", "--ldflags", "--embed").stdout.split()
    profile = Profile(build("interpreters/embed.c", *flags), SOURCES / "calls.py", 1)
    check_python(profile)
    assert profile.count("main", "host", "<module>", "run_all", "repeat") == profile.count(
        "run_all", "repeat"
    )


@pytest.mark.parametrize("python", PYTHONS)
def test_the_offsets_are_those_of_pythons_headers(python):
    headers = run(
        need(PYTHONS[python]), "-c", "import sysconfig; print(sysconfig.get_path('include'))"
    ).stdout
    if not Path(headers.strip(), "Python.h").exists():
        missing("Python's headers")
    run(need("gcc"), f"-I{headers.strip()}", f"-I{ROOT}", SOURCES / "python_layout.c", "-o", "layout")
    result = run("./layout", check=False)
    assert (result.stdout, result.returncode) == ("", 0)


# A line table has other forms for what lies far into a function, and for a long step from line to line.
FAR_LINES = {
    "py": "import time\ndef far(x):\n{filler}    while time.thread_time() < x: sum(range(9999))\nfar(0.15)\n",
    "rb": "\ndef far(x)\n{filler}    (1..9999).to_a while Process.times.utime < x\nend\nfar(0.25)\n",
}


@pytest.mark.parametrize("name", [*PYTHONS, *RUBIES])
def test_the_line_is_right_far_into_a_function(name):
    suffix = "py" if name in PYTHONS else "rb"
    script = Path(f"far.{suffix}")
    script.write_text(FAR_LINES[suffix].format(filler="    x = x * 1\n" * 300 + "\n" * 200))
    options = ["-S"] if name in PYTHONS else ["--disable-gems"]
    Profile(need({**PYTHONS, **RUBIES}[name]), *options, script)
    function = "far" if name in PYTHONS else "Object#far"
    (far,) = json.loads(assay("annotate", "--json", "p.assay", function).stdout)["functions"]
    assert (far["file"], far["line"]) == (str(script.resolve()), 2)
    assert max(far["rows"], key=lambda row: row["total"])["line"] == 503


@pytest.mark.statistical
@pytest.mark.parametrize("command", [[PYTHON, SOURCES / "library.py"], [RUBY, SOURCES / "library.rb"]])
def test_shares_agree_with_the_spies(command):
    """The benchmark holds them to 3 points. A test has time for too few samples."""
    need(spies.SPIES / "py-spy")
    command = [need(command[0]), command[1], "100"]
    Profile("--profile=999", *command)
    ours = spies.assay_stacks(ASSAY, Path("p.assay"))
    gap, name = spies.largest_gap(ours, spies.spy_stacks(command, Path("spy.txt")))
    assert gap < 15, name


SHARES = """
import os, time
def burn(seconds, work):
    end = time.thread_time() + seconds
    while time.thread_time() < end: work()
def computing(): sum(range(30000))
def calling(zero=os.open('/dev/zero', 0), room=[bytearray(1 << 23)]): os.readv(zero, room)
for _ in range(20):
    burn(0.045, computing)
    burn(0.015, calling)
"""


@pytest.mark.statistical
@pytest.mark.parametrize("rate", ["--profile", "--profile=999"])
def test_shares_hold_on_the_recorders_cpu_without_privileges(public_assay, rate):
    pinned = [need("taskset"), "-c", min(os.sched_getaffinity(0))]
    profile = Profile(rate, PYTHON, "-c", SHARES, within=pinned, program=public_assay, **unprivileged())
    assert share(profile, "computing") == pytest.approx(0.73, abs=0.06)
    assert share(profile, "calling") == pytest.approx(0.24, abs=0.06)
    (found,) = runs_of("p.assay")
    assert profile.total_weight == pytest.approx(found["user_ns"] + found["sys_ns"], rel=0.05)


@pytest.mark.statistical
def test_a_rate_that_is_asked_for_is_reached():
    profile = Profile(
        "--profile=1500", PYTHON, "-c", "import time\nwhile time.thread_time() < 0.4: sum(range(9999))"
    )
    assert profile.totals["samples"] == pytest.approx(600, rel=0.25)
    assert share(profile, "<module>") > 0.9


BURN = "import os, subprocess, sys, time\nwhile time.thread_time() < 0.15: sum(range(9999))\n"


@pytest.mark.statistical
@pytest.mark.parametrize("start", ["subprocess.run(sys.argv[1:])", "os.execv(sys.argv[1], sys.argv[1:])"])
def test_a_static_program_that_python_starts_is_sampled_in_full(build, start):
    shapes = build("sampler/shapes.c", "-pthread", "-static")
    profile = Profile(PYTHON, "-c", BURN + start, shapes, "split")
    (found,) = runs_of("p.assay")
    assert profile.weight("<module>") == pytest.approx(0.15e9, rel=0.3)
    assert profile.weight("main", "split") == pytest.approx(
        found["user_ns"] + found["sys_ns"] - 0.15e9, rel=0.08
    )


@pytest.mark.statistical
def test_frames_take_the_weights_of_cycles_but_of_no_other_event(build):
    machine = within(build, "plain")
    profile = Profile(PYTHON, "-c", BURN, within=machine)
    assert profile.header["event"] == "cycles"
    hottest = json.loads(assay("top", "--json", "p.assay").stdout)["functions"][0]
    assert hottest["name"] == "<module>" and hottest["total_ns"] == pytest.approx(0.135e9, rel=0.3)
    assert not Profile("--profile-event=page-faults", PYTHON, "-c", BURN).of_type("function")
    assert "only when time or cycles are sampled" in notes()


def test_the_last_samples_of_a_process_that_is_killed_are_named():
    profile = Profile(PYTHON, "-c", BURN + "os.kill(os.getpid(), 9)", check=False)
    assert share(profile, "<module>") > 0.7


# Each function is freed before the next is compiled, which then gets the same addresses.
GENERATED = """
import time
def generate(name):
    scope = {"time": time}
    exec(f"def {name}(end):\\n    while time.thread_time() < end: sum(range(999))", scope)
    scope.pop(name)(time.thread_time() + 0.01)
def even(n): generate(f"even_{n:03}")
def odds(n): generate(f"odds_{n:03}")
for n in range(30): (odds if n % 2 else even)(n)
"""


@pytest.mark.parametrize("python", ["python", "python3.14"])
def test_a_function_is_not_taken_for_a_freed_one_at_its_address(python):
    profile = Profile(need(PYTHONS[python]), "-c", GENERATED)
    assert profile.count("even", "generate", "even_*") and profile.count("odds", "generate", "odds_*")
    assert not profile.count("even", "generate", "odds_*") + profile.count("odds", "generate", "even_*")


# The list of frames is made to lead into unmapped memory, and then back to itself, while the thread runs.
VANDAL = """
import ctypes, sys, time
def spoil(value):
    frame = ctypes.c_void_p.from_address(id(sys._getframe()) + 24).value
    previous = ctypes.c_void_p.from_address(frame + (48 if sys.version_info < (3, 12) else 8))
    kept, previous.value = previous.value, value or frame
    end = time.thread_time() + 0.15
    while time.thread_time() < end: sum(range(9999))
    previous.value = kept
spoil(1 << 46)
spoil(None)
print("unharmed")
"""


def test_a_spoiled_stack_is_counted_and_harms_nobody():
    profile = Profile(PYTHON, "-c", VANDAL)
    assert profile.result.stdout == "unharmed\n"
    assert profile.totals["torn"] >= 5
    assert not profile.count("spoil", "spoil")
    assert "torn" in assay("top", "p.assay").stdout


def test_a_build_that_cannot_be_read_shows_its_c_functions_and_the_reason():
    profile = Profile(need(CONDA / "python3.14t/bin/python3"), "-c", BURN)
    assert share(profile, "_PyEval_EvalFrame*") > 0.5 and not profile.of_type("function")
    assert "this Python 3.14 shows only its C functions" in notes() and "with the GIL" in notes()


@pytest.mark.parametrize(
    "words, reason",
    [(["--no-shim"], "this run has not"), (["env", "-i"], "did not load"), (["--profile-native"], None)],
)
def test_without_the_shim_or_on_request_the_c_functions_show(words, reason):
    profile = Profile(*words, PYTHON, "-c", BURN)
    assert share(profile, "_PyEval_EvalFrameDefault") > 0.5 and not profile.of_type("function")
    assert reason in notes() if reason else "Python" not in notes()
