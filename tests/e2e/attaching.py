"""For tests that measure from outside: a worker process to attach to, and a cgroup of their own."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support import missing, need_root


class Worker:
    """fixtures/standins/worker.c, running and idle."""

    def __init__(self, program, **options):
        self.process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
        )
        self.pid = self.process.pid
        assert self.process.stdout.readline() == "done\n"

    def do(self, *requests):
        for request in requests:
            print(request, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "done\n"

    def end(self):
        self.process.stdin.close()
        self.process.stdout.close()
        return self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end()


@contextmanager
def own_cgroup(*pids):
    """A new cgroup that holds these processes until the block ends."""
    need_root()
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup" and "perf_event" in mount[3]]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        missing("a cgroup hierarchy that can be written")
    folder = Path(tempfile.mkdtemp(prefix="assay-test-", dir=roots[0]))
    try:
        for pid in pids:
            (folder / "cgroup.procs").write_text(str(pid))
        yield folder
    finally:
        for pid in (folder / "cgroup.procs").read_text().split():
            (folder.parent / "cgroup.procs").write_text(pid)
        folder.rmdir()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
