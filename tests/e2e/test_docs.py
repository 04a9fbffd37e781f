"""The manual's commands run, the tutorial finds what it says, and links lead somewhere."""

import json
import os
import re
from pathlib import Path

import pytest
from support import ASSAY, ROOT, assay, need, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
FOLDERS_OF_SOURCE = [
    "analyzer",
    "bench",
    "common",
    "launcher",
    "packaging",
    "preload",
    "scripts",
    "tests/e2e",
]


def blocks_of(page, language):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    return "".join(text for kind, text in blocks if kind == language)


def follow(page):
    commands = blocks_of(page, "sh")
    for program in re.findall(r"arm-none-eabi-gcc|valgrind", commands.replace("--simulate", "valgrind")):
        need(program)
    result = run("bash", "-ec", commands, check=False, env={"PATH": f"{ASSAY.parent}:{os.environ['PATH']}"})
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "sh") and page != TUTORIAL], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run_in_order(page):
    follow(page)


def test_the_tutorial_finds_what_it_says():
    """It claims nothing of wall time, and CPU time grows several times over, so no load can hide it."""
    Path("docs").symlink_to(ROOT / "docs")
    result = follow(TUTORIAL)
    assert result.stdout.startswith("20000\n") and "old/words  exit 0" in result.stderr
    for finding in (
        r"^  CPU time .* worse$",
        r"^  1\. hash \(words\.c:13\) takes .* more a run.*; it was edited$",
        r"^ +self +total +samples .*\n.*%.* libc\.so",
    ):
        assert re.search(finding, blocks_of(TUTORIAL, ""), re.M)
        assert re.search(finding, result.stdout, re.M), result.stdout
    assert result.stdout.endswith("status 3\n")

    # The edit changes the size by a few bytes in half a megabyte.
    assert not re.search(r" 0% +exact +(better|worse)", result.stdout)

    os.chdir("build/tutorial")
    assert run("new/words", input=Path("input").read_text()).stdout == "20000\n"
    (benchmark,) = json.loads(assay("compare", "--json", "ab.assay").stdout)["benchmarks"]
    assert json.dumps(benchmark["causes"][0]["text"]) in Path("ab.html").read_text()

    # The same is found when no recording is kept.
    Path("tmp").mkdir()
    commands = ["old/words", "new/words"]
    unkept = assay(
        "bench", "--profile", "-r", 10, "-i", "input", *commands, env={"TMPDIR": Path.cwd() / "tmp"}
    )
    assert "  1. hash (words.c:13) takes" in unkept.stderr and os.listdir("tmp") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_are_only_shown_use_options_that_exist(page):
    shown = re.sub("'[^']*'", "", blocks_of(page, "console").replace("\\\n", ""))
    for command, words in re.findall(r"^\$ assay ([a-z-]+)(.*)", shown, re.M):
        options = re.findall(r" (--[a-z][a-z-]*)", words.partition(" -- ")[0])
        assert set(options) <= set(re.findall(r"--[a-z-]+", assay(command, "--help").stdout))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_source_names_only_pages_that_exist():
    found = run("grep", "-rIoh", r"docs/[a-z]*\.md", *FOLDERS_OF_SOURCE, cwd=ROOT).stdout.split()
    assert [name for name in found if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
