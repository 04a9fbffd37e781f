"""Small git repositories for the tests of --git and bisect."""

import hashlib
import os
import signal
import subprocess
import time
from pathlib import Path

from support import ASSAY, need, run

IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "A"), ("EMAIL", "a@example.org"))
}


class Repository:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.cache = Path("cache").resolve()
        self.env = {**IDENTITY, "GIT_CONFIG_GLOBAL": os.devnull, "XDG_CACHE_HOME": str(self.cache)}
        if not self.path.exists():
            self.path.mkdir()
            self.git("init", "-b", "main")

    def git(self, *words):
        command = [need("git"), "-c", "protocol.file.allow=always", *words]
        return run(*command, cwd=self.path, env=self.env).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, files, subject="A change"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch):
        self.git("merge", "--no-ff", "-m", f"Merge {branch}", branch)
        return self.git("rev-parse", "HEAD")

    def assay(self, *words, folder=".", env=None, **options):
        return run(ASSAY, *words, cwd=self.path / folder, env={**self.env, **(env or {})}, **options)

    def start(self, *words):
        """In a process group of its own, as a shell would."""
        return subprocess.Popen(
            [ASSAY, *map(str, words)],
            cwd=self.path,
            env={**os.environ, **self.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def state(self):
        """Every file, git's own too."""
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: hashlib.sha1(path.read_bytes()).hexdigest() for path in files}


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.01)
