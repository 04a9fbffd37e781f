"""Code that a program moves or remaps, and stacks that outgrow their copy."""

import subprocess
from pathlib import Path

import pytest
from attaching import wait_for
from profile_support import top
from profiling import Profile
from support import assay, need, need_root, unprivileged


@pytest.fixture(params=["perf", "timer"])
def within(request, build):
    return ["env", "SPIN_BY_TICKS=1", build("sampler/deny.c")] if request.param == "timer" else []


@pytest.fixture
def moving(build):
    return build("sampler/moving.c"), build("sampler/moving.c", "-shared", "-fPIC", name="library.so")


def assert_keeps_its_name(profile):
    assert profile.count("main", "drive", "moved") == profile.count("moved") > 10
    assert profile.count("[jit]") == 0 and profile.share("moved") > 0.7


@pytest.mark.parametrize(
    "way",
    [
        "in-place",
        "library-in-place",
        "mremap-in-place",
        "memfd-in-place",
        "file-in-place",
        "mremap-away",
        "mremap-over-code",
        "copy",
        "memfd-copy",
        "function-copy",
    ],
)
def test_code_that_was_moved_keeps_its_name_and_its_callers(moving, within, way):
    assert_keeps_its_name(Profile(moving[0], way, moving[1], within=within))


@pytest.mark.parametrize("way", ["memfd", "deleted", "closed-memfd", "closed-deleted"])
def test_a_library_without_a_path_is_named_for_any_user(moving, within, public_assay, way):
    arguments = moving[0], f"{way}-library", moving[1]
    assert_keeps_its_name(Profile(*arguments, within=within, program=public_assay, **unprivileged()))


def test_node_keeps_its_names_on_huge_pages():
    script = "const text = JSON.stringify(Array(1e5).fill({a: 1})); for (let i = 20; i--; ) JSON.parse(text)"
    profile = Profile(need("node"), "--use-largepages=on", "-e", script)
    assert profile.count("node::Start*") > profile.count("JsonParser*") > 10


def test_other_code_in_the_place_of_a_library_does_not_take_its_names(moving):
    profile = Profile(moving[0], "impostor", moving[1])
    assert profile.count("[jit]") > 10 and profile.count("moved") == 0


@pytest.mark.parametrize("way", ["in-place", "library-in-place", "copy"])
def test_code_that_was_moved_before_sampling_began_is_named(moving, way):
    need_root()
    with subprocess.Popen([moving[0], way, moving[1], "60000"]) as program:
        try:
            wait_for(Path("ready").exists)
            assay("perf", "record", "-g", "-F", 999, "-p", program.pid, "-o", "r.assay", "sleep", 0.5)
        finally:
            program.kill()
    assert top()["functions"][0]["name"] == "moved"


@pytest.fixture
def large_frames(build):
    return build("sampler/large_frames.c", "-pthread", "-fno-omit-frame-pointer")


@pytest.mark.parametrize(
    "shape, calls",
    [
        ("large", ["main", "outer", "middle", "large", "leaf"]),
        ("thread", ["outer", "middle", "large", "leaf"]),
        ("dynamic", ["main", "outer", "middle", "dynamic", "leaf"]),
        ("calls_bare", ["main", "outer", "middle", "calls_bare", "bare_leaf"]),
        ("descend", ["main", "outer", "middle", *["descend"] * 60, "leaf"]),
    ],
)
def test_a_stack_goes_on_by_frame_pointers_where_its_copy_ends(large_frames, within, shape, calls):
    profile = Profile(large_frames, shape, within=within)
    assert profile.count(*calls) >= 0.9 * profile.count(calls[-1]) > 5


@pytest.mark.parametrize("shape", ["bare_large", "bare_between"])
def test_a_caller_is_never_skipped_for_want_of_a_frame_pointer(large_frames, within, shape):
    profile = Profile(large_frames, shape, within=within)
    assert profile.count("[truncated]", shape) >= profile.count("leaf") > 5
    assert profile.count("outer", shape) == 0
