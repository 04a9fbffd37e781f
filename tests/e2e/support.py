"""What the end-to-end tests share: running assay, building fixtures, and asking for tools."""

import atexit
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
PREFIX = Path(os.environ.get("ASSAY_PREFIX", ROOT / "build")).resolve()
ASSAY = PREFIX / "bin" / "assay"
COMPAT = PREFIX / "libexec" / "assay" / "compat"
SANITIZED = os.environ.get("ASSAY_SANITIZED") == "ON"
# Where scripts/install-packages puts programs from conda-forge.
CONDA = Path(os.environ.get("ASSAY_CONDA", "/opt/assay-runtimes"))
NOBODY = 65534


def missing(what):
    """Skips the test on a user's machine; in CI, where everything is installed, fails it."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


def need(program):
    """The path of a program that the test cannot do without."""
    return shutil.which(str(program)) or missing(program)


def need_root():
    if os.geteuid() != 0:
        missing("root")


def run(*command, check=True, env=None, **options):
    """Runs a command with its output captured as text. `env` adds to the environment."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", 300)
    result = subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        **options,
    )
    assert not check or result.returncode == 0, f"{command} gave {result.returncode}: {result.stderr}"
    return result


def assay(*arguments, **options):
    return run(ASSAY, *arguments, **options)


def runs_of(path):
    """The runs of a recording, as `show --json` gives them."""
    return json.loads(assay("show", "--json", path).stdout)["runs"]


def records_of(path, kind=None):
    records = [json.loads(line) for line in assay("dump", path).stdout.split("\n")[:-1]]
    return [record for record in records if kind in (None, record["type"])]


def record(*arguments, output="r.assay", program=ASSAY, **options):
    """Runs `assay run ARGUMENTS` and returns the run; its "result" is the finished process."""
    result = run(program, "run", "--force", "-o", output, *arguments, **options)
    (found,) = runs_of(output)
    return {**found, "result": result}


def processes_named(found, name):
    return [process for process in found["processes"] if Path(process["exe"] or "").name == name]


def unprivileged():
    """Options for run() that drop root, if the tests have it."""
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


@functools.cache
def browser_server(program):
    """One browser for all the tests of this process, and its endpoint. It ends when its input does."""
    script, pipe = ROOT / "tests" / "browser" / "server.js", subprocess.PIPE
    env = {**os.environ, "BROWSER_PATH": program}
    server = subprocess.Popen([need("node"), script], stdin=pipe, stdout=pipe, text=True, env=env, cwd="/")
    atexit.register(server.communicate)
    endpoint = server.stdout.readline().strip()
    assert endpoint, f"{program} did not start"
    return endpoint


def browse(tests, page="page.html", browser="chromium"):
    """Runs tests/browser/TESTS.test.js on a page."""
    if not (ROOT / "tests" / "node_modules" / "axe-core").exists():
        missing("playwright-core and axe-core: run `npm ci` in tests/")
    program = need(browser)
    env = {"BROWSER_PATH": program, "BROWSER_ENDPOINT": browser_server(program), "PAGE": Path(page).resolve()}
    result = run(need("node"), ROOT / "tests" / "browser" / f"{tests}.test.js", env=env, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def page_data(*arguments):
    """Writes page.html, and returns the data in it, with each benchmark's metrics unpacked."""
    assay("report", "-o", "page.html", *arguments)
    text = re.search(r'<script id="data"[^>]*>(.*?)</script>', Path("page.html").read_text(), re.S)[1]
    data = json.loads(text)
    for benchmark in data["benchmarks"]:
        benchmark["metrics"] = [
            {**data["shared"][kind], "typical": typical, "values": values}
            for kind, typical, *values in benchmark["metrics"]
        ]
    return data
