"""assay bisect. Most commands here print their cost, so that no test depends on the machine's speed;
tests/unit/test_bisect_search.c has the noise."""

import json
import os
import signal

import pytest
from repositories import Repository, lines_of, wait_for
from support import need, runs_of

BY_COST = ["--metric", r"cost=cost (\d+)", "--build", "test ! -s broken", "--lean", "--no-explain"]


@pytest.fixture
def repo():
    return Repository("repo")


def history(repo, costs, broken=()):
    return [
        repo.commit(
            {"cost": f"cost {cost}\n", "broken": "yes" * (at in broken), "at": str(at)}, f"Number {at}"
        )
        for at, cost in enumerate(costs)
    ]


def bisect(repo, good, *more, command="cat cost"):
    return json.loads(repo.assay("bisect", "--json", "--good", good, *BY_COST, *more, command).stdout)


def test_it_steps_round_broken_commits_and_leaves_the_repository_alone(repo):
    commits = history(repo, [100] * 9 + [110] * 3, broken={5, 6, 10})
    repo.write({"cost": "cost 5\n", "untracked": ""})
    before = repo.state()
    found = bisect(repo, commits[0])
    assert (found["first_bad"], found["reason"]) == (commits[9], None)
    (step,) = found["steps"]
    assert (step["against"], step["ratio"]) == (commits[8], pytest.approx(1.1))
    assert found["skipped"] and all("exited with status 1" in each["reason"] for each in found["skipped"])
    assert repo.state() == before


def test_broken_commits_that_hide_the_answer_give_a_range(repo):
    commits = history(repo, [100] * 3 + [110] * 4, broken={2, 3})
    found = bisect(repo, commits[0])
    assert found["first_bad"] is None and found["candidates"] == commits[2:5]
    assert f"{commits[1]}..{commits[4]}" in found["reason"]


def test_a_commit_that_fails_or_prints_nothing_is_skipped(repo):
    commits = history(repo, [100, 100, 100, "unknown", 100, 100, 110])
    found = bisect(repo, commits[0], "--shell", command="grep -qv 4 at && cat cost")
    assert found["first_bad"] == commits[6] and commits[3] in [each["commit"] for each in found["skipped"]]


@pytest.mark.parametrize(
    "costs, reason", [([100, 150, 101], "do not differ"), ([100, 100, 50], "--improvement finds")]
)
def test_ends_that_show_no_regression_blame_nobody(repo, costs, reason):
    found = bisect(repo, history(repo, costs)[0])
    assert found["first_bad"] is None and reason in found["reason"] and found["steps"] == []


@pytest.mark.parametrize("option", [["--improvement"], ["--higher-is-better", "cost"]])
def test_a_fall_can_be_sought(repo, option):
    commits = history(repo, [100, 100, 50, 50])
    assert bisect(repo, commits[0], *option)["first_bad"] == commits[2]


def test_a_second_step_is_reported(repo):
    commits = history(repo, [100] * 2 + [115] * 3 + [140] * 2)
    found = bisect(repo, commits[0])
    assert found["first_bad"] == commits[2]
    assert [step["commit"] for step in found["steps"]] == [commits[2], commits[5]]


@pytest.mark.parametrize("merge_is_broken", [False, True])
def test_a_merge_is_followed_into_its_branch(repo, merge_is_broken):
    (good,) = history(repo, [100])
    repo.git("checkout", "-b", "topic")
    topic = [
        repo.commit({"cost": f"cost {cost}\n", "topic": str(at)}) for at, cost in enumerate([100, 120, 120])
    ]
    repo.git("checkout", "main")
    repo.commit({"at": "main"})
    repo.merge("topic")
    repo.write({"broken": "yes" * merge_is_broken})
    repo.git("commit", "--all", "--amend", "--no-edit")
    merge = repo.git("rev-parse", "HEAD")
    repo.commit({"broken": ""})
    found = bisect(repo, good)
    assert (found["first_bad"], found["steps"][0]["merge"]) == (topic[1], merge)


def test_a_merge_is_blamed_where_only_both_sides_together_are_slow(repo):
    (good,) = history(repo, [100])
    repo.git("checkout", "-b", "topic")
    repo.commit({"left": ""})
    repo.git("checkout", "main")
    repo.commit({"right": ""})
    merge = repo.merge("topic")
    command = "test -e left -a -e right && echo cost 200 || echo cost 100"
    assert bisect(repo, good, "--shell", command=command)["first_bad"] == merge


def test_the_good_end_may_lie_on_a_second_parent_or_another_branch(repo):
    history(repo, [100])
    repo.git("checkout", "-b", "release")
    good = repo.commit({"release": ""})
    repo.git("checkout", "main")
    culprit = repo.commit({"cost": "cost 120\n"})
    repo.commit({"at": "later"})
    assert bisect(repo, good)["first_bad"] == culprit
    repo.merge("release")
    assert bisect(repo, good)["first_bad"] == culprit


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_it_resumes_without_measuring_again(repo, here, number):
    commits = history(repo, [100] * 5 + [110] * 3)
    stop = f"test $(wc -l < {here}/runs) = 60 && touch {here}/waits && sleep 100"
    command = f"echo >> {here}/runs; {stop}; cat cost"
    before = repo.state()
    first = repo.start("bisect", "--good", commits[0], *BY_COST, "--shell", command)
    wait_for(here / "waits")
    os.killpg(first.pid, number)
    assert ("resumes" in first.communicate()[1]) == (number == signal.SIGINT)
    assert first.returncode == -number and repo.state() == before
    assert bisect(repo, commits[0], "--shell", command=command)["first_bad"] == commits[5]
    in_two_parts = len(lines_of(here / "runs"))
    bisect(repo, commits[0], "--shell", command=command)
    afresh = len(lines_of(here / "runs")) - in_two_parts
    # The batch in hand is lost only to a kill; each commit is warmed up again.
    assert afresh > 60 and in_two_parts <= afresh + (10 if number == signal.SIGINT else 30)


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["--good", "nowhere"], 1, "unknown revision 'nowhere'"),
        (["--good", "HEAD", "--bad", "HEAD~"], 1, "ancestor"),
        (["--good", "HEAD"], 1, "the same commit"),
        (["--good", "HEAD~", "--build", "echo no luck; false"], 1, "no luck"),
        (["--good", "HEAD~", "--metric", "nothing"], 1, "these were: wall_ns"),
        (["--good", "HEAD~", "cat"], 2, "one pair of quotes"),
        ([], 2, "--good"),
    ],
)
def test_bad_input_is_named(repo, words, status, message):
    history(repo, [100, 110])
    result = repo.assay("bisect", *words, "true", check=False)
    assert result.returncode == status and message in result.stderr


def test_a_shallow_clone_that_has_both_ends_but_not_the_way_between_is_named(repo, here):
    repo.git("tag", "good", history(repo, [100, 100, 110, 110])[0])
    repo.git("clone", "--depth=1", f"file://{repo.path}", here / "shallow")
    shallow = Repository("shallow")
    shallow.git("fetch", "--depth=1", "origin", "tag", "good")
    assert "shallow clone" in shallow.assay("bisect", "--good", "good", "true", check=False).stderr


def compiled_history(repo, lines, subject="A change"):
    source = "volatile unsigned x;\n__attribute__((noinline)) void work(void)\n{\n%s\n}\n"
    source += "int main(void) { work(); }\n"
    return [repo.commit({"a.c": source % line, "at": str(at)}, subject) for at, line in enumerate(lines)]


def test_growth_is_found_and_explained_with_its_diff(repo, here):
    commits = compiled_history(repo, ["x++;"] * 2 + ["x += 7;\n" * 200] * 2, "\x1b[31mGrow <b>%s")
    words = [
        "--good",
        commits[0],
        "--build",
        f"{need('gcc')} -O1 a.c",
        "--metric",
        "size",
        "-o",
        here / "r.assay",
    ]
    shown = repo.assay("bisect", *words, "./a.out").stdout
    assert shown.startswith(f"{commits[2]} is the first bad commit\n") and "?[31mGrow <b>%s" in shown
    assert "work grew" in shown and "+x += 7;" in shown
    assert {found["tags"]["commit"] for found in runs_of("r.assay")} == set(commits[1:3])


def test_one_percent_is_found_by_simulation(repo):
    need("valgrind")
    commits = compiled_history(
        repo, [f"for (int i = 0; i < {n}; i++) x++;" for n in (1000000, 1000000, 1010000)]
    )
    words = ["--json", "--simulate", "--good", commits[0], "--build", f"{need('gcc')} -O1 -g a.c"]
    found = json.loads(repo.assay("bisect", *words, "./a.out").stdout)
    assert (found["first_bad"], found["metric"]) == (commits[2], "simulated.instructions")
    (cause, *_) = found["explanation"]["benchmarks"][0]["causes"]
    assert cause["subject"] == "work" and "+for (int i = 0; i < 1010000" in cause["diff"]


@pytest.mark.statistical
def test_time_is_the_usual_metric(repo):
    commits = [repo.commit({"pause": pause, "at": str(at)}) for at, pause in enumerate(["0", "0.1"])]
    words = ["--json", "--no-explain", "--good", commits[0], "--shell", "sleep $(cat pause)"]
    found = json.loads(repo.assay("bisect", *words).stdout)
    assert (found["first_bad"], found["metric"]) == (commits[1], "wall_ns")
