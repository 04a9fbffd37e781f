"""Wrapped or bare, a program sees the same world, and its caller sees the same program."""

import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from support import (
    CONDA,
    FIXTURES,
    NOBODY,
    PREFIX,
    missing,
    need,
    need_root,
    processes_named,
    record,
    run,
    runs_of,
    unprivileged,
)

KINDS = {
    "glibc": ((), "gcc"),
    "static": (("-static",), "gcc"),
    "musl": ((), "musl-gcc"),
    "32-bit": (("-m32",), "gcc"),
    "asan": (("-fsanitize=address",), "gcc"),
}
USERS = {"caller": {}, "unprivileged": unprivileged()}


def unusual_state():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGCHLD])
    for number in (signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE):
        signal.signal(number, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))
    os.umask(0o002)
    os.close(0)


def assert_same(assay, command, *flags, **options):
    """Runs the command bare and wrapped, and returns the recorded run."""
    bare = run(*command, check=False, **options)
    wrapped = run(assay, "run", "-o", "r.assay", *flags, "--", *command, check=False, **options)
    assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (bare.returncode, bare.stdout, bare.stderr)
    assert bare.returncode == 7
    return runs_of("r.assay")[0]


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_program_is_unaffected(build, public_assay, kind, user):
    flags, compiler = KINDS[kind]
    program = build("programs/observe.c", *flags, compiler=compiler)
    found = assert_same(
        public_assay, ["sh", "-c", '"$@"; exit $?', "sh", program, "", "a b", b"\xff"], **USERS[user]
    )
    process = processes_named(found, "observe")[0]
    assert process["exit"]["code"] == 7 and process["argv"][1:] == ["", "a b", "\\xff"]
    assert (process["libc"] or "none").split()[0] == {"musl": "musl", "static": "none", "32-bit": "none"}.get(
        kind, "glibc"
    )


@pytest.mark.parametrize("flags", [(), ("--per-process",), ("--no-shim",), ("--profile-wait",)])
def test_the_callers_signals_limits_and_descriptors_arrive_intact(build, public_assay, flags):
    with open("/dev/null") as extra:
        assert_same(
            public_assay,
            [build("programs/observe.c")],
            *flags,
            preexec_fn=unusual_state,
            pass_fds=[extra.fileno()],
        )


@pytest.mark.parametrize("flags", [(), ("-buildmode=pie", "-ldflags=-linkmode=internal")])
def test_go(public_assay, here, scratch, flags):
    """A position-independent one has a loader, and no C library."""
    source = FIXTURES / "programs/hello.go"
    run(need("go"), "build", *flags, "-o", "hello", source, env={"GOCACHE": scratch / "go-cache"})
    assert assert_same(public_assay, ["./hello", "a"])["processes"][0]["exe"] == str(here / "hello")


def test_the_shim_needs_no_symbol_from_any_program():
    symbols = run("nm", "-Du", PREFIX / "libexec/assay/shim/libassay-shim.so").stdout.splitlines()
    assert {line.split()[0] for line in symbols} == {"w"}


def build_for_old_glibc(name, *flags):
    sysroot = next(CONDA.glob("old-glibc/*/sysroot"), None) or missing("an old glibc")
    loader = next(sysroot.glob("lib64/ld-linux*"))
    linking = [
        f"--sysroot={sysroot}",
        f"-B{sysroot}/usr/lib64",
        f"-L{sysroot}/usr/lib64",
        f"-Wl,-I{loader},-rpath,{loader.parent}",
    ]
    run("gcc", *linking, FIXTURES / f"programs/{name}.c", "-o", name, *flags)


def test_a_program_of_an_older_glibc(public_assay):
    build_for_old_glibc("observe")
    build_for_old_glibc("family")
    found = assert_same(public_assay, ["sh", "-c", "./family vfork 1 ./observe; exit 7"])
    assert [(each["libc"], each["exit"]["code"]) for each in found["processes"][1:]] == [
        ("glibc 2.17", 0),
        ("glibc 2.17", 7),
    ]


def test_a_call_reaches_the_version_of_a_function_that_the_program_asked_for(public_assay):
    """The oldest posix_spawn would hand this file to a shell, and an old dlsym finds that one."""
    build_for_old_glibc("family", "-Wl,--no-as-needed", "-ldl")
    Path("script").write_text("echo run by a shell\n")
    Path("script").chmod(0o755)
    assert_same(public_assay, ["sh", "-c", "./family posix_spawn 1 ./script; exit 7"])


def test_ldd_lists_the_programs_own_libraries(work):
    def names(listing):
        return [line.split()[0] for line in listing.splitlines()]

    bare = names(run("ldd", work).stdout)
    assert names(record("ldd", work)["result"].stdout) == bare
    loader = next(name for name in bare if name.startswith("/"))
    assert names(record("env", loader, "--list", work)["result"].stdout) == bare
    assert names(record("--env", "LD_TRACE_LOADED_OBJECTS=1", work)["result"].stdout) == bare


@pytest.mark.parametrize("harness", [(), ("env",), ("sh", "-c", '"$@"; exit', "sh")])
def test_an_emulated_program_prints_no_loader_error(harness):
    sysroot = Path("/usr/riscv64-linux-gnu")
    if not sysroot.exists():
        missing("a C library for RISC-V")
    found = record(*harness, need("qemu-riscv64"), "-L", sysroot, sysroot / "lib/libc.so.6")
    assert "GNU C Library" in found["result"].stdout and found["result"].stderr == ""


def test_qemus_other_programs_keep_the_shim(work):
    shutil.copy(work, "qemu-img")
    Path("qemu-arm-tests.sh").write_text("#!/bin/sh\n./qemu-img; true\n")
    Path("qemu-arm-tests.sh").chmod(0o755)
    assert [bool(each["libc"]) for each in record("./qemu-arm-tests.sh")["processes"]] == [True, True]


def test_an_exec_that_fails_midway_does_not_pass_for_one_that_cut_the_counters():
    found = record("sh", "-c", "(ulimit -c 0; ulimit -v 100; /bin/true); true")
    assert found["processes"][1]["exit"]["signal"] == signal.SIGSEGV and found["counters"]["task-clock"] > 0


@pytest.mark.parametrize("command", ["./foreign", "./script"])
def test_a_command_for_another_machine_is_given_no_shim(work, command):
    program = bytearray(work.read_bytes())
    program[18:20] = (243).to_bytes(2, "little")  # e_machine: RISC-V
    Path("foreign").write_bytes(program)
    Path("script").write_text("#! ./foreign -x\n")
    for name in ("foreign", "script"):
        Path(name).chmod(0o755)
    assert "another machine" in record(command, check=False)["unavailable"]["shim"]


def test_asan_with_options_of_its_own(build, public_assay):
    assert_same(
        public_assay,
        [build("programs/asan_options.c", "-fsanitize=address")],
        env={"ASAN_OPTIONS": "verbosity=0"},
    )


def test_setuid_runs_as_its_owner_and_the_cut_counters_are_withheld(build, public_assay):
    need_root()
    shutil.copy(build("programs/observe.c"), "observe")
    os.chown("observe", NOBODY - 1, NOBODY)
    os.chmod("observe", 0o4755)
    found = assert_same(public_assay, ["sh", "-c", "./observe; exit $?"], **unprivileged())
    assert processes_named(found, "observe")[0]["exit"]["code"] == 7
    assert found["counters"]["page-faults"] is None and "setuid" in found["unavailable"]["page-faults"]


@pytest.mark.parametrize("flags", [(), ("--no-shim",)])
@pytest.mark.parametrize("change", [("chmod", "711"), ("/sbin/setcap", "cap_net_raw+ep")])
def test_counters_that_an_unreadable_or_capable_program_cut_are_withheld(build, public_assay, change, flags):
    need_root()
    shutil.copy(build("programs/observe.c"), "observe")
    run(need(change[0]), change[1], "observe")
    found = assert_same(public_assay, ["sh", "-c", "./observe; exit $?"], *flags, **unprivileged())
    assert found["counters"]["task-clock"] is None and "observe" in found["unavailable"]["task-clock"]
    assert len(found["processes"]) == 2


def test_the_users_preload_comes_first(build, public_assay):
    preload = build("programs/own_preload.c", "-shared", "-fPIC")
    found = record("--env", f"LD_PRELOAD={preload}", "sh", "-c", "id -ru; echo $LD_PRELOAD")
    assert found["result"].stdout.startswith(f"4242\n{preload}:")
    assert found["processes"][0]["libc"]


@pytest.mark.parametrize("folder", ["with space", "with:colon"])
def test_an_installation_that_ld_preload_cannot_name(build, folder):
    for part in ("bin", "libexec/assay/shim"):
        shutil.copytree(PREFIX / part, Path(folder, part), symlinks=True)
    assert assert_same(f"./{folder}/bin/assay", [build("programs/observe.c")])["processes"][0]["libc"]


def test_a_chroot_without_the_shim_prints_no_loader_error(build, public_assay):
    need_root()
    program = build("programs/observe.c")
    for path in [program, *(word for word in run("ldd", program).stdout.split() if word.startswith("/"))]:
        Path(f"jail{path}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, f"jail{path}")
    assert_same(public_assay, [shutil.which("chroot", path="/usr/sbin:/usr/bin"), "jail", program])


@pytest.mark.parametrize("flags", [(), ("--per-process",), ("--profile-wait",)])
def test_a_program_that_closes_every_descriptor_keeps_its_files_to_itself(unruly, flags):
    (process,) = record(*flags, unruly, "close-all")["processes"]
    assert {path.read_text() for path in Path().glob("own*")} == {"mine"}
    assert process["exit"]["code"] == 0 and process["max_rss_bytes"] > 0
    assert "--per-process" not in flags or process["counters"]["page-faults"] > 0


def test_a_sandboxed_program_is_not_killed_for_the_shims_system_calls(unruly):
    assert record(unruly, "sandbox", check=False)["exit"]["code"] == 5


def test_a_program_that_damaged_its_heap_still_ends(unruly, public_assay):
    (process,) = assert_same(public_assay, [unruly, "free-twice"], timeout=60)["processes"]
    assert process["gc"]["peak_heap_bytes"] > 0


def test_a_replaced_preload_is_left_alone_and_named_as_the_cause():
    found = record("env", "LD_PRELOAD=libm.so.6", "printenv", "LD_PRELOAD")
    assert found["result"].stdout == "libm.so.6\n"
    assert "LD_PRELOAD was cleared or replaced" in found["processes"][0]["unavailable"]["gc"]
