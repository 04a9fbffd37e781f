"""Fixtures for every end-to-end test. Each test runs in an empty folder that any user may write."""

import shutil
import tempfile
from pathlib import Path

import pytest
from support import FIXTURES, PREFIX, need, run


def pytest_collection_modifyitems(items):
    """A second try for any other test would hide a race."""
    for item in items:
        if item.get_closest_marker("statistical"):
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(scope="session")
def scratch():
    # pytest's own temporary folders are private, and some tests drop their privileges.
    folder = Path(tempfile.mkdtemp(prefix="assay-test-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def here(scratch, monkeypatch):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(0o777)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def public_assay(scratch):
    """A copy of assay that any user can run, wherever the checkout is."""
    for part in ("bin", "libexec"):
        shutil.copytree(PREFIX / part, scratch / "prefix" / part, symlinks=True)
    return scratch / "prefix" / "bin" / "assay"


@pytest.fixture(scope="session")
def build(scratch):
    """build("programs/x.c", "-static", compiler="gcc") compiles a fixture once and returns its path."""
    built = {}

    def compile_once(source, *flags, compiler="gcc", name=None):
        key = (source, flags, compiler, name)
        if key not in built:
            output = scratch / f"built-{len(built)}" / (name or Path(source).stem)
            output.parent.mkdir(exist_ok=True)
            run(need(compiler), "-O2", "-g", FIXTURES / source, "-o", output, *flags)
            built[key] = output
        return built[key]

    return compile_once


@pytest.fixture(scope="session")
def work(build):
    return build("programs/work.c", "-pthread")


@pytest.fixture(scope="session")
def static_work(build):
    return build("programs/work.c", "-pthread", "-static")


@pytest.fixture(scope="session")
def family(build):
    return build("programs/family.c")


@pytest.fixture(scope="session")
def unruly(build):
    return build("programs/unruly.c")
