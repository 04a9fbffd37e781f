"""`assay run --profile` on C programs of known shape, by perf events and by the shim's timers."""

import json
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from profiling import Profile
from support import (
    ASSAY,
    FIXTURES,
    NOBODY,
    PREFIX,
    SANITIZED,
    assay,
    need,
    need_root,
    record,
    records_of,
    run,
    unprivileged,
)


@pytest.fixture
def shapes(build):
    return build("sampler/shapes.c", "-pthread", "-fomit-frame-pointer")


@pytest.fixture
def deny(build):
    """The words that run a command where only timers can sample it."""
    return ["env", "SPIN_BY_TICKS=1", build("sampler/deny.c")]


@pytest.fixture(params=["perf", "timer"])
def sample(request, deny):
    def profile(*arguments, **options):
        found = Profile(*arguments, within=deny if request.param == "timer" else [], **options)
        assert found.header["source"] == request.param
        return found

    return profile


@pytest.mark.statistical
def test_shares_come_out_within_three_points_with_their_exact_callers(sample, shapes):
    profile = sample(shapes, "split")
    assert profile.share("main", "split", "calls_sixty", "sixty") == pytest.approx(0.6, abs=0.03)
    assert profile.share("main", "split", "calls_thirty", "thirty") == pytest.approx(0.3, abs=0.03)
    assert profile.share("main", "split", "ten") == pytest.approx(0.1, abs=0.03)
    assert profile.count("sixty") == profile.count(
        "_start", "*", "*", "main", "split", "calls_sixty", "sixty"
    )


def test_a_recursion_of_150_frames_is_whole(sample, shapes):
    profile = sample(shapes, "recurse", 150, 64)
    assert profile.count("main", "recurse", *["descend"] * 150, "leaf") == profile.count("leaf") > 10


def test_a_stack_beyond_the_copy_is_marked_as_cut_until_the_copy_is_larger(sample, shapes):
    profile = sample(shapes, "recurse", 45, 1000)
    assert profile.count("descend", "leaf") > 10
    assert profile.totals["cut"] >= 0.9 * profile.count("descend", "leaf")
    assert profile.count("main", "recurse", *["descend"] * 45, "leaf") == 0
    profile = sample("--profile-stack", 60000, shapes, "recurse", 45, 1000)
    assert profile.count("main", "recurse", *["descend"] * 45, "leaf") == profile.count("leaf") > 10


def test_stacks_pass_through_signal_frames(sample, shapes):
    profile = sample(shapes, "interrupted")
    assert profile.count("handler", "leaf") > 10
    assert all("interrupted" in stack for stack in profile.stacks if "handler" in stack)


@pytest.mark.parametrize("shape", ["aligned", "stubs", "vdso"])
@pytest.mark.statistical
def test_stacks_pass_through_expressions_stubs_and_the_vdso(sample, shapes, shape):
    profile = sample(shapes, shape)
    assert profile.share("main", shape) > 0.9
    assert profile.totals["broken"] <= 1


@pytest.mark.parametrize("linking", ["-static", "-fno-asynchronous-unwind-tables"])
@pytest.mark.statistical
def test_cfi_is_found_without_its_index_and_in_debug_frame(build, linking):
    profile = Profile(build("sampler/shapes.c", "-pthread", linking), "recurse", 5, 64)
    assert profile.share("main", "recurse", *["descend"] * 5, "leaf") > 0.9


@pytest.mark.statistical
def test_a_library_is_not_taken_for_the_one_that_had_its_addresses(sample, shapes, build):
    names = ["first", "second", "third"]
    for name in names:
        shutil.copy(build("sampler/plugin.c", "-shared", "-fPIC", f"-DNAME={name}"), f"{name}.so")
    profile = sample(shapes, "plugins", *[f"./{name}.so" for name in names])
    for name in names:
        assert profile.share("main", "plugins", "enter", name) == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.statistical
def test_children_are_sampled_before_and_after_exec(sample, shapes):
    profile = sample(shapes, "family")
    assert profile.share("main", "family", "in_child", "leaf") == pytest.approx(0.5, abs=0.1)
    assert profile.share("main", "after_exec", "leaf") == pytest.approx(0.5, abs=0.1)


@pytest.mark.statistical
def test_every_thread_is_sampled_under_its_name(sample, shapes):
    profile = sample(shapes, "threads")
    assert profile.share("start_thread", "worker", "leaf") > 0.9
    assert {"red", "green", "blue"} <= {thread["name"] for thread in profile.of_type("thread")}


@pytest.mark.statistical
def test_a_program_that_is_replaced_after_it_ran_keeps_its_names(sample, shapes):
    profile = sample("sh", "-c", f"cp {shapes} brief && ./brief family && rm brief && cp /bin/true brief")
    assert profile.share("main", "*", "leaf") + profile.share("in_child", "leaf") > 0.8


@pytest.mark.statistical
def test_a_perf_map_that_the_program_wrote_is_read_and_left(sample, shapes):
    profile = sample(shapes, "generated")
    Path(profile.result.stdout.strip()).unlink()
    assert profile.share("made at run time") > 0.8


def test_a_perf_map_is_read_only_if_it_belongs_to_the_user_of_the_process(shapes):
    need_root()
    own = Profile("setpriv", f"--reuid={NOBODY}", shapes, "generated")
    Path(own.result.stdout.strip()).unlink()
    planted = Profile("sh", "-c", f"map=$({shapes} generated) && chown {NOBODY} $map && echo $map")
    Path(planted.result.stdout.strip()).unlink()
    assert own.count("made at run time") > 0 and not planted.of_type("jit")


@pytest.mark.statistical
def test_kernel_frames_follow_the_user_frames_that_led_there(shapes):
    need_root()
    profile = Profile(shapes, "system_calls")
    assert profile.header["kernel"]
    assert profile.share("system_calls") > 0.9 and profile.share("vfs_read*") > 0.8


def test_kernel_functions_have_the_names_and_starts_that_the_kernel_lists(shapes):
    need_root()
    symbols = [
        each for each in Profile(shapes, "system_calls").of_type("symbol") if each["space"] == "kernel"
    ]
    listed = {
        (int(words[0], 16), words[2])
        for words in map(str.split, Path("/proc/kallsyms").read_text().splitlines())
    }
    assert len(symbols) > 3 and {(each["address"], each["name"]) for each in symbols} <= listed


def test_the_kept_table_of_kernel_functions_names_them_as_the_kernel_does(shapes, here):
    need_root()
    (here / "runtime").mkdir(mode=0o700)
    table, options = here / "runtime/assay-kernel-symbols", {"env": {"ASSAY_CACHE": here / "runtime"}}
    Profile(shapes, "system_calls", **options)
    written = table.stat()
    symbols = Profile(shapes, "system_calls", **options).of_type("symbol")
    named = {found["name"] for found in symbols if found["space"] == "kernel"}
    listed = {line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines()}
    assert any(name.startswith("vfs_read") for name in named) and named <= listed
    assert table.stat().st_ino == written.st_ino
    starts = {int(line.split()[0], 16) for line in Path("/proc/kallsyms").read_text().splitlines()}
    assert {found["address"] for found in symbols if found["space"] == "kernel"} <= starts


@pytest.mark.statistical
def test_without_privileges_time_in_the_kernel_is_counted_as_unsampled(shapes, public_assay):
    profile = Profile(
        "--profile-event=cpu-clock", shapes, "system_calls", program=public_assay, **unprivileged()
    )
    assert profile.header["source"] == "perf"
    if profile.header["kernel"]:
        assert profile.share("system_calls") > 0.9
    else:
        assert profile.totals["unsampled_ns"] > 200e6
        assert "time in the kernel" in profile.header["notes"][0]


def test_samples_that_the_launcher_had_no_room_for_are_counted(sample, shapes):
    totals = sample("--profile-event=cpu-clock", shapes, "unattended").totals
    assert totals["lost"] > 0 and totals["unsampled_ns"] > 100e6


@pytest.mark.statistical
def test_the_rate_can_be_chosen(shapes):
    profile = Profile("--profile=200", "--profile-event=cpu-clock", shapes, "family")
    assert (profile.header["rate_hz"], profile.header["period"]) == (200, 5_000_000)
    assert 40 <= profile.totals["samples"] <= 90


def test_the_greatest_precision_is_whatever_the_event_has(shapes):
    assert Profile("--profile-event=cpu-clock:P", shapes, "leaf").count("main", "leaf") > 10


def test_any_event_can_be_sampled(shapes):
    profile = Profile("--profile-event=page-faults", "/usr/bin/python3", "-c", "b'x' * (200 << 20)")
    assert (profile.header["event"], profile.header["unit"]) == ("page-faults", "events")
    assert profile.count("Py_BytesMain") > 0 and "unsampled_ns" not in profile.totals


def test_timers_stand_in_for_no_other_event(shapes, deny):
    run(*deny, ASSAY, "run", "-o", "r.assay", "--profile", "--profile-event=page-faults", shapes, "leaf")
    reasons = {found["key"]: found["reason"] for found in records_of("r.assay", "unavailable")}
    assert "cannot sample page-faults" in reasons["profile"] and not records_of("r.assay", "profile")


@pytest.mark.statistical
def test_timers_account_for_the_cpu_time_at_the_rate_that_they_reach(shapes, deny):
    profile = Profile(shapes, "family", within=[*deny, "-r"])
    assert "seccomp" in profile.header["notes"][0]
    assert profile.totals["unsampled_ns"] < 100e6 and profile.share("main", "*", "leaf") > 0.4


@pytest.mark.parametrize("shape", ["own_handlers", "strict_handlers"])
def test_timers_go_on_in_a_program_that_handles_every_signal(shapes, deny, shape):
    run(*deny, ASSAY, "run", "-o", "r.assay", "--profile", shapes, shape)
    assert not [found for found in records_of("r.assay", "unavailable") if found["key"] == "profile"]


def test_timers_do_not_end_a_program_that_resets_every_signal(shapes, deny):
    result = run(*deny, ASSAY, "run", "-o", "r.assay", "--profile", shapes, "default_handlers", check=False)
    assert result.returncode == 0


@pytest.mark.statistical
def test_timers_sample_musl_programs(build, deny):
    profile = Profile(build("sampler/shapes.c", compiler="musl-gcc"), "threads", within=deny)
    assert profile.share("worker", "leaf") > 0.8


def test_a_tight_limit_on_locked_memory_still_gives_a_profile(shapes, public_assay):
    def lock_nothing():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))

    profile = Profile(shapes, "leaf", program=public_assay, preexec_fn=lock_nothing, **unprivileged())
    assert profile.count("main", "leaf") > 0 and profile.header["source"] == "perf"


def test_more_programs_than_descriptors_are_all_unwound(shapes):
    script = f"for i in $(seq 80); do cp /bin/true t$i; ./t$i; done; {shapes} leaf"
    profile = Profile("sh", "-c", script, within=["prlimit", "--nofile=64"])
    assert profile.count("main", "leaf") > 50


def test_the_command_ends_as_it_would_have_and_is_no_larger(shapes):
    assert (
        assay("run", "--profile", "-o", "r.assay", "sh", "-c", "kill -TERM $$", check=False).returncode
        == -signal.SIGTERM
    )
    if not SANITIZED:
        assert record("--profile", shapes, "leaf")["max_rss_bytes"] < record(shapes, "leaf")[
            "max_rss_bytes"
        ] + (1 << 20)


@pytest.mark.parametrize(
    "option",
    [
        "--profile=0",
        "--profile=fast",
        "--profile-stack=100000",
        "--profile-event=cycels",
        "--profile-event=cs,faults",
    ],
)
def test_a_wrong_setting_is_refused_before_the_command_runs(option):
    result = assay("run", "--profile", option, "touch", "ran", check=False)
    assert result.returncode != 0 and result.stderr.startswith("assay") and not os.path.exists("ran")


REAL_PROGRAMS = {
    "python": ["/usr/bin/python3", FIXTURES / "sampler/workload.py", "0.7"],
    "compiler": ["g++", "-O1", "-c", FIXTURES / "sampler/sorting.cc", "-o", "sorting.o"],
}


@pytest.mark.parametrize("name", [*REAL_PROGRAMS, "interrupted", "aligned", "stubs", "vdso"])
def test_cached_rules_equal_libunwind_frame_for_frame(shapes, name):
    command = REAL_PROGRAMS.get(name, [shapes, name])
    result = run(need(PREFIX / "tests" / "compare_unwinders"), *command)
    found = json.loads(result.stdout.splitlines()[-1])
    assert found["different"] == 0, result.stderr
    assert found["samples"] > 30 and found["whole"] > 0.9 * found["samples"]
