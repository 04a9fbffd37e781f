"""--target ssh://, against an OpenSSH server that the tests start on loopback."""

import getpass
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from servers import SshClient, free_port, serving, wait_until
from support import ASSAY, FIXTURES, PREFIX, SANITIZED, assay, need, record, run, runs_of

URL = "ssh://board"
SPLIT = "programs/fleet_split.c"


@pytest.fixture(scope="module")
def server(scratch):
    folder = scratch / "ssh"
    home = folder / "a home"
    home.mkdir(parents=True)
    client = SshClient(folder, free_port())
    client.home, client.jobs = home, home / ".cache" / "assay" / "jobs"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "host_key")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{client.port}\nHostKey {folder}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {client.public_key}\nStrictModes no\nPasswordAuthentication no\n"
        f'KbdInteractiveAuthentication no\nSetEnv "HOME={home}" WHERE=target\n'
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    sshd = shutil.which("sshd") or need("/usr/sbin/sshd")
    with serving(folder / "sshd.log", sshd, "-D", "-e", "-f", folder / "sshd_config"):
        wait_until(client.answers, "sshd")
        yield client


@pytest.fixture
def board(server, monkeypatch):
    monkeypatch.setenv("PATH", server.env["PATH"])
    yield server
    assert not list(server.jobs.glob("*")), "a job was left on the target"


def start(*arguments):
    return subprocess.Popen(
        [ASSAY, *map(str, arguments)], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


def top_of(path):
    return json.loads(assay("top", "--json", path).stdout)["functions"]


@pytest.mark.skipif(SANITIZED, reason="the sanitizers cannot be linked statically")
def test_what_goes_to_a_target_needs_no_library():
    for program in (
        "bin/assay",
        *(f"libexec/assay/assay-{name}" for name in ("drive", "sample", "background")),
    ):
        assert "INTERP" not in run(need("readelf"), "-l", PREFIX / program).stdout


def test_arguments_streams_and_status_arrive_intact(board):
    words = ["two words", "it's", '"quoted"', "$HOME `id` \\", "", "new\nline", "--target", "*", "\udcff"]
    script = 'cat; printf "<%s>" "$WHERE" "$@"; echo oops >&2; exit 255'
    url = f"ssh://{getpass.getuser()}@127.0.0.1:{board.port}"
    options = ["--target", url, "--name", "a 'name'"]
    found = record(*options, "sh", "-c", script, "sh", *words, input="in\0put\n", check=False)
    assert found["result"].stdout == "in\0put\n" + "".join(f"<{word}>" for word in ["target", *words])
    assert (found["result"].stderr, found["result"].returncode) == ("oops\n", 255)
    assert found["name"] == "a 'name'" and found["complete"] and found["exit"]["code"] == 255
    assert found["processes"][0]["argv"][:3] == ["sh", "-c", script]


def test_the_kit_is_installed_once_and_again_when_its_contents_change(board, here):
    def kits():
        return {kit: (kit / "bin" / "assay").stat().st_ino for kit in (here / "home" / "kits").iterdir()}

    env = {"ASSAY_TARGET_HOME": here / "home"}
    record("--target", URL, "true", env=env)
    first = kits()
    assert len(first) == 1 and not list(here.glob("home/kits/*/libexec/assay/assay-analyze"))
    record("--target", URL, "true", env=env)
    assert kits() == first
    changed = shutil.copytree(next(iter(first)), here / "kits" / os.uname().machine, symlinks=True)
    with open(changed / "bin" / "assay", "ab") as program:
        program.write(b"\0")
    record("--target", URL, "true", env={**env, "ASSAY_KITS": here / "kits"})
    assert len(kits()) == 2


def test_the_input_is_this_machines_and_the_directory_the_targets(board, here):
    (here / "there").mkdir()
    Path("in").write_text("local\n")
    result = assay("run", f"--target={URL}{here}/there", "-i", "in", "--", "sh", "-c", "cat; pwd")
    assert result.stdout == f"local\n{here}/there\n" and "wall" in result.stderr.lower()


@pytest.mark.parametrize(
    "arguments, status",
    [
        (["sh", "-c", "kill -SEGV $$"], -signal.SIGSEGV),
        (["nothing"], 127),
        (["--timeout=0.1", "sleep", "99"], 124),
    ],
)
def test_it_ends_as_a_local_run_would(board, arguments, status):
    assert assay("run", "--target", URL, "-o", "r.assay", *arguments, check=False).returncode == status


def test_a_signal_reaches_the_command_and_the_recording_still_comes_back(board, here):
    with start(
        "run", "--target", URL, "-o", "r.assay", "sh", "-c", f"touch {here}/began; exec sleep 100"
    ) as host:
        wait_until(Path("began").exists, "the command")
        host.terminate()
    assert host.returncode == -signal.SIGTERM
    assert runs_of("r.assay")[0]["exit"]["signal"] == signal.SIGTERM


def test_nothing_runs_unless_the_target_the_events_and_the_output_are_in_order(board, here):
    Path("taken").write_text("precious")
    for options, complaint in [
        (["--target", URL, "-e", "cycels"], "cycels"),
        (["--target", f"{URL}/no/such/folder"], "/no/such/folder"),
        (["--target", f"ssh://127.0.0.1:{board.port}x"], "malformed"),
        (["--target", "ssh://-oProxyCommand=false"], "malformed"),
        (["--target", "board"], "ssh://"),
        (["--target", f"ssh://no-such-user@127.0.0.1:{board.port}"], "Permission denied"),
        (["--target", URL, "-o", "taken"], "--force"),
    ]:
        result = assay("run", "-o", "r.assay", *options, "touch", here / "ran", check=False)
        assert result.returncode == 125 and complaint in result.stderr
    assert os.listdir() == ["taken"] and Path("taken").read_text() == "precious"


def test_an_event_that_the_target_lacks_is_announced(board):
    found = record("--target", URL, "-e", "page-faults,cycles", "true")
    assert found["counters"]["page-faults"] > 0
    assert ("cycles will not be counted" in found["result"].stderr) == (found["counters"]["cycles"] is None)


def test_a_talkative_login_and_a_foreign_machine_are_understood(board, here):
    # A client that answers the probe itself stands in for a machine that cannot be had here.
    (here / "ssh").write_text("#!/bin/sh\nprintf 'Welcome!\\nassay-link-1\\nriscv64\\n/home\\nkits/*\\n'\n")
    (here / "ssh").chmod(0o755)
    result = assay("run", "--target", URL, "true", env={"PATH": here}, check=False)
    assert result.returncode == 125 and "the target is riscv64" in result.stderr


def test_a_profile_is_sealed_from_the_targets_binaries(board, build, here):
    # The folder is hidden from this side, as a target's files are.
    (here / "far").mkdir()
    shutil.copy(build(SPLIT), "far/split")
    hidden = [need("unshare"), "-rm", "sh", "-c", 'mount -t tmpfs none far && exec "$@"', "sh", ASSAY]
    if os.geteuid() == 0:
        hidden[1] = "-m"
    run(*hidden, "run", "--target", URL, "--profile", "-o", "fetched", here / "far/split")
    shutil.copytree("far", f"sysroot{here}/far")
    run(
        *hidden,
        "run",
        "--target",
        URL,
        "--profile",
        "--sysroot",
        "sysroot",
        "-o",
        "local",
        here / "far/split",
    )
    shutil.rmtree("far")
    shutil.rmtree("sysroot")
    assert [top_of(path)[0]["name"] for path in ("fetched", "local")] == ["heavy"] * 2


def test_after_a_dropped_connection_the_message_fetches_the_recording(board, here):
    script = f"touch {here}/began; until [ -e {here}/go ]; do sleep 0.05; done; exit 7"
    with start("run", "--target", URL, "-o", "my run.assay", "sh", "-c", script) as host:
        wait_until(Path("began").exists, "the command")
        client = board.calls.read_text().splitlines()[-1]
        assert " agent run " in client
        os.kill(int(client.split()[0]), signal.SIGKILL)
        message = host.stderr.read()
    Path("go").touch()
    assert host.returncode == 255 and not Path("my run.assay").exists()
    place, command = re.search(r"on the target, in (.*); to bring it here, run: assay (.*)", message).groups()
    assert Path(place).exists()
    assert "status 7" in assay(*shlex.split(command)).stderr
    assert [(found["complete"], found["exit"]["code"]) for found in runs_of("my run.assay")] == [(True, 7)]


def test_bench_runs_there_and_compares_here(board, here):
    hook = f"echo $WHERE >>{here}/prepared"
    result = assay("bench", "-w0", "true", "--target", URL, "-r", 3, "-p", hook, "sh -c ': a b'")
    assert "sh -c" in result.stderr and Path("prepared").read_text() == "target\n" * 6
    assay("bench", "--target", URL, "-r", 2, "-o", "b.assay", "true")
    assert [found["processes"][0]["code"]["text_bytes"] > 0 for found in runs_of("b.assay")] == [True] * 2


def test_a_suite_is_sharded_and_resumed_there(board):
    command = ["suite", "--target", URL, "--resume", "--shard", "0/2", "-o", "s.assay"]
    assay(*command, FIXTURES / "suites" / "full.json")
    before = runs_of("s.assay")
    whole = Path("s.assay").read_bytes()
    Path("s.assay").write_bytes(whole[: whole.rindex(b"\xa4type\xa3end")])
    assay(*command, FIXTURES / "suites" / "full.json")
    after = runs_of("s.assay")
    assert [found["name"] for found in after] == ["sort"] * 2 + ["list"] * 3
    assert after[:4] == before[:4] and after[4] != before[4]


def test_start_and_stop_record_a_process_there(board, build, here):
    label = ["--target", URL, "--label", here.name]
    env = {"XDG_STATE_HOME": here / "state"}
    with serving(os.devnull, build(SPLIT), 100000) as busy:
        assay("start", *label, "-o", "bg.assay", "-e", "task-clock", "-p", busy.pid, env=env)
        assert (
            assay("start", *label, "-o", "other.assay", "-p", busy.pid, env=env, check=False).returncode == 1
        )
        assert assay("stop", *label, env=env, cwd="/").stdout == f"{here}/bg.assay\n"
    (found,) = runs_of("bg.assay")
    assert found["complete"] and found["counters"]["task-clock"] > 0
    assert assay("stop", *label, env=env, check=False).returncode == 1


def test_lean_runs_there_and_the_advice_to_use_it_comes_back(board):
    assert record("--target", URL, "--lean", "true")["options"]["lean"]
    assert "--lean" in assay("bench", "--target", URL, "-r", 3, "true").stderr
    assert assay("bench", "--target", URL, "--lean", "-r", 3, "-o", "b.assay", "true").stderr == ""
    assert [each["options"]["lean"] for each in runs_of("b.assay")] == [True] * 3


def test_a_target_that_runs_out_of_room_fails_a_series_and_not_a_run(board):
    limit = f"{need('prlimit')} --pid $PPID --fsize=20000"
    result = assay("bench", "--target", URL, "-r", 50, "--setup", limit, "-o", "b.assay", "true", check=False)
    assert result.returncode == 1 and "too large" in result.stderr
    assert "cut short" in assay("show", "b.assay").stderr
    script = f"{limit}; for i in $(seq 100); do /bin/true; done; exit 7"
    found = record("--target", URL, "sh", "-c", script, check=False)
    assert (found["result"].returncode, found["complete"]) == (7, False)


def test_allocations_are_profiled_on_the_target(board):
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=8M", "count=1"]
    assay("run", "--target", URL, "--profile-alloc", "-o", "heap", *copy)
    assert re.search(r"8\.\d+ MiB of live memory", assay("top", "--kind", "peak", "heap").stdout)


def test_waits_are_profiled_on_the_target(board):
    assay("run", "--target", URL, "--profile-wait", "-o", "waits", "sleep", "0.2")
    assert "[sleep]" in assay("export", "--kind", "wait", "--format", "folded", "waits").stdout
