"""The shim takes no stack, lock, signal or memory of the program's, and keeps out of its sandboxes."""

import platform
import re
import resource
import shutil
from pathlib import Path

import pytest
from support import (
    ROOT,
    assay,
    missing,
    need,
    need_root,
    processes_named,
    record,
    records_of,
    run,
    runs_of,
    unprivileged,
)

MODES = ["default", "per-process", "timers", "allocations", "waits"]
FLAGS = {
    "default": [],
    "per-process": ["--per-process"],
    "allocations": ["--profile-alloc"],
    "waits": ["--profile-wait"],
}


@pytest.fixture(scope="session")
def particular(build):
    return build("programs/particular.c", "-pthread", "-Wl,-z,now")


@pytest.fixture
def wrapper(build, public_assay):
    def words(mode):
        within = [build("programs/deny_perf.c")] if mode == "timers" else []
        flags = FLAGS.get(mode, ["--profile"])
        return [*within, public_assay, "run", "--force", "-o", "r.assay", *flags, "--"]

    return words


def assert_same(wrapper, *command, status=7, **options):
    bare = run(*command, check=False, timeout=60, **options)
    wrapped = run(*wrapper, *command, check=False, timeout=60, **options)
    assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (bare.returncode, bare.stdout, bare.stderr)
    assert bare.returncode == status
    return runs_of("r.assay")[0]


@pytest.mark.parametrize("mode", MODES)
def test_no_call_takes_more_of_the_programs_stack_than_the_stated_bound(build, wrapper, mode):
    bound = int(re.search(r"HOST_STACK_BYTES = (\d+)", (ROOT / "preload/workspace.h").read_text())[1])
    assert f"{bound} bytes" in (ROOT / "docs/limits.md").read_text()
    program = build("programs/stack_use.c", "-pthread", "-Wl,-z,now")
    bare, wrapped = (
        {
            name: int(used)
            for name, used in map(str.split, run(*words, program, timeout=20).stdout.splitlines())
        }
        for words in ([], wrapper(mode))
    )
    assert len(bare) == 22 and max(bare.values()) < 1 << 16
    assert {name: wrapped[name] - bare[name] for name in bare if wrapped[name] - bare[name] > bound} == {}


@pytest.mark.parametrize("mode", ["default", "timers", "allocations", "waits"])
@pytest.mark.parametrize(
    "case",
    "locks standard_error signals signal_stack credentials reset_signals bad_pointers many_vforks".split()
    + ["lost_environment"],
)
def test_a_particular_program_sees_no_difference(particular, wrapper, mode, case):
    found = assert_same(wrapper(mode), particular, case)
    assert found["processes"][0]["libc"]


def test_a_library_that_was_loaded_late_is_listed_though_the_loader_is_locked(particular, wrapper):
    run(*wrapper("timers"), particular, "locks", check=False)
    objects = {each["id"]: each for each in records_of("r.assay", "object")}
    (library,) = [objects[number] for number in records_of("r.assay", "libraries")[0]["objects"][1:]]
    assert Path(library["path"]).name.startswith("libm")
    assert library["build_id"] in run("readelf", "-n", library["path"]).stdout


@pytest.mark.statistical
@pytest.mark.parametrize("case", ["signals", "credentials", "c11_thread", "main_leaves"])
def test_timers_name_the_code_of_a_program_that_blocks_signals_or_ends_threads(particular, wrapper, case):
    run(*wrapper("timers"), particular, case, check=False)
    assert ";spin" in assay("export", "--format", "folded", "r.assay").stdout
    assert not [each for each in records_of("r.assay", "unavailable") if each["key"] == "profile"]


def test_timers_that_lose_their_signal_say_so(particular, wrapper):
    run(*wrapper("timers"), particular, "reset_signals", check=False)
    assert any("signal 33" in each["reason"] for each in records_of("r.assay", "unavailable"))


@pytest.mark.parametrize("case, reason", [("tracer", "traced"), ("little_address_space", "address space")])
def test_timers_leave_out_what_they_would_harm_and_say_why(particular, wrapper, case, reason):
    assert_same(wrapper("timers"), particular, case)
    assert reason in assay("show", "r.assay").stdout


@pytest.mark.parametrize("mode", ["default", "perf", "timers", "allocations"])
def test_the_shims_memory_does_not_count_against_the_limit_on_locked_memory(particular, wrapper, mode):
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (6 << 20, 6 << 20))

    if resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] in range(6 << 20):
        missing("an allowance of 6 MiB of locked memory")
    options = {"preexec_fn": limit, **unprivileged()}
    assert "mlockall 0\nlocked 1" in run(particular, "lock_memory", check=False, **options).stdout
    assert_same(wrapper(mode), particular, "lock_memory", **options)


def test_a_privileged_programs_locked_memory_leaves_out_the_shims(particular, wrapper):
    need_root()
    assert assert_same(wrapper("timers"), particular, "lock_memory")["max_rss_bytes"] < 9 << 20


@pytest.mark.parametrize("more", ["", ":libc.so.6"])
def test_no_way_of_starting_a_program_in_a_chroot_prints_a_loader_error(particular, wrapper, more):
    need_root()
    for path in ["/bin/sh", *re.findall(r"/\S+", run("ldd", "/bin/sh").stdout)]:
        Path(f"jail{path}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, f"jail{path}")
    script = f'LD_PRELOAD="$LD_PRELOAD{more}" exec "$0" jail'
    assert_same(wrapper("default"), "sh", "-c", script, particular)


def sandbox(*options):
    words = [need("bwrap"), *options]
    if run(*words, "true", check=False).returncode != 0:
        missing("namespaces")
    return words


@pytest.mark.parametrize("options", [(), ("--unshare-all",)])
def test_a_sandbox_without_the_shim_prints_no_loader_error_and_is_named(wrapper, options):
    system = [word for name in ("/usr", "/bin", "/lib", "/lib64") for word in ("--ro-bind-try", name, name)]
    found = assert_same(wrapper("default"), *sandbox(*system, *options), "sh", "-c", "/bin/true; exit 7")
    assert "sandbox" in processes_named(found, "true")[0]["unavailable"]["gc"]


@pytest.mark.parametrize("tool", ["unshare", "bwrap"])
def test_a_program_in_new_user_and_network_namespaces_has_its_figures(wrapper, tool):
    words = sandbox("--dev-bind", "/", "/", "--unshare-user", "--unshare-net")
    words = words if tool == "bwrap" else [need("unshare"), "-rn"]
    script = '/usr/bin/python3 -Sc "import gc; gc.collect()"; echo $ASSAY_CHANNEL'
    name = run(*wrapper("default"), *words, "sh", "-c", script, **unprivileged()).stdout[32:48]
    assert runs_of("r.assay")[0]["processes"][-1]["gc"]["collections"] > 0
    assert not Path(f"/tmp/assay-{name}").exists()


@pytest.mark.parametrize("mode", ["default", "timers"])
@pytest.mark.parametrize("flags", [(), ("-DBY_ITSELF",)])
def test_a_filter_that_would_kill_for_the_shims_calls_silences_it_and_says_so(build, wrapper, mode, flags):
    if flags and platform.machine() != "x86_64":
        pytest.skip("the fixture's system call is x86-64's")
    found = assert_same(wrapper(mode), build("programs/confined.c", *flags), "kill", "/bin/true", status=0)
    assert "seccomp" in found["processes"][0]["unavailable"]["gc"]


@pytest.mark.parametrize("how", ["none", "other-call"])
def test_a_filter_that_spares_the_shim_costs_no_figure(build, how):
    found = record(build("programs/confined.c"), how, check=False)
    assert [each["runtime"]["name"] for each in found["processes"]] == ["native", "native"]
    assert found["processes"][0]["user_ns"] > 5 * found["processes"][1]["user_ns"]


def test_the_list_of_the_shims_system_calls_is_whole():
    sources = "".join(path.read_text() for path in (ROOT / "preload").rglob("*.c"))
    listed = re.search(r"own_calls\[\] = {(.*?)}", sources, re.S)[1]
    assert set(re.findall(r"SYSTEM_CALL\(\s*(SYS_\w+)", sources)) <= set(re.findall(r"SYS_\w+", listed))


@pytest.mark.parametrize("ending", ["return", "_exit"])
def test_mallocs_peak_is_the_one_that_glibc_prints(build, ending):
    found = record(build("runtimes/arenas.c", "-pthread"), ending)
    printed, gc = found["result"].stderr, found["processes"][0]["gc"]
    assert printed.count("<heap nr") > 1
    assert gc["native"] == {
        "max_system_bytes": int(re.findall(r'<system type="max" size="(\d+)', printed)[-1]),
        "max_mmap_bytes": int(re.search(r"max mmap bytes += +(\d+)", printed)[1]),
    }
