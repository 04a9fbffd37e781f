"""`assay history`, on recordings whose figures are chosen, and on real builds."""

import json
import random
import shutil
from pathlib import Path

import pytest
from support import CONDA, ROOT, assay, browse, need, run
from synthetic import framed

DAY = 86_400 * 10**9
NIGHTS = 40


def git(*words, **options):
    who = ("-c", "user.name=T", "-c", "user.email=t@example.invalid")
    return run(need("git"), *who, *words, **options).stdout.strip()


def make_repository(folder, subjects):
    """Its commits, oldest first. Their dates run backwards, so that only ancestry gives the order."""
    git("init", "-q", "-b", "main", folder)
    stream = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.invalid> {1_700_000_000 - 60 * i} +0000\n"
        f"data {len(subject.encode())}\n{subject}\n"
        for i, subject in enumerate(subjects)
    )
    git("-C", folder, "fast-import", "--quiet", input=stream)
    return git("-C", folder, "rev-list", "--reverse", "main").split()


@pytest.fixture
def commits():
    return make_repository("repo", [f"Change {i} <b>|\x1b[31m" for i in range(NIGHTS)])


def night(path, day, times, commit=None, status=0, **host):
    conditions = {"host.cpu": "Model A", **{f"host.{key}": value for key, value in host.items()}}
    with open(path, "ab") as out:
        for name, wall_ns in times.items():
            opening = {"id": f"{path}{name}{day}", "name": name, "command": [name]}
            tags = {"commit": commit} if commit else {}
            started = 1_750_000_000 * 10**9 + day * DAY
            out.write(framed("run", format="assay", version=1, **opening, tags=tags, started_unix_ns=started))
            out.write(framed("conditions", values=conditions))
            out.write(framed("start", t=0, pid=1))
            out.write(framed("end", t=round(wall_ns), status=status, records=3))


def nights(commits, levels, day=lambda i: i, host=lambda i: {}):
    """One file for each commit. `levels` gives each benchmark's time at a commit, in ms; the noise is 1%."""
    noise = random.Random(7)
    for i, commit in enumerate(commits):
        times = {name: level(i) * noise.gauss(1e6, 1e4) for name, level in levels.items()}
        night(f"{i:02}.assay", day(i), times, commit, **host(i))


def files():
    return sorted(Path().glob("*.assay"), key=lambda path: path.name[::-1])


def history(*options):
    return json.loads(assay("history", "--json", *options, *files()).stdout)


def changes(found):
    return {b["name"]: [(c["kind"], c["commit"]) for c in b["changes"]] for b in found["benchmarks"]}


def step(at, ratio=1.2):
    return lambda i: 100 * (ratio if i >= at else 1)


def test_a_backfilled_history_is_in_the_order_of_the_repository(commits):
    nights(commits, {"b": step(25)}, day=lambda i: -i)
    found = history("--repo", "repo", "--points")
    (change,) = found["benchmarks"][0]["changes"]
    assert (change["metric"], change["commit"], change["verdict"]) == ("wall_ns", commits[25], "worse")
    assert change["ratio"] == pytest.approx(1.2, abs=0.015)
    assert [point["commit"] for point in found["benchmarks"][0]["points"]] == commits
    inside = assay("history", "--json", *(path.resolve() for path in files()), cwd="repo")
    assert changes(json.loads(inside.stdout)) == changes(found)


def test_short_ids_and_tags_name_commits(commits):
    git("-C", "repo", "tag", "-a", "-m", "A release", "v2", commits[20])
    nights([("v2" if i == 20 else commit[:9]) for i, commit in enumerate(commits)], {"b": step(20)})
    assert changes(history("--repo", "repo")) == {"b": [("step", commits[20])]}


def test_without_the_repository_time_gives_the_order(commits):
    nights(commits, {"b": step(25)})
    found = history()
    assert (found["order"], changes(found)) == ("time", {"b": [("step", commits[25])]})
    assert "--repo" in found["warnings"][0]


def test_runs_without_a_commit_are_placed_by_their_file():
    nights([None] * NIGHTS, {"a": step(12), "b": step(12)})
    (finding,) = history()["findings"]
    assert (finding["commit"], finding["file"], len(finding["changes"])) == (None, "12.assay", 2)


def test_one_file_and_copies_of_runs_give_the_same_answer(commits):
    nights(commits, {"b": step(25)})
    expected = history("--repo", "repo")["benchmarks"][0]
    assay("merge", "-o", "zz.assay", *files())
    for inputs in (["zz.assay"], files()):
        (found,) = json.loads(assay("history", "--json", "--repo", "repo", *inputs).stdout)["benchmarks"]
        assert found["measured_points"] == NIGHTS
        assert found["changes"][0]["ratio"] == expected["changes"][0]["ratio"]


def test_steps_at_one_commit_are_one_finding_and_an_outlier_is_none(commits):
    levels = {name: step(15, 1.05) for name in "abcde"}
    levels.update(faster=step(30, 0.5), spike=lambda i: 900 if i in (20, NIGHTS - 1) else 100)
    nights(commits, levels)
    found = history("--repo", "repo")
    assert [(f["commit"], len(f["changes"])) for f in found["findings"]] == [
        (commits[15], 5),
        (commits[30], 1),
    ]
    spike = found["benchmarks"][-1]
    assert (spike["name"], spike["changes"], spike["unconfirmed"]) == ("spike", [], ["wall_ns"])


def test_slow_drift_is_reported_as_that(commits):
    nights(commits, {"b": lambda i: 100 + i / 4})
    (change,) = history("--repo", "repo")["benchmarks"][0]["changes"]
    assert (change["kind"], change["range"]) == ("drift", [commits[0], commits[-1]])
    assert change["ratio"] == pytest.approx(1.1, abs=0.02)


@pytest.mark.parametrize("key", ["cpu", "name"])
def test_a_change_of_machine_is_marked_and_blames_no_commit(commits, key):
    nights(commits, {"b": step(20, 1.5)}, host=lambda i: {key: "new" if i >= 20 else "old"})
    found = history("--repo", "repo")
    assert changes(found) == {"b": [("machine", commits[20])]}
    assert found["benchmarks"][0]["changes"][0]["verdict"] is None
    assert changes(history("--repo", "repo", "--one-machine")) == {"b": [("step", commits[20])]}


def test_a_step_is_found_once_in_a_pool_of_runners_with_ever_new_names(commits):
    levels = {"b": lambda i: step(21)(i) * (1.6 if i % 2 else 1)}
    nights(commits, levels, host=lambda i: {"cpu": "AB"[i % 2], "name": f"runner-{i}"})
    assert changes(history("--repo", "repo")) == {"b": [("machine", commits[1]), ("step", commits[21])]}


def test_the_text_says_what_to_bisect_and_what_else_changed(commits):
    nights(commits[::3], {"b": step(7)}, host=lambda i: {"kernel": "6.2" if i >= 7 else "6.1"})
    night("failing.assay", 99, {"b": 1}, commits[-1], status=256)
    text = assay("history", "--repo", "repo", *files()).stdout
    assert f"Step at {commits[21][:10]} Change 21 <b>|" in text and "\x1b" not in text
    assert (
        f"Any of 3 commits may be the cause: assay bisect --good {commits[18][:10]} --bad {commits[21][:10]}"
        in text
    )
    assert "from Linux 6.1 to Linux 6.2" in text and "b has had no successful run since" in text
    assert "<b>" not in assay("history", "--markdown", "--repo", "repo", *files()).stdout.replace("\\<", "")


def test_a_step_between_nights_of_one_commit_is_not_laid_on_it(commits):
    nights([commits[3]] * 20, {"b": step(10)})
    assert "its code is not the cause" in assay("history", "--repo", "repo", *files()).stdout


def test_commits_that_the_repository_lacks_are_named(commits):
    nights([*commits[:-2], "f" * 40, "--output=x\nmain"], {"b": step(25)})
    found = history("--repo", "repo")
    assert changes(found) == {"b": [("step", commits[25])]}
    assert "lacks 2 of the commits" in found["warnings"][0]


def test_bad_input_is_named(commits):
    nights(commits[:2], {"b": step(1)})
    Path("notes.txt").write_text("no recording")
    Path("empty").mkdir()
    for options, cause in [
        (["--repo", "empty"], "not a git repository"),
        (["--repo", "absent"], "absent"),
        (["--metric", "wal_ns"], "no run has the metric 'wal_ns'"),
        (["notes.txt"], "notes.txt is not an assay recording"),
    ]:
        result = assay("history", *options, *files(), check=False)
        assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr


def test_growth_in_code_is_found_in_sealed_runs_of_real_builds(commits):
    for i, commit in enumerate(commits[:5]):
        Path("app.c").write_text(f'int main(void) {{}} __asm__(".text; .fill {16_000 if i >= 3 else 0}");')
        run(need("gcc"), "app.c", "-o", "app")
        assay("run", "--seal", "--tag", f"commit={commit}", "-o", f"{i}.assay", "--", "./app")
    Path("app").unlink()
    found = history("--repo", "repo", "--metric", "code.text_bytes")
    (change,) = found["benchmarks"][0]["changes"]
    assert change["commit"] == commits[3] and change["after"] - change["before"] == pytest.approx(
        16_000, abs=32
    )


def test_the_search_for_a_step_in_size_follows_size(commits):
    for i, commit in enumerate(commits[:10:2]):
        Path("app.c").write_text(f'int main(void) {{}} __asm__(".text; .fill {0 if i >= 3 else 16_000}");')
        run(need("gcc"), "app.c", "-o", "app")
        assay("run", "--seal", "--tag", f"commit={commit}", "-o", f"{i}.assay", "--", "./app")
    options = ["--repo", "repo", *files()]
    hint = f"--good {commits[4][:10]} --bad {commits[6][:10]} --metric code.text_bytes --improvement"
    assert hint in assay("history", "--metric", "code.text_bytes", *options).stdout
    assay("report", "-o", "page.html", *options)
    browse("size_step")


def test_a_step_of_one_percent_in_simulated_instructions_is_found_among_few_commits(commits):
    need("valgrind")
    Path("app.c").write_text("int main(int n, char **v) { for (volatile int i = atoi(v[1]); i; i--) {} }")
    run(need("gcc"), "-include", "stdlib.h", "app.c", "-o", "app")
    for i, commit in enumerate(commits[:4]):
        naming = ("--name", "app", "--tag", f"commit={commit}", "-o", f"{i}.assay")
        assay("run", "--simulate", *naming, "--", "./app", 1_010_000 if i >= 2 else 1_000_000)
    (change,) = history("--repo", "repo")["benchmarks"][0]["changes"]
    assert (change["metric"], change["commit"]) == ("simulated.instructions", commits[2])
    assert change["ratio"] == pytest.approx(1.01, abs=0.001)


def test_the_nightly_workflow_passes_actionlint():
    actionlint = need(shutil.which("actionlint") or CONDA / "bin" / "actionlint")
    assert run(actionlint, ROOT / "docs" / "examples" / "nightly.yml").stdout == ""


def import_nights(results):
    """`results` gives a night's seconds and exit code for each command."""
    noise = random.Random(3)
    for i in range(20):
        rows = [
            {"command": name, "times": [seconds * noise.gauss(1, 0.01)], "exit_codes": [code]}
            for name, (seconds, code) in results(i).items()
        ]
        Path(f"{i:02}.json").write_text(json.dumps({"results": rows}))
    assay("import", "-o", "all.assay", *sorted(Path().glob("*.json")))


def test_files_that_were_imported_together_keep_their_names():
    import_nights(lambda i: {"a": (step(12)(i), 0), **({"late": (step(12, 50)(i), 0)} if i > 2 else {})})
    assert [finding["file"] for finding in history()["findings"]] == ["12.json"]
    assert "50×" in assay("history", "all.assay").stdout


def test_a_command_that_begins_to_give_up_early_is_not_called_better():
    import_nights(lambda i: {"broke": (0.001, 1) if i >= 12 else (1, 0), "grep": (step(12)(i), 1)})
    assert changes(history()) == {"broke": [], "grep": [("step", None)]}
    assert "broke has had no successful run since 12.json" in assay("history", "all.assay").stdout


def test_time_stands_for_the_results_of_a_harness():
    for i in range(20):
        Path(f"{i:02}.txt").write_text(
            f"BenchmarkX-2 1000 {step(12)(i) + i % 3} ns/op {step(5, 2)(i)} B/op\n"
        )
    assay("import", "-o", "all.assay", *sorted(Path().glob("*.txt")))
    assert [finding["file"] for finding in history("--metric", "time")["findings"]] == ["12.txt"]


def test_a_benchmark_that_has_stopped_running_is_named(commits):
    nights(commits, {"flat": step(NIGHTS)})
    assert "latest commit" not in assay("history", "--repo", "repo", *files()).stdout
    night("more.assay", 5, {"gone": 1e8}, commits[5])
    text = assay("history", "--repo", "repo", *files()).stdout
    assert f"1 benchmark has no run at the latest commit; the last of gone is at {commits[5][:10]}." in text
