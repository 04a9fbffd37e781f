"""assay suite with a base and a head, and with setups, servers and teardowns."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from servers import wait_until
from support import ASSAY, assay, need, runs_of
from test_suite import names_in, write_suite

# Each request costs the server 0.2 s of CPU, in a child if asked; the first also 64 MiB for a moment.
SERVER = """
import os, socket, sys, time
open("pid", "w").write(str(os.getpid()))
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
for size in [64 << 20] + [0] * 99:
    client = listener.accept()[0]
    len(b"x" * size)
    forks = "forks" in sys.argv
    if forks and os.fork():
        os.wait()
    else:
        end = time.process_time() + 0.2
        while time.process_time() < end:
            pass
        if forks:
            os._exit(0)
    client.close()
"""
CLIENT = [
    sys.executable,
    "-Sc",
    "import socket; socket.create_connection(('127.0.0.1', {port})).recv(1)",
]


@pytest.fixture
def sides(here):
    for side in ("old", "new"):
        (here / side).mkdir()
    return "--base", "old", "--head", "new"


def compared(path):
    return {each["name"]: each for each in json.loads(assay("compare", "--json", path).stdout)["benchmarks"]}


def logged(word):
    return f"echo {word} >>{Path.cwd()}/log"


def log():
    return Path("log").read_text().split() if Path("log").exists() else []


def is_gone(pid_file):
    return not Path(f"/proc/{Path(pid_file).read_text().strip()}").exists()


def test_the_sides_take_turns_to_go_first_each_in_its_folder(sides):
    suite = write_suite({"name": "a", "command": logged("$ASSAY_SIDE-${PWD##*/}"), "runs": 3})
    assay("suite", *sides, "-o", "r.assay", suite)
    base, head = "base-old", "head-new"
    assert log() == [base, head, head, base, base, head]


def test_compare_pairs_the_rounds_of_merged_shards(sides):
    for side, megabytes in (("old", 8), ("new", 64)):
        Path(side, "size").write_text(f"{megabytes}M")
    grows = {"name": "grows", "command": "exec dd if=/dev/zero of=/dev/null count=1 bs=$(cat size)"}
    suite = write_suite(grows, {"name": "same", "command": ["true"]})
    for shard in (0, 1):
        assay("suite", *sides, "--lean", f"--shard={shard}/2", "-o", f"{shard}.assay", suite)
    assay("merge", "--strict", "-o", "all.assay", "0.assay", "1.assay")
    found = compared("all.assay")
    assert {name: each["interleaved"] for name, each in found.items()} == {"grows": True, "same": True}
    assert found["grows"]["metrics"]["max_rss_bytes"]["ratio"] > 3


def test_an_interrupt_parts_no_pair(sides):
    third_round_head = f'{logged("ran")}; [ $(wc -l <../log) != 6 ] || exec sleep 100'
    command = [ASSAY, "suite", *sides, "--resume", "-o", "r.assay"]
    command.append(write_suite({"name": "a", "command": third_round_head, "runs": 4}))
    with subprocess.Popen(command) as driver:
        wait_until(lambda: len(log()) == 6, "the third round")
        driver.terminate()
    assert len(runs_of("r.assay")) == 4
    assert assay("suite", "--resume", "-r8", "-o", "r.assay", "s.json", check=False).returncode == 1
    assay(*command[1:])
    assert len(runs_of("r.assay")) == 8 and compared("r.assay")["a"]["interleaved"]


def test_a_benchmark_that_only_the_base_can_start_is_missing_from_the_head(sides):
    Path("old/program").symlink_to("/bin/true")
    suite = write_suite({"name": "lost", "command": ["./program"]}, {"name": "kept", "command": ["true"]})
    result = assay("suite", *sides, "-r2", "-o", "r.assay", suite, check=False)
    assert result.returncode == 1 and "lost (head): " in result.stderr
    assert list(compared("r.assay")) == ["kept"] and "lost" in assay("compare", "r.assay").stdout


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"setup": "false"}, "1 of the suite's 2 benchmarks cannot be checked"),
        (
            {
                "server": "echo $$ >pid; exec sleep 100",
                "ready": "test -s pid",
                "command": "[ $ASSAY_SIDE = base ] || [ ! -e ran ] || "
                "while kill $(cat pid); do sleep 0.01; done; >ran",
            },
            "the head made only 1 of 3 runs",
        ),
    ],
)
def test_the_gate_does_not_pass_runs_that_were_never_made(sides, keys, said):
    suite = write_suite({"name": "a", "command": ["true"], **keys}, {"name": "b", "command": ["true"]})
    assay("suite", *sides, "-r3", "-o", "r.assay", suite, check=False)
    result = assay("compare", "--fail-over=memory=900", "r.assay", check=False)
    assert result.returncode == 1 and said in result.stderr


def test_a_benchmark_goes_on_until_its_limit_is_decided(sides):
    for side, megabytes in (("old", 8), ("new", 32)):
        Path(side, "size").write_text(f"{megabytes}M")
    grows = {"name": "a", "command": "exec dd if=/dev/zero of=/dev/null count=1 bs=$(cat size)", "runs": 1}
    command = ["suite", *sides, "--resume", "-o", "r.assay", write_suite(grows)]
    assay(*command)
    counts = []
    for _ in range(2):
        assert assay(*command, "--fail-over=memory=50", "--strict", check=False).returncode == 3
        counts.append(len(runs_of("r.assay")))
    assert 2 < counts[0] == counts[1] and compared("r.assay")["a"]["interleaved"]
    assay("merge", "--strict", "-o", "all.assay", "r.assay")


def test_a_duet_runs_both_sides_at_once_on_one_cpu(sides):
    # After the warm-up, each side waits for the other's mark.
    meets = "if [ -e warm ]; then >here; grep Cpus_allowed_list /proc/self/status >cpus; "
    meets += "until [ -e ../old/here -a -e ../new/here ]; do sleep 0.01; done; fi; >warm"
    suite = write_suite({"name": "a", "command": meets, "timeout": 60})
    assay("suite", *sides, "--duet", "-r1", "-o", "r.assay", suite)
    base, head = (Path(side, "cpus").read_text().split()[1] for side in ("old", "new"))
    assert base == head and base.isdigit()
    assert [run["wall_ns"] for run in runs_of("r.assay")] == [None, None]


def test_one_shard_is_judged_alone(sides):
    suite = write_suite(*({"name": name, "command": ["true"]} for name in "abc"))
    assay("suite", *sides, "--shard=1/2", "-r2", "--fail-over=memory=900", "-o", "r.assay", suite)


def test_setups_and_teardowns_nest_round_the_runs():
    def steps(name):
        return {"setup": logged(f"{name}+"), "teardown": logged(f"{name}-")}

    first = {"name": "a", "command": logged("$WORD"), "runs": 2, "warmup": 1, **steps("a")}
    second = {"name": "b", "command": logged("b"), **steps("b")}
    suite = write_suite(first, second, defaults={"env": {"WORD": "w"}}, **steps("$WORD"))
    for _ in range(2):
        assay("suite", "--resume", "-o", "r.assay", suite)
        assert log() == "w+ a+ w w w a- b+ b b- w-".split()
    assert names_in("r.assay") == ["a", "a", "b"]


@pytest.mark.parametrize(
    "keys, said, recorded",
    [
        ({"setup": "echo no disk; exit 3"}, "a: the setup exited with status 3: no disk", []),
        ({"setup": ["./absent"]}, "a: the setup failed: cannot run ./absent", []),
        ({"server": "echo port in use >&2"}, "a: the server has ended: port in use", []),
        ({"command": ["false"]}, "a exited with status 1", ["a"]),
        ({"command": ["sleep", 100], "timeout": "200ms"}, "a timed out", ["a"]),
        ({"teardown": "echo down >>log; exit 4"}, "a: the teardown exited with status 4", ["a"]),
        (
            {
                "server": "echo $$ >pid; exec sleep 100",
                "ready": "test -s pid",
                "command": "kill $(cat pid); while kill -0 $(cat pid); do sleep 0.01; done",
            },
            "a: the server has ended",
            [],
        ),
    ],
)
def test_the_teardown_follows_any_failure_and_the_rest_go_on(keys, said, recorded):
    failing = {"name": "a", "command": ["true"], "teardown": logged("down"), **keys}
    suite = write_suite(failing, {"name": "b", "command": ["true"]})
    result = assay("suite", "-o", "r.assay", suite, check=False)
    assert result.returncode == 1 and said in result.stderr and "1 of 2" in result.stderr
    assert log() == ["down"] and names_in("r.assay") == [*recorded, "b"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_suite_that_is_killed_still_tears_down_and_leaves_no_server(number):
    benchmark = {"name": "a", "command": "touch began; exec sleep 100", "teardown": logged("down")}
    benchmark |= {"setup": "setsid sleep 100 & echo $! >daemon"}
    benchmark |= {"server": "echo $$ >pid; exec sleep 100", "ready": "test -s pid"}
    command = [ASSAY, "suite", "-o", "r.assay", write_suite(benchmark)]
    with subprocess.Popen(command, start_new_session=True) as driver:
        wait_until(Path("began").exists, "the client")
        os.killpg(driver.pid, number)
    assert driver.returncode == -number
    wait_until(lambda: is_gone("pid") and is_gone("daemon"), "the servers' end", 0 if number != 9 else 60)
    assert log() == ["down"]


def test_an_interrupt_reaches_a_setup():
    suite = write_suite(
        {"name": "a", "command": logged("ran")}, setup="touch began; exec sleep 1000", teardown=logged("down")
    )
    with subprocess.Popen([ASSAY, "suite", "-o", "r.assay", suite]) as driver:
        wait_until(Path("began").exists, "the setup")
        driver.terminate()
    assert driver.returncode == -signal.SIGTERM and log() == ["down"]


@pytest.mark.parametrize("options, manner", [([], "itself"), (["--lean"], "itself"), (["--lean"], "forks")])
def test_a_server_is_charged_with_what_each_run_cost_it(options, manner):
    server = [sys.executable, "-Sc", SERVER, "{port}", manner]
    suite = write_suite({"name": "a", "command": CLIENT, "server": server, "runs": 2})
    assay("suite", *options, "-o", "r.assay", suite)
    assert names_in("r.assay") == ["a", "a (server)"] * 2 and is_gone("pid")
    first, second = runs_of("r.assay")[1::2]
    assert 0.17e9 < second["user_ns"] + second["sys_ns"] < 0.35e9
    assert first["max_rss_bytes"] > 64 << 20 > 2 * second["max_rss_bytes"]
    assert ("task-clock" in second["counters"]) == (not options)


@pytest.mark.parametrize("as_daemon", [False, True])
def test_each_side_has_a_redis_of_its_own_with_a_profile(here, sides, as_daemon):
    # One program serves under both names, and this package starts no service.
    Path("redis-server").symlink_to(need("redis-check-rdb"))
    start = f"{here}/redis-server --bind 127.0.0.1 --port {{port}} --save '' --pidfile pid"
    steps = {"server": start}
    if as_daemon:
        steps = {"setup": f"{start} --daemonize yes", "ready": "redis-cli -p {port} ping"}
        steps["teardown"] = "redis-cli -p {port} shutdown nosave"
    for side, length in (("old", 1000), ("new", 3000000)):
        Path(side, "work.lua").write_text(f"local n = 0 for i = 1, {length} do n = n + i end return 1")
    suite = write_suite({"name": "lua", "command": "redis-cli -p {port} -r 4 --eval work.lua"}, **steps)
    assay("suite", *sides, "--profile", "-r2", "-o", "r.assay", suite)
    server = compared("r.assay")["lua (server)"]
    assert server["interleaved"] and server["metrics"]["cpu_ns"]["ratio"] > 3
    for each in compared("r.assay").values():
        assert not {"arguments", "env.ASSAY_SIDE"} & {change["key"] for change in each["environment"]}
    found = [run for run in runs_of("r.assay") if run["name"] == "lua (server)"]
    pids = {each["pid"] for run in found for each in run["processes"] if "redis" in each["exe"]}
    assert len(pids) == 2 and not any(Path(f"/proc/{pid}").exists() for pid in pids)
    assert all(run["profile"]["samples"] > 10 for run in found if run["meta"]["side"] == "head")
