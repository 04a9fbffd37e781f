"""The project's own checks: which includes the lint refuses, and which tests get a second try."""

import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, run


@pytest.mark.parametrize(
    "includes, fault",
    [
        ({"launcher/a.c": "common/base/b.h", "common/base/b.c": "common/base/b.h"}, ""),
        ({"common/base/b.c": "launcher/a.h"}, "common/base may not use launcher"),
        ({"launcher/a.c": "launcher/b.h", "launcher/b.h": "launcher/a.h"}, "a circle of includes"),
        ({"preload/a.c": "common/base/b.h"}, "its folder is not in scripts/layers.txt"),
    ],
)
def test_includes_follow_the_arrows_and_make_no_circle(includes, fault):
    files = {name: f'#include "{header}"\n' for name, header in includes.items()}
    for name, text in {**files, "scripts/layers.txt": "launcher -> common/base\n"}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    result = run(ROOT / "scripts" / "check_includes.py", ".", check=False)
    assert fault in result.stderr and result.returncode == len(result.stderr.splitlines()) == bool(fault)


FAILING = """
import pytest

def test_plain():
    print("plain", file=open({log!r}, "a"))
    assert False

@pytest.mark.statistical
def test_shares():
    print("shares", file=open({log!r}, "a"))
    assert False
"""


def test_only_a_statistical_test_gets_a_second_try_and_that_is_reported(here):
    for name in ("setup.cfg", "tests/e2e/conftest.py"):
        shutil.copy(ROOT / name, ".")
    Path("test_it.py").write_text(FAILING.format(log=str(here / "log")))
    result = run(sys.executable, "-Bm", "pytest", env={"PYTHONPATH": ROOT / "tests" / "e2e"}, check=False)
    assert Path("log").read_text().split() == ["plain", "shares", "shares"]
    assert result.returncode == 1 and "\nRERUN test_it.py::test_shares\n" in result.stdout
