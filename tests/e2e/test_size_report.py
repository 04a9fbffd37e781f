"""assay size-report: the files of a CI job, the diff and the budget."""

import csv
import json
from pathlib import Path

import pytest
from support import FIXTURES, assay, run

REFERENCE = FIXTURES / "size"
OLD, NEW = REFERENCE / "elf" / "app-v1", REFERENCE / "elf" / "app-v2"
BUCKETS = ["-c", REFERENCE / "groups.bloaty", "--buckets", "runtime,kernels"]


def report(head, *arguments, out="out", **options):
    environment = {"GITHUB_STEP_SUMMARY": "summary.md", "TMPDIR": Path.cwd()}
    return assay("size-report", "--head", head, "--out", out, *arguments, env=environment, **options)


def metadata(out="out"):
    return json.loads(Path(out, "metadata.json").read_text())


def expected_rows(name):
    with open(REFERENCE / "expected" / name) as rows:
        return [
            {k: int(v) if k.endswith("size") else v for k, v in row.items()} for row in csv.DictReader(rows)
        ]


def test_the_files_hold_what_bloaty_prints():
    Path("summary.md").write_text("earlier step\n")
    result = report(OLD, *BUCKETS, "--job", "linux", "--binary-name", "app", "--head-sha", "abc", out="a/b")
    assert result.stdout.endswith("stripped head vm size: 15,453 bytes\n")
    found = metadata("a/b")
    assert sorted(found.pop("segments_head"), key=str) == sorted(expected_rows("app-segments.csv"), key=str)
    assert found == {
        "job": "linux",
        "binary_name": "app",
        "head_sha": "abc",
        "stripped_head": 15453,
        "sections_head": expected_rows("app-sections.csv"),
        "groups_head": expected_rows("app-groups.csv"),
        "groups_head_stripped": expected_rows("stripped-groups.csv"),
        "symbols_head": expected_rows("app-shortsymbols.csv"),
    }
    full, own = Path("a/b/full.txt").read_text(), Path("a/b/head_only.txt").read_text()
    assert own == (REFERENCE / "expected" / "app-filtered.txt").read_text()
    assert (
        full
        == assay("size", *BUCKETS[:2], "-d", "groups,sections,shortsymbols", "-n", 30, "-s", "vm", OLD).stdout
    )
    summary = Path("summary.md").read_text()
    assert summary.startswith("earlier step\n## Size: `linux` / `app`")
    assert all(part in summary for part in (full, own, "**7,515 bytes**", "| `runtime` | 6,421 | 3,978 |"))
    assert sorted(path.name for path in Path().rglob("*") if path.name not in ("a", "b")) == [
        "full.txt",
        "head_only.txt",
        "metadata.json",
        "summary.md",
    ]


def test_a_base_may_be_a_binary_or_its_metadata():
    report(OLD, *BUCKETS, out="old")
    report(NEW, *BUCKETS, "--base", "old/metadata.json")
    report(NEW, *BUCKETS, "--base", OLD, out="direct")
    found = metadata()
    assert found == metadata("direct")
    assert (found["stripped_base"], found["stripped_diff"]) == (15453, 5077)
    wanted = [list(row.values()) for row in expected_rows("diff-symbols.csv")]
    assert sorted(list(row.values()) for row in found["symbols_diff"]) == sorted(wanted)
    assert "acme::runtime::arena" in Path("out/diff.txt").read_text()
    assert "| `runtime` | +4,096 | 0 |" in Path("summary.md").read_text()


@pytest.mark.parametrize(
    "budget,status",
    [
        ("20530", 0),
        ("20529", 3),
        ("21Ki", 0),
        ("20Ki", 3),
        ("+5077", 0),
        ("+5076", 3),
        ("+33%", 0),
        ("+32.5%", 3),
    ],
)
def test_an_exceeded_budget_exits_3_after_writing_everything(budget, status):
    assert report(NEW, "--base", OLD, "--budget", budget, check=False).returncode == status
    assert metadata()["stripped_head"] == 20530
    assert ("exceeded" in Path("summary.md").read_text()) == (status == 3)


def test_a_report_without_a_base_leaves_no_earlier_diff():
    report(NEW, "--base", OLD)
    report(NEW)
    assert not Path("out/diff.txt").exists()


def test_a_bucket_that_holds_nothing_is_named():
    said = report(OLD, *BUCKETS, "--buckets", "kernles").stderr
    assert said == f"assay: nothing in {OLD} falls in a bucket called 'kernles'\n"


def test_an_archive_is_reported_on_too():
    archive = REFERENCE / "elf" / "libapp.a"
    report(archive)
    run("strip", "-o", "bare.a", archive)
    total = json.loads(assay("size", "--json", "bare.a").stdout)["total"]
    assert metadata()["stripped_head"] == total["vm_bytes"] > 0


def test_without_a_configuration_the_buckets_are_namespaces():
    report(OLD)
    assert {row["groups"] for row in metadata()["groups_head"]} == {"acme", "std", "metadata", "other"}


def test_awkward_names_stay_text_in_markdown():
    run("as", "-o", "names.o", input='.globl "a|`b`<i>"\n"a|`b`<i>": .fill 32\n.size "a|`b`<i>", 32\n')
    report("names.o", "--source", "rawsymbols", "--job", "x`y")
    summary = Path("summary.md").read_text()
    assert "| a\\|\\`b\\`\\<i\\> | 32 |" in summary and "## Size: x\\`y / " in summary


@pytest.mark.parametrize(
    "arguments,status,said",
    [
        (["--strip-tool", "false"], 1, "false could not strip"),
        (["--strip-tool", "true"], 1, "true could not strip"),
        (["--strip-tool", "./nonesuch"], 1, "cannot run"),
        (["--base", "cut.json"], 1, "cut.json:2:"),
        (["--base", "other.json"], 1, "'segments_head'"),
        (["--budget", "+5"], 2, "needs --base"),
        (["--budget", "lots"], 2, "not 'lots'"),
    ],
)
def test_a_failure_is_explained_and_writes_nothing(arguments, status, said):
    Path("cut.json").write_text('{\n"job": ')
    Path("other.json").write_text("{}")
    result = report(OLD, *arguments, check=False)
    assert result.returncode == status and said in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["cut.json", "other.json"]
