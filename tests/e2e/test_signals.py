"""Signals and job control, with a real shell on a real terminal."""

import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import ASSAY, runs_of


class Conversation:
    """Types into a descriptor and waits for answers."""

    def __init__(self, to_fd, from_fd):
        self.to_fd, self.from_fd, self.unread, self.all = to_fd, from_fd, "", ""

    def type(self, text):
        os.write(self.to_fd, text.encode())

    def expect(self, pattern):
        while not (match := re.search(pattern, self.unread)):
            assert select.select([self.from_fd], [], [], 30)[0], f"no {pattern!r} in {self.all!r}"
            text = os.read(self.from_fd, 4096).decode()
            assert text, f"no {pattern!r} in {self.all!r}"
            self.unread += text
            self.all += text
        self.unread = self.unread[match.end() :]
        return match

    def settle(self):
        """Gives a second, wrong delivery the time to arrive."""
        time.sleep(0.3)
        self.type("ping\n")
        self.expect("got ping")


@pytest.fixture
def shell():
    pid, fd = pty.fork()
    if pid == 0:
        os.execvpe(
            "bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "PS1": "prompt> ", "HISTFILE": ""}
        )
    conversation = Conversation(fd, fd)
    conversation.expect("prompt> ")
    yield conversation
    os.close(fd)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


@pytest.fixture
def listener(unruly):
    """The launcher, the pid of its command, and a conversation with that."""
    command = [ASSAY, "run", "-o", "r.assay", unruly, "listen"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
    ) as launcher:
        conversation = Conversation(launcher.stdin.fileno(), launcher.stdout.fileno())
        pid = int(conversation.expect(r"ready (\d+)\n")[1])
        conversation.settle()
        yield launcher, pid, conversation
        conversation.type("quit\n")
        assert launcher.wait(30) == 6


def wait_for_state(pid, states):
    deadline = time.monotonic() + 30
    while Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in states:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_arrives_once(shell, unruly):
    shell.type(f"{ASSAY} run -o r.assay {unruly} listen\n")
    shell.expect(r"ready \d+")
    shell.type("\x03")
    shell.expect("INT")
    shell.settle()
    assert shell.all.count("INT") == 1
    shell.type("quit\n")
    shell.expect("prompt> ")


def test_ctrl_c_reaches_a_command_that_made_its_own_group(shell):
    shell.type(f"{ASSAY} run -o r.assay timeout 60 sh -c 'echo ready $$; exec sleep 50'\n")
    shell.expect(r"ready \d+")
    shell.type("\x03")
    shell.expect("prompt> ")
    assert runs_of("r.assay")[0]["processes"][1]["exit"]["signal"] == signal.SIGINT


def test_ctrl_c_ends_a_shell_loop(shell):
    shell.type(f"for i in 1 2; do {ASSAY} run -o $i.assay sh -c 'echo ready $$; exec sleep 20'; done\n")
    shell.expect(r"ready \d+")
    shell.type("\x03")
    shell.expect("prompt> ")
    assert runs_of("1.assay")[0]["exit"]["signal"] == signal.SIGINT and not Path("2.assay").exists()


def test_ctrl_z_and_fg(shell, unruly):
    shell.type(f"{ASSAY} run -o r.assay {unruly} listen\n")
    shell.expect(r"ready \d+")
    for _ in range(2):
        shell.type("\x1a")
        shell.expect("Stopped")
        shell.expect("prompt> ")
        shell.type("fg\n")
        shell.settle()
    shell.type("quit\n")
    shell.expect("prompt> ")
    shell.type("echo status $?\n")
    assert shell.expect(r"status (\d+)")[1] == "6"


def test_a_command_that_stops_itself_gives_the_prompt_back(shell):
    shell.type(f"{ASSAY} run -o r.assay sh -c 'kill -STOP $$; kill -STOP $$; exit 5'\n")
    for _ in range(2):
        shell.expect("Stopped")
        shell.type("fg\n")
    shell.type("echo status $?\n")
    assert shell.expect(r"status (\d+)")[1] == "5"


def test_colour_appears_on_a_terminal(shell):
    shell.type(f"TERM=xterm NO_COLOR= {ASSAY} run true\n")
    assert shell.expect(r"\x1b\[32m.*exit 0")
    shell.expect("prompt> ")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_to_the_launcher_or_its_group_arrives_once(listener, send):
    launcher, _, conversation = listener
    for number, name in [(signal.SIGTERM, "TERM"), (signal.SIGINT, "INT"), (signal.SIGTERM, "TERM")]:
        send(launcher.pid, number)
        conversation.expect(name)
        conversation.settle()
    assert (conversation.all.count("TERM"), conversation.all.count("INT")) == (2, 1)


def test_nothing_else_answers_to_the_launchers_name(listener):
    launcher, pid, _ = listener
    (helper,) = set(Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()) - {
        str(pid)
    }
    assert (
        "assay" not in Path(f"/proc/{helper}/cmdline").read_text() + Path(f"/proc/{helper}/comm").read_text()
    )


def test_the_launcher_goes_on_when_only_the_command_is_continued(listener):
    launcher, pid, _ = listener
    os.kill(pid, signal.SIGSTOP)
    wait_for_state(launcher.pid, "T")
    os.kill(pid, signal.SIGCONT)
    wait_for_state(launcher.pid, "SR")


def test_a_timeout_ends_a_stopped_command():
    result = subprocess.run(
        [ASSAY, "run", "-o", "r.assay", "--timeout", "0.3", "sh", "-c", "kill -STOP $$"], timeout=30
    )
    assert result.returncode == 124
