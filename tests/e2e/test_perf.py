"""The perf stand-in, with perf as the oracle. -a is used only within a cgroup that the test makes."""

import json
import os
import pty
import re
import shlex
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from attaching import Worker, has_ended, own_cgroup, wait_for
from support import ASSAY, COMPAT, assay, missing, need, need_root, run, runs_of, unprivileged

PERF = COMPAT / "perf"
SPIN = "_ZN4work4spinIlEEvT_"
EVENTS = ["-e", "task-clock,page-faults", "-e", "minor-faults:u"]


@pytest.fixture
def real(here, monkeypatch):
    need_root()
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("HOME", str(here))
    return need("perf")


@pytest.fixture
def real_6_1(real):
    """perf's layouts change from one version to the next, and the stand-in has those of this one."""
    return real if " 6.1." in run(real, "--version").stdout else missing("perf 6.1")


@pytest.fixture
def program(build):
    return build("standins/worker.c", "-pthread", "-fno-omit-frame-pointer")


def shape(text):
    """The text without its figures, and without the padding that their lengths decide."""
    text = re.sub(r" *\d+(\.\d+)?", " N", re.sub(r"[KMG]/sec", "/sec", text))
    return re.sub(r" +(\( \+- N% \))?$", "", text, flags=re.M)


def columns(text):
    """Where each event's name starts, and each comment."""
    return [
        (found.start(), line.find(" # "))
        for line in text.splitlines()
        if (found := re.search(r"\w+-\w", line))
    ]


def counts(text):
    return {row[2]: row[0] for row in (line.split(",") for line in text.splitlines()) if len(row) == 7}


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_waiting(pid):
    """Its events are open, and it is asleep until the end."""
    return "poll" in Path(f"/proc/{pid}/wchan").read_text()


@pytest.mark.parametrize("options", ["", "-r 3", "-I 60000"])
@pytest.mark.parametrize("form", ["", "-x,", "-x ;", "--json"])
def test_stat_has_the_layout_of_the_original(real_6_1, program, options, form):
    words = ["stat", *options.split(), *form.split(), *EVENTS, program, "touch"]
    ours, theirs = (run(perf, *words).stderr for perf in (PERF, real_6_1))
    assert shape(ours) == shape(theirs)
    assert form or columns(ours) == columns(theirs)


@pytest.mark.parametrize("options", ["", "-A", "-A -x,", "-A --json", "-A -I 60000", "-A -I 60000 -x,"])
def test_stat_of_whole_cpus_has_the_layout_of_the_original(real_6_1, options):
    with own_cgroup() as cgroup:
        visit = f"echo $$ > {cgroup}/cgroup.procs; for cpu in $(seq 0 $(($(nproc --all) - 1))); "
        visit += "do taskset -c $cpu true; done"
        words = ["stat", "-a", *options.split(), "-e", "cpu-clock,page-faults", "-G", cgroup.name]
        ours, theirs = (run(perf, *words, "sh", "-c", visit).stderr for perf in (PERF, real_6_1))
    assert shape(ours) == shape(theirs)
    assert "-x," in options or "--json" in options or columns(ours) == columns(theirs)


@pytest.mark.parametrize("options", [[], ["-i"]])
def test_stat_counts_what_the_original_counts(real, program, options):
    words = ["stat", "-x,", *options, "-e", "page-faults,cycles", program, "touch", "fork"]
    ours, theirs = (counts(run(perf, *words).stderr) for perf in (PERF, real))
    assert int(ours["page-faults"]) == pytest.approx(int(theirs["page-faults"]), abs=25)
    assert (int(ours["page-faults"]) > 5000) == (not options)
    assert ours["cycles"].isdigit() or ours["cycles"] == theirs["cycles"] == "<not supported>"


@pytest.mark.parametrize("detail", ["-d", "-d --detailed", "-ddd"])
def test_stat_in_detail_has_the_events_of_the_original(real, detail):
    words = ["stat", "-x,", *detail.split(), "-e", "cs", "true", "-dd"]
    ours, theirs = (list(counts(run(perf, *words).stderr)) for perf in (PERF, real))
    assert ours == theirs and "LLC-loads" in ours


def test_stat_never_groups_digits(program):
    text = assay("perf", "stat", program, "touch", env={"LC_ALL": "en_US.UTF-8"}).stderr
    assert f"Performance counter stats for '{program} touch':" in text
    assert re.search(r"^ +4\d\d\d +page-faults", text, re.M)


def test_intervals_add_up_to_the_whole(program):
    rows = run(
        PERF, "stat", "-I", 20, "--json", "-e", "page-faults", program, "touch", "spin", "touch"
    ).stderr
    values = [json.loads(row)["counter-value"] for row in rows.splitlines()]
    assert len(values) > 3
    assert 8000 < sum(float(value) for value in values if value != "<not counted>") < 8300


def test_stat_gives_times_and_switches_to_an_unprivileged_user(program, public_assay):
    events = "duration_time,user_time,context-switches,system_time"
    result = run(public_assay, "perf", "stat", "-x,", "-e", events, program, "nap", "spin", **unprivileged())
    found = {name: int(value) for name, value in counts(result.stderr).items()}
    assert list(found) == events.split(",")
    assert found["context-switches"] >= 50
    assert found["duration_time"] > 0.4e9 and found["user_time"] + found["system_time"] > 0.39e9


def test_stat_attaches_to_every_thread_until_the_process_ends(program):
    with Worker(program) as worker:
        perf = subprocess.Popen([PERF, "stat", "-p", str(worker.pid), "-o", "out"])
        wait_for(lambda: is_waiting(perf.pid))
        worker.do("touch")
    assert perf.wait() == 0
    text = Path("out").read_text()
    assert text.startswith("# started on ") and f"stats for process id '{worker.pid}':" in text
    assert re.search(r"^ +40\d\d +page-faults", text, re.M)


@pytest.mark.parametrize(
    "words",
    [
        # perf stat loses the status of a command that ends before it begins to wait.
        "stat sh -c 'sleep 0.3; exit 7'",
        "stat sh -c 'sleep 0.3; kill $$'",
        "stat absent",
        "stat -e no-such-event true",
        "stat --no-such-option true",
        "record sh -c 'exit 7'",
        "record sh -c 'kill -USR1 $$'",
        "no-such-command",
    ],
)
def test_it_ends_as_the_original_does(real, words):
    ours, theirs = (run(perf, *shlex.split(words), check=False).returncode for perf in (PERF, real))
    assert ours == theirs


@pytest.mark.parametrize("command", ["stat", "record"])
def test_the_command_sees_nothing_of_it(command):
    probe = ["sh", "-c", "cat; env | grep -v ^_=; ls /proc/$$/fd; ulimit -n; grep ^Sig[BI] /proc/self/status"]
    assert run(PERF, command, "-o", "out", *probe, input="in").stdout == run(*probe, input="in").stdout


@pytest.mark.parametrize(
    "words, named",
    [
        ("stat --topdown true", "--topdown"),
        ("stat -T true", "-T"),
        ("stat -A true", "-A"),
        ("stat -r 0 true", "-r"),
        ("stat -G one,two true", "-G"),
        ("record -b true", "-b"),
        ("record --call-graph lbr true", "lbr"),
        ("record -F fast true", "fast"),
        ("report --tui", "--tui"),
        ("report --sort mem", "mem"),
        ("report -g address", "address"),
        ("annotate --stdio-color=purple", "purple"),
        ("script -F comm,iregs", "iregs"),
        ("script -F +pid,ip", "not both"),
        ("list --json", "--json"),
    ],
)
def test_what_it_lacks_is_refused_by_name(words, named):
    result = run(PERF, *words.split(), check=False)
    assert result.returncode == 129 and named in result.stderr
    assert not list(Path().iterdir())


def test_list_has_the_lines_of_the_original(real):
    ours, theirs = (set(run(perf, "list", "sw").stdout.splitlines()) for perf in (PERF, real))
    assert {line for line in theirs if re.search("fault|clock|OR|Tool", line)} <= ours
    for line in run(PERF, "list", "hw", "sw", "cache").stdout.splitlines():
        assert "<not supported>" not in run(PERF, "stat", "-e", line.split()[0], "true").stderr


def report_rows(text):
    return [line.split() for line in text.splitlines() if re.match(r" +[\d.]+%", line)]


@pytest.mark.parametrize(
    "recording, reporting",
    [("", ""), ("", "-n --sort sym,dso"), ("-g", "-g none"), ("-g", "-g none --no-children")],
)
@pytest.mark.statistical
def test_report_agrees_with_the_original(real, program, recording, reporting):
    def report(perf):
        run(
            perf,
            "record",
            "-F",
            999,
            "-e",
            "cpu-clock",
            *recording.split(),
            "-o",
            "perf.data",
            program,
            "spin",
        )
        text = run(perf, "report", "--stdio", "-i", "perf.data", *reporting.split()).stdout
        assert re.search(r"^# Samples: \d+ +of event 'cpu-clock'$", text, re.M)
        (heavy,) = (row for row in report_rows(text) if "heavy" in row)
        return re.search("^# (Overhead|Children).*", text, re.M)[0].split(), heavy

    (our_headings, ours), (their_headings, theirs) = report(PERF), report(real)
    assert our_headings == their_headings
    assert shape(" ".join(ours)) == shape(" ".join(theirs))
    assert float(ours[0].rstrip("%")) == pytest.approx(float(theirs[0].rstrip("%")), abs=12)


@pytest.fixture(scope="module")
def faults(build, scratch):
    """Each perf, and its samples of every page fault of one program: their counts are the same."""
    need_root()
    calls = build("standins/calls.c", "-O0")
    recordings = {PERF: scratch / "ours.data", need("perf"): scratch / "theirs.data"}
    for perf, data in recordings.items():
        sampling = "-e page-faults:u -c 1 --call-graph fp".split()
        run(perf, "record", *sampling, "-o", data, calls, env={"HOME": scratch})
    return recordings


def graphs_of(text):
    """What is drawn below each of the program's functions. The loader's few faults vary, and so do shares."""
    rows = re.findall(r"^ +[\d.]+%.*\] (\w+) *\n((?:(?!#| +[\d.]+% ).*\n)*)", text, re.M)
    rows = [(name, graph.replace("[...] (inlined)", "[...]")) for name, graph in rows]  # a slip of perf's
    ours = ("main", "left", "right", "again", "touch")
    return {name: re.sub(r"[\d.]+%", "N%", graph).rstrip("\n") for name, graph in rows if name in ours}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--no-children",
        "-g fractal",
        "--no-children -g fractal,20,caller",
        "--no-children -g folded,0.1,2,count",
        "-g graph",
        "-g --no-children",
        "-g graph,0.1,count",
        "-g callee,period",
        "-G --no-children -g count",
        "--no-children --sort sym -g count",
        "-g graph --percent-limit 12",
        "--no-children -g flat,12,count",
        "--no-children -g folded,0.1,caller,count",
    ],
)
def test_report_draws_the_call_graphs_of_the_original(real, faults, options):
    ours, theirs = (
        graphs_of(run(perf, "report", "--stdio", "-i", data, *options.split()).stdout)
        for perf, data in faults.items()
    )
    assert ours == theirs and "left" in ours["touch"]


@pytest.mark.parametrize(
    "options",
    [
        "--no-children -d calls -n --show-total-period",
        "--no-children -c calls -S touch -n",
        "--no-children -S touch,main -s overhead,period,sym",
        "--no-children -S touch -s srcline -n",
        "--no-children -S touch -s srcfile,srcline --full-source-path",
        "--no-children -S touch -F sample,sym,overhead -s dso",
        "--no-children -S touch -t ; -n",
        "-S touch,main -F overhead_children,period,sym",
        "-S touch,main -U -t ,",
    ],
)
def test_report_has_the_columns_and_filters_of_the_original(real, faults, options):
    def table(perf, data):
        text = run(perf, "report", "--stdio", "-g", "none", "-i", data, *options.split()).stdout
        # perf adds an empty column for branch stacks, and the loader's few faults vary the shares.
        text = re.sub(r"IPC +\[IPC Coverage\]|- +- *$", "", text, flags=re.M)
        lines = [re.sub(r"[\d.]+%", "N%", line) for line in text.splitlines()]
        wanted = r"^# (dso|comm|symbol):|Overhead|Children|^[^#].*(touch|left|right|again|calls)"
        return [re.sub(r" *([,;]) *| +", r"\1 ", line).strip() for line in lines if re.search(wanted, line)]

    ours, theirs = (table(*recording) for recording in faults.items())
    assert sorted(ours) == sorted(theirs) and any("N%" in line for line in ours)


def test_report_by_cpu_counts_every_sample_once(faults):
    def counts(key):
        text = run(PERF, "report", "-i", faults[PERF], "--no-children", "-g", "none", "-n", "-s", key).stdout
        return {row[2]: int(row[1]) for row in report_rows(text)}

    cpus = re.findall(r"\[(\d+)\]", run(PERF, "script", "-i", faults[PERF], "-F", "cpu").stdout)
    assert counts("cpu") == Counter(cpus) and counts("comm") == {"calls": len(cpus)}


def test_report_keeps_the_innermost_frames(faults):
    text = run(PERF, "report", "-i", faults[PERF], "-g", "none", "-S", "touch,main", "--max-stack", 2).stdout
    assert {row[-1] for row in report_rows(text)} == {"touch", "left", "right", "again", "rare"}


def test_the_header_comes_first_or_alone(faults):
    header = run(PERF, "report", "-i", faults[PERF], "--header-only").stdout
    assert "page-faults" in header and "touch" not in header
    for command in ("report", "script"):
        text = run(PERF, command, "-i", faults[PERF], "--header").stdout
        assert text.startswith(header) and text.count(header) == 1 and "touch" in text


def test_script_keeps_the_samples_of_one_function_and_counts_time_from_the_first(real, faults):
    for options in ("-S touch", "--dsos calls -S touch,printf"):
        ours, theirs = (
            run(perf, "script", "-i", data, "-G", "-F", "time,ip,sym", "--reltime", *options.split()).stdout
            for perf, data in faults.items()
        )
        assert ours.count("\n") == ours.count("touch") == theirs.count("touch") > 300
        assert ours.split()[0] == "0.000000:"


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-F ip,sym,srcline --max-stack 2 --full-source-path",
        "-F sw:comm,ip,sym,symoff",
        "-F ip,sym,srcline --max-stack 2",
        "--comms calls -F comm",
        "-F comm",
        "-F pid,ip",
        "-F tid,period,event",
        "-F ip,sym",
        "-F ip,dso",
        "-F comm,pid,tid,time,event,ip,sym,dso,trace",
        "-F +pid,-period,-symoff",
        "-F -symoff -G --ns",
    ],
)
def test_script_prints_the_fields_of_the_original(real, faults, options):
    def commonest_lines(perf, data):
        text = run(perf, "script", "-i", data, *options.split()).stdout
        text = re.sub(r"\.\d+:", lambda found: f".{'n' * len(found[0])}", text)
        text = re.sub(r"(?<!touch)\+0x\w+", "+offset", text)  # in a caller, perf's is just past the call
        lines = Counter(re.sub(r" *\b\d[\da-f]*\b *", " N ", text).splitlines())
        # The loader has no frame pointers, so what is found above it varies.
        return {line for line, count in lines.items() if count > 90 and not re.search("unknown|/ld-", line)}

    ours, theirs = (commonest_lines(*recording) for recording in faults.items())
    assert ours == theirs != set()


def fold(text):
    """Stacks, by the patterns that tools which fold `perf script` rely on."""
    stacks = Counter()
    for sample in text.strip("\n").split("\n\n"):
        heading, *frames = sample.splitlines()
        command = re.fullmatch(r"(\S.*?) +\d+ +\d+\.\d{6}: +\d+ cpu-clock: ", heading)[1]
        names = [re.fullmatch(r"\t *[0-9a-f]+ (.+?)(\+0x\w+)? \(.+\)", frame)[1] for frame in frames]
        stacks[";".join([command, *reversed(names)])] += 1
    return stacks


@pytest.mark.parametrize("stacks", ["-g", "--call-graph fp", "--call-graph dwarf,16384"])
@pytest.mark.statistical
def test_script_folds_as_that_of_the_original_does(real, program, stacks):
    for perf in (PERF, real):
        run(perf, "record", "-F", 499, "-e", "cpu-clock", *stacks.split(), "-o", "out", program, "spin")
        text = run(perf, "script", "-i", "out").stdout
        ((hottest, count),) = fold(text).most_common(1)
        assert re.fullmatch("worker;.*(serve|start_thread);heavy", hottest) and count > 100
        assert f" ({program})\n" in text


def test_script_without_stacks_is_a_line_a_sample_in_order_of_time(program):
    summary = run(PERF, "record", "-c", 100, "-e", "page-faults", program, "touch").stderr
    lines = run(PERF, "script").stdout.splitlines()
    rows = [
        re.fullmatch(r" {10}worker +\d+ +([\d.]+): +100 page-faults: +\w+ .+ \(.+\)", line) for line in lines
    ]
    times = [float(row[1]) for row in rows]
    assert times == sorted(times) and 30 <= len(times) <= 42
    assert f"perf.data ({len(times)} samples) ]" in summary


def test_record_writes_a_sealed_recording_and_keeps_the_last(program):
    Path("perf.data").write_text("earlier")
    run("cp", program, "copy")
    assay("perf", "record", "-g", "sh", "-c", "./copy spin; exit 3", check=False)
    os.unlink("copy")
    (found,) = runs_of("perf.data")
    assert found["complete"] and found["exit"]["code"] == 3
    assert Path(found["processes"][1]["exe"]).name == "copy"
    assert json.loads(assay("top", "--json", "perf.data").stdout)["functions"][0]["name"] == "heavy"
    assert Path("perf.data.old").read_text() == "earlier"


def test_record_takes_cycles_on_any_machine_and_says_what_stands_for_them(program):
    said = run(PERF, "record", "-e", "cycles:u", program, "spin").stderr
    report = run(PERF, "report").stdout
    assert report_rows(report)[0][-1] == "heavy"
    assert ("of event 'cpu-clock:u'" in report) == ("cpu-clock:u is sampled in place of cycles:u" in said)
    assert re.search("of event '(cycles|cpu-clock):u'", report)


def test_record_with_no_inherit_leaves_out_the_children(program):
    run(PERF, "record", "-i", "sh", "-c", f"{program} spin; true")
    assert "heavy" not in run(PERF, "report").stdout


def test_ctrl_c_lets_the_command_end_in_its_own_way():
    script = "trap 'sleep 0.1; echo tidied > out; exit' INT; touch ready; while :; do sleep 0.1; done"
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(PERF, ["perf", "stat", "-o", "counts", "sh", "-c", script])
    wait_for(Path("ready").exists)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    os.close(terminal)
    assert Path("out").read_text() == "tidied\n" and "task-clock" in Path("counts").read_text()


def in_background(line):
    """Starts a line as devlib does: from a shell, with SIGINT ignored."""
    env = {**os.environ, "PATH": f"{COMPAT}:{os.environ['PATH']}"}
    perf = subprocess.Popen(["sh", "-c", f"trap '' INT; exec {line}"], env=env, stderr=subprocess.DEVNULL)
    wait_for(lambda: is_waiting(perf.pid))
    assert Path(f"/proc/{perf.pid}/comm").read_text() == "perf\n"
    return perf


def test_devlib_finds_its_events_in_the_list():
    lines = run(PERF, "list").stdout.splitlines()
    names = {part.split()[0] for line in lines for part in line.split("OR")[:2]}
    assert {"cpu-migrations", "migrations", "context-switches", "cs"} <= names


@pytest.mark.parametrize("perf", ["perf", f"{ASSAY} perf"], ids=["on PATH", "assay perf"])
def test_devlib_counts(program, perf):
    with Worker(program) as worker, own_cgroup(worker.pid) as cgroup:
        line = (
            f"{perf} stat -a -G {cgroup.name} -e cpu-migrations -e context-switches sleep 1000 > l.out 2>&1"
        )
        started = in_background(line)
        (sleep,) = children_of(started.pid)
        worker.do("nap")
        started.send_signal(signal.SIGINT)
        assert started.wait() == -signal.SIGINT and has_ended(sleep)
    text = Path("l.out").read_text()
    assert "Performance counter stats for 'system wide':" in text
    assert int(re.search(r"(\d+) +context-switches", text)[1]) >= 50


def test_devlib_records_several_events(program):
    with Worker(program) as worker, own_cgroup(worker.pid) as cgroup:
        events = "-e cpu-migrations -e context-switches -e cpu-clock"
        started = in_background(f"perf record -a -G {cgroup.name} {events} -o l.data")
        worker.do("nap", "spin")
        started.send_signal(signal.SIGINT)
        assert started.wait() == -signal.SIGINT
    sections = run(PERF, "report", "-i", "l.data").stdout.split("# Samples: ")[1:]
    assert [re.match(r"\d+ of event '(.*)'", text)[1] for text in sections] == events.split()[1::2]
    assert re.search("# Overhead +Command +Shared Object +Symbol", sections[1])
    assert report_rows(sections[1])[0][1:4] == ["worker", "[kernel.kallsyms]", "[k]"]
    assert report_rows(sections[2])[0][1:] == ["worker", "worker", "[.]", "heavy"]


@pytest.fixture(scope="module")
def spun(build, scratch):
    """Each perf, and its samples of a C++ program with one hot loop."""
    need_root()
    program = build("standins/spin.cc", compiler="g++")
    recordings = {PERF: scratch / "our-spin.data", need("perf"): scratch / "their-spin.data"}
    for perf, data in recordings.items():
        run(perf, "record", "-F", 999, "--call-graph", "dwarf", "-o", data, program, env={"HOME": scratch})
    return recordings


def both(recordings, command, *options):
    return [run(perf, command, "-i", data, *options).stdout for perf, data in recordings.items()]


@pytest.mark.parametrize("option, name", [("--demangle", "work::spin<long>"), ("--no-demangle", SPIN)])
def test_names_are_spelled_as_the_original_spells_them(real, spun, option, name):
    for text in both(spun, "report", "--stdio", "--no-children", "-g", "none", option):
        assert report_rows(text)[0][-1] == name
    for text in both(spun, "script", "-F", "ip,sym", option):
        assert f" {name}\n" in text


def test_report_draws_inlined_calls_unless_told_not_to(spun):
    report = [PERF, "report", "--no-children", "-i", spun[PERF]]
    assert re.search(r"--step \(inlined\)\n[ |]+work::spin<long>\n[ |]+main\n", run(*report).stdout)
    assert "step" not in run(*report, "--no-inline").stdout


def test_annotate_has_the_instructions_and_hot_lines_of_the_original(real, spun):
    listings = both(spun, "annotate", "--stdio", "-l", "--no-demangle", f"--symbol={SPIN}")
    ours, theirs = (re.findall(r"^ +([\d.]+) +: +(\w+): +(\w\w)", text, re.M) for text in listings)
    assert [row[1:] for row in ours] == [row[1:] for row in theirs] != []
    assert sum(float(row[0]) for row in ours) == pytest.approx(100, abs=0.1)
    for text in listings:
        assert re.search(r"^-+\n\n +[\d.]+ spin.cc:6$", text, re.M) and "// spin.cc:6\n" in text
        assert re.search(r"^ Percent \|\tSource code & Disassembly of spin for cpu-clock", text, re.M)
        assert "sink = sink * 31 + i;" in text


def test_annotate_in_colour_has_the_same_lines(spun):
    annotate = [PERF, "--buildid-dir", "none", "annotate", "-i", spun[PERF], "-l", "work::spin<long>"]
    coloured = run(*annotate, "--stdio-color=always").stdout
    plain = run(*annotate, "--stdio-color=always", "--stdio-color", "never").stdout
    assert re.sub("\033\\[\\d*m", "", coloured) == plain != coloured


def test_annotate_counts_samples_and_says_what_it_cannot_show(spun):
    text = run(PERF, "annotate", "-i", spun[PERF], "-n", "--no-source", SPIN).stdout
    assert sum(map(int, re.findall(r"^ +(\d+) :", text, re.M))) == int(re.search(r"(\d+) samples", text)[1])
    assert "sink" not in text
    result = run(PERF, "annotate", "-i", spun[PERF], "absent")
    assert result.stdout == "" and "no samples in absent" in result.stderr


def test_version_lists_the_features_of_the_original(real_6_1):
    ours, theirs = (run(perf, "version", "--build-options").stdout for perf in (PERF, real_6_1))
    assert re.sub(r"\[.*\]", "", ours).splitlines()[1:] == re.sub(r"\[.*\]", "", theirs).splitlines()[1:]
    assert {"dwarf", "libelf", "libunwind"} <= set(re.findall(r"(\w+): \[ on  \]", ours))
    assert run(PERF, "-vv").stdout == ours


def test_script_prints_the_cpu_of_each_sample(program):
    cpu = max(os.sched_getaffinity(0))
    run("taskset", "-c", cpu, PERF, "record", "-g", "--sample-cpu", program, "spin")
    for fields in ([], ["-F", "comm,pid,tid,cpu,time,event,ip,sym,dso,trace"]):
        headings = re.findall(r"^\S.*", run(PERF, "script", *fields).stdout, re.M)
        assert headings and all(re.search(rf"\d +\[{cpu:03}\] +\d+\.\d+:", line) for line in headings)
    assert "[0" not in run(PERF, "script", "-F", "-cpu").stdout
    assay("run", "--profile", "-o", "r.assay", "--", program, "spin")
    assert "which CPU" in run(PERF, "script", "-F", "+cpu", "-i", "r.assay", check=False).stderr
