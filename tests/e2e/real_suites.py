"""Runs real test suites bare and wrapped, and finds where they differ. See scripts/compare_suites.py."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import ASSAY, FIXTURES, missing, need, run

PYTHON = "/usr/bin/python3"
MODES = ["default", "profile", "perf denied", "allocations"]


def cpython(*arguments):
    def command(_):
        if run(PYTHON, "-c", "import test.test_posix", check=False).returncode:
            missing("CPython's test suite")
        return [PYTHON, "-B", "-m", "test", "-v", *arguments], None

    return command


def go(package, chosen=""):
    """Built with cgo where the package can use it, so that it loads the shim."""

    def command(scratch):
        program = scratch / (package.replace("/", "-") + ".test")
        run(need("go"), "test", "-vet=off", "-c", "-o", program, package)
        source = Path(run("go", "env", "GOROOT").stdout.strip()) / "src" / package
        return [program, "-test.v", "-test.short", "-test.parallel=1", f"-test.run={chosen}"], source

    return command


def ruby(gem, *files):
    def command(_):
        folders = f"Gem::Specification.find_all_by_name('{gem}').map(&:gem_dir)"
        finder = f"print {folders}.find {{ Dir.exist?(_1 + '/test') }}"
        folder = run(need("ruby"), "-e", finder).stdout or missing(f"the tests of Ruby's {gem}")
        loading = "; ".join(f"require '{gem}/test_{gem}_{name}'" for name in files)
        # On more threads, the tests' names are printed into each other.
        return [
            "env",
            "MT_CPU=1",
            "ruby",
            "-Ilib",
            "-Itest",
            "-e",
            loading,
            "--",
            "--verbose",
            "--seed=1",
        ], folder

    return command


# Each takes a scratch folder, and returns a command and the folder to run it in, if that matters.
QUICK = {
    "cpython-quick": cpython(
        *"test_signal test_gc test_resource test_wait3 test_thread test_subprocess".split(),
        *(f"-m{name}" for name in "PosixTests GC*Tests ResourceTest ThreadRunningTests MiscTests".split()),
        *(
            f"-m{name}"
            for name in "test_sig*wait test_sigwaitinfo test_sigpending* test_*executable*".split()
        ),
    ),
    "go-quick": go(
        "os/exec", "Test(Echo|Cat|Exit|Pipes|Stdin|LookPath|Command|NoExist|Dedup|String|Ignore|Output)"
    ),
    "ruby-quick": ruby("minitest", "mock", "reporter"),
}
WHOLE = {
    "cpython-signals": cpython("test_signal"),
    "cpython-threads": cpython("test_threading", "test_thread", "test_threadsignals"),
    "cpython-subprocess": cpython("test_subprocess", "test_popen", "test_pty"),
    "cpython-resources": cpython("test_resource", "test_posix", "test_os", "test_fcntl", "test_mmap"),
    "cpython-forks": cpython("test_fork1", "test_wait3", "test_wait4"),
    "cpython-gc": cpython("test_gc", "test_finalization", "test_sys"),
    "cpython-faults": cpython("test_faulthandler"),
    "go-signal": go("os/signal"),
    "go-exec": go("os/exec"),
    "go-syscall": go("syscall"),
    "go-runtime": go(
        "runtime", "^Test(Signal|LockOSThread$|MemStats|GcSys|PeriodicGC|Preemption$|Mincore|Epoll)"
    ),
    "ruby-minitest": ruby("minitest", "assertions", "mock", "reporter", "spec", "test"),
}


def visible(result):
    """The status and the lines of output, less what changes from run to run: numbers, the lines' order, and
    Go's notes on races that a test allows. assay's own warning of a file that it cannot seal goes too."""
    output = re.sub(r"0x[0-9a-f]+|[\d.]*\d(\s?(ns|µs|ms|s|sec|min)\b)?", "#", result.stdout + result.stderr)
    output = re.sub(r"(/tmp/|tmp)\S+|(# )+", "", output)
    output = re.sub(r"(?m)^( +\w+_test\.go:#: |assay: .* is sealed without ).*\n", "", output)
    return {f"status {result.returncode}", *output.splitlines()}


def differences(suite, scratch):
    """For each mode that differs from the bare run: the lines that only one of the two printed."""
    command, folder = suite(scratch)
    deny = scratch / "deny_perf"
    if not deny.exists():
        run("gcc", FIXTURES / "programs/deny_perf.c", "-o", deny)

    def outcome(mode):
        own = Path(tempfile.mkdtemp(dir=scratch))
        wrapper = [
            ASSAY,
            "run",
            "-o",
            scratch / f"{own.name}.assay",
            *{"default": [], "allocations": ["--profile-alloc"]}.get(mode, ["--profile"]),
            "--",
        ]
        words = [*([deny] * (mode == "perf denied")), *(wrapper if mode else []), *command]
        return run(*words, cwd=folder or own, check=False, timeout=900, start_new_session=True)

    with ThreadPoolExecutor() as pool:
        bare, *wrapped = pool.map(outcome, [None, *MODES])
    assert len(re.findall(r"\.\.\. ok|--- PASS| = \.", bare.stdout + bare.stderr)) >= 3, (
        bare.stdout + bare.stderr
    )
    found = {
        mode: [f"- {line}" for line in sorted(visible(bare) - visible(result))]
        + [f"+ {line}" for line in sorted(visible(result) - visible(bare))]
        for mode, result in zip(MODES, wrapped)
    }
    return {mode: lines for mode, lines in found.items() if lines}
