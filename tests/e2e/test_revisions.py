"""bench --git and suite --git."""

import json
import os
import shutil
import signal

import pytest
from repositories import Repository, lines_of, wait_for
from support import assay, need, runs_of

PROGRAM = """#include <stdio.h>
__attribute__((noinline)) unsigned steady(unsigned x)
{
    return x * %d + 1;
}

__attribute__((noinline)) unsigned churn(unsigned x)
{
%s
    return x;
}

int main(int argc, char **argv)
{
    printf("%%u\\n", steady(churn(argc)));
}
"""


@pytest.fixture
def repo():
    made = Repository("repo")
    made.commits = [made.commit({"word": word + "\n"}, f"Say {word}") for word in ("old", "new")]
    return made


def seen_by(repo, here, range_, *more, script="cat word", **options):
    """What the script prints in the base and in the head."""
    for name in ("seen", "r.assay"):
        (here / name).unlink(missing_ok=True)
    command = f"{{ {script}; }} >> {here}/seen"
    words = ["--git", range_, "--sequential", "-w0", "-r1", "-o", here / "r.assay", "--shell", command]
    repo.assay("bench", *words, *more, **options)
    return lines_of(here / "seen")


def test_each_revision_is_built_run_and_tagged(repo, here):
    before = repo.state()
    seen = seen_by(repo, here, "HEAD~..HEAD", "--build", "tr a-z A-Z < word > built", script="cat built")
    assert seen == ["OLD", "NEW"]
    base, head = runs_of("r.assay")
    assert [base["tags"]["commit"], head["tags"]["commit"]] == repo.commits
    assert base["cwd"] != head["cwd"] and len(base["cwd"]) == len(head["cwd"])
    assert repo.state() == before


def test_every_command_is_compared_with_itself(repo, here):
    repo.assay("bench", "--git", "HEAD~..HEAD", "-r3", "-o", here / "r.assay", "cat word", "true")
    pairings = json.loads(assay("compare", "--json", "r.assay").stdout)["benchmarks"]
    assert [pairing["name"] for pairing in pairings] == ["cat word", "true"]


def test_hooks_and_pwd_are_those_of_each_copy(repo, here):
    more = ["--setup", "cp word set-up", "--prepare", "cp set-up prepared"]
    assert seen_by(repo, here, "HEAD~..HEAD", *more, script="cat prepared") == ["old", "new"]
    shown = repo.assay("bench", "--git", "HEAD~..HEAD", "-r1", "--show-output", "printenv PWD").stdout
    assert len(set(shown.split())) == 2 and str(repo.path) not in shown


@pytest.mark.parametrize("range_", ["HEAD", "HEAD..", "main..."])
def test_without_a_head_it_is_the_working_tree_as_it_stands(repo, here, range_):
    repo.commit({".gitignore": "ignored\n*.assay\n", "gone": "gone\n"})
    repo.write({"word": "staged\n"})
    repo.git("add", "word")
    repo.write({"word": "edited\n", "untracked": "untracked\n", "ignored": "ignored\n", "x.assay": ""})
    (repo.path / "gone").unlink()
    before = repo.state()
    seen = seen_by(repo, here, range_, script="cat word untracked ignored gone; true")
    assert seen == ["new", "gone", "edited", "untracked"]
    tags = runs_of("r.assay")[1]["tags"]
    assert "commit" not in tags and tags["parent"] == repo.git("rev-parse", "HEAD")
    assert repo.state() == before


def test_a_clean_working_tree_is_its_commit(repo, here):
    seen_by(repo, here, "HEAD~")
    assert runs_of("r.assay")[1]["tags"]["commit"] == repo.commits[1]


def test_three_dots_start_from_the_fork(repo, here):
    repo.git("checkout", "-b", "topic", "HEAD~")
    repo.commit({"word": "topic\n"})
    assert seen_by(repo, here, "main...topic") == ["old", "topic"]


def test_a_subfolder_is_the_same_subfolder_of_each_copy(repo, here):
    for word in ("one", "two"):
        repo.commit({"a b/word": word + "\n"})
    assert seen_by(repo, here, "HEAD~..HEAD", "--build", "test -f ../word", folder="a b") == ["one", "two"]


def test_builds_are_cached_by_tree_and_script(repo, here):
    def builds(range_, script="true", *more):
        (here / "builds").unlink(missing_ok=True)
        seen_by(repo, here, range_, "--build", f"{script}; echo >> {here}/builds", *more)
        return len(lines_of(here / "builds"))

    assert builds("HEAD~..HEAD") == 2
    repo.commit({}, "The same files")
    assert builds("HEAD~2..HEAD", "true", "--setup", "touch more") == 0
    assert builds("HEAD~2..HEAD", ":") == 2
    assert builds("HEAD~2..HEAD", ":", "--cleanup", "rm word") == 0
    assert builds("HEAD~2..HEAD", ":", "--cache-size", "0") == 2
    assert list(repo.cache.rglob("word")) == []


def test_submodules_are_at_the_commit_that_each_revision_names(repo, here):
    inner, library = Repository("inner"), Repository("library")
    inner.commit({"word": "inner\n"})
    library.git("submodule", "add", inner.path, "inner")
    library.commit({"word": "first\n"})
    repo.git("submodule", "add", library.path, "lib/x")
    repo.git("submodule", "update", "--init", "--recursive")
    repo.commit({})
    checkout = Repository(repo.path / "lib/x")
    checkout.commit({"word": "second\n"})
    repo.commit({})
    checkout.write({"word": "edited\n"})
    before, script = repo.state(), "cat lib/x/word lib/x/inner/word"
    assert seen_by(repo, here, "HEAD~..HEAD", script=script) == ["first", "inner", "second", "inner"]
    assert seen_by(repo, here, "HEAD", script=script) == ["second", "inner", "edited", "inner"]
    assert repo.state() == before


def test_a_linked_worktree_and_a_bare_clone_work(repo, here):
    repo.git("worktree", "add", here / "linked", "HEAD~")
    assert seen_by(Repository("linked"), here, "main") == ["new", "old"]
    repo.git("clone", "--bare", ".", here / "bare")
    assert seen_by(Repository("bare"), here, "main~..main") == ["old", "new"]


def test_a_build_cannot_reach_the_repository_through_git(repo, here):
    before = repo.state()
    seen_by(repo, here, "HEAD~..HEAD", "--build", "git tag made; true", env={"GIT_DIR": repo.path / ".git"})
    assert repo.state() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_build_that_was_cut_short_is_made_again(repo, here, number):
    script = f"test -e {here}/began || {{ touch {here}/began; sleep 100; }}; cp word built"
    before = repo.state()
    first = repo.start("bench", "--git", "HEAD~", "--build", script, "cat built")
    wait_for(here / "began")
    os.killpg(first.pid, number)
    first.communicate()
    assert first.returncode == -number and repo.state() == before
    assert seen_by(repo, here, "HEAD~", "--build", script, script="cat built") == ["old", "new"]


def test_two_at_once_share_the_builds(repo, here):
    script = f"echo >> {here}/builds; sleep 0.2; cp word built"
    both = [repo.start("bench", "--git", "HEAD~..HEAD", "--build", script, "-r2", "cat built") for _ in "ab"]
    errors = [each.communicate()[1] for each in both]
    assert [each.returncode for each in both] == [0, 0], errors
    assert len(lines_of(here / "builds")) == 2


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["--git", "nowhere..HEAD"], 1, "unknown revision 'nowhere'"),
        (["--git=--all..HEAD"], 1, "unknown revision '--all'"),
        (["--git", "HEAD~..HEAD", "--build", "echo no such luck; exit 7"], 1, "ends:\nno such luck"),
        (["--git", "HEAD~..HEAD", "--build", "./untracked.sh"], 1, "needs an absolute path"),
        (["--git", "HEAD~..HEAD", "cat untracked.sh"], 1, "needs an absolute path"),
        (["--git", "HEAD~..HEAD", "--build", "exit 7", "-o", "word"], 1, "word exists"),
        (["--build", "make"], 2, "need --git"),
        (["--git", "..HEAD"], 2, "needs a base"),
    ],
)
def test_bad_input_is_named(repo, words, status, message):
    repo.write({"untracked.sh": ""})
    result = repo.assay("bench", "-r1", *words, "true", check=False)
    assert result.returncode == status and message in result.stderr


def test_a_shallow_clone_and_a_missing_repository_are_named(repo, here):
    repo.git("clone", "--depth=1", f"file://{repo.path}", here / "shallow")
    result = Repository("shallow").assay("bench", "--git", f"{repo.commits[0]}..HEAD", "true", check=False)
    assert result.returncode == 1 and "shallow clone" in result.stderr
    assert "not a git repository" in assay("bench", "--git", "main", "true", check=False).stderr


def test_branch_names_and_subjects_stay_text(repo, here):
    branch = "a$(touch${IFS}x);`y`<b>'é"
    repo.git("checkout", "-b", branch)
    repo.commit({"word": "odd\n"}, "\x1b[31m<script>%s$(touch x)")
    assert seen_by(repo, here, f"main..{branch}") == ["new", "odd"]
    shown = assay("compare", "r.assay").stdout
    assert "\x1b" not in shown and "[31m<script>%s$(touch x)" in shown
    assert "<script>" not in assay("compare", "--markdown", "r.assay").stdout
    assert list(here.rglob("x")) == []


def test_a_suite_runs_in_both_and_resumes_only_the_same_files(repo, here):
    benchmark = {"name": "b", "command": ["sh", "-c", f"cat built >> {here}/seen"], "runs": 2}
    (here / "suite.json").write_text(json.dumps({"benchmarks": [benchmark]}))
    words = [
        "suite",
        "--git",
        "HEAD~",
        "--build",
        "cp word built",
        "-o",
        here / "r.assay",
        here / "suite.json",
    ]
    repo.write({"word": "edited\n"})
    repo.assay(*words)
    repo.assay(*words, "--resume")
    assert sorted(lines_of(here / "seen")) == ["edited", "edited", "old", "old"]
    assert {found["tags"].get("commit") for found in runs_of("r.assay")} == {repo.commits[0], None}
    repo.write({"word": "edited again\n"})
    assert "revisions" in repo.assay(*words, "--resume", check=False).stderr


def test_a_cause_shows_the_lines_of_its_function_and_no_others(repo, here):
    steps = "\n".join(f"    x = x * {n}u + (x >> {n % 31 + 1});" for n in range(1001, 1401, 2))
    repo.commit({"src/a.c": PROGRAM % (3, "    x += 1; /* ``` */")})
    repo.commit({"src/a.c": PROGRAM % (77, steps)})
    build = f"{need('gcc')} -O1 -g src/a.c -o app"
    repo.assay("bench", "--git", "HEAD~..HEAD", "--build", build, "-r2", "-o", here / "r.assay", "./app")
    shutil.rmtree(repo.cache)
    (pairing,) = json.loads(assay("compare", "--json", "r.assay").stdout)["benchmarks"]
    (diff,) = [cause["diff"] for cause in pairing["causes"] if cause["subject"] == "churn"]
    assert "-    x += 1;" in diff and "+    x = x * 1001u" in diff and "77 + 1" not in diff
    assert "+    x = x * 1001u" in assay("compare", "r.assay").stdout
    assert "```diff\n@@ -7,5 +7,204 @@\n" in assay("compare", "--markdown", "r.assay").stdout
    (here / "churn.diff").write_text(diff)
    repo.git("checkout", "HEAD~")
    repo.git("apply", "--check", here / "churn.diff")


def test_the_folders_are_no_cause(repo, here):
    repo.commit({"main.c": "int f(void); int main(void) { return f(); }", "f.c": "int f(void) { return 0; }"})
    repo.commit({"word": "newer\n"})
    gcc = need("gcc")
    build = f'{gcc} -g -shared -fPIC f.c -o libf.so && {gcc} -g main.c -L. -lf -Wl,-rpath,"$PWD" -o app'
    command = 'exec "$PWD/app" "$PWD/word"'
    repo.assay(
        "bench", "--git", "HEAD~..HEAD", "--build", build, "-r3", "-o", "../r.assay", "--shell", command
    )
    shown = assay("compare", "--all", "r.assay").stdout
    assert str(repo.cache) not in shown and "libf" not in shown


def test_a_command_that_would_run_one_program_for_every_revision_is_refused(repo, here):
    repo.commit({".gitignore": "app\n"})
    app = shutil.copy("/bin/true", repo.path / "app")
    build = ["--build", "cp /bin/true app"]
    bench = ["bench", "--git", "HEAD~..HEAD", *build, "-r1", "-f", "-o", here / "r.assay"]
    (here / "suite.json").write_text(json.dumps({"benchmarks": [{"name": "a", "command": [str(app)]}]}))
    for words in (
        [*bench, app],
        [*bench, "app"],
        [*bench, f"env {app} word"],
        [*bench, "--shell", "app > /dev/null"],
        ["suite", "--git", "HEAD~..HEAD", *build, "-o", here / "s.assay", here / "suite.json"],
        ["bisect", "--good", "HEAD~", *build, app],
    ):
        result = repo.assay(*words, env={"PATH": f"{repo.path}:{os.environ['PATH']}"}, check=False)
        assert result.returncode == 1 and "every revision would run the same program" in result.stderr
    for command in ("./app", f"./app {app}", "cat word"):
        assert repo.assay(*bench, command).stderr == ""
    for command in (shutil.copy(app, here / "app"), f"cat {repo.path}/word"):
        assert repo.assay(*bench, command).stderr.count("the same file for every revision") == 1


def test_a_cache_among_the_users_own_builds_leaves_them_alone(repo, here):
    own = {"builds/.gitignore": "*.o\n", "builds/0123456789abcdef/app": "mine\n"}
    repo.commit(own)
    seen_by(repo, here, "HEAD~2", "--cache", ".")
    assert repo.git("status", "--porcelain") == ""
    assert runs_of("r.assay")[1]["tags"]["commit"] == repo.git("rev-parse", "HEAD")
    seen_by(repo, here, "HEAD~2", "--cache", ".", "--cache-size", "0.000000001")
    assert {name: (repo.path / name).read_text() for name in own} == own
    assert sorted(os.listdir(repo.path / "builds")) == [".gitignore", "0123456789abcdef"]


def test_an_edit_is_known_whichever_revision_was_built_first(repo, here):
    for steps in (100_000, 900_000):
        loop = f"    for (volatile int i = 0; i < {steps}; i++)\n        x = x * 3 + 1;"
        repo.commit({"a.c": PROGRAM % (3, loop)})
    need("valgrind")
    words = ["--build", f"{need('gcc')} -O1 -g a.c -o app", "-r1", "-f", "-o", here / "r.assay", "./app"]
    repo.assay("bench", "--git", "HEAD~..HEAD~", *words)
    repo.assay("bench", "--git", "HEAD~..HEAD", "--simulate", *words)
    (pairing,) = json.loads(assay("compare", "--json", "r.assay").stdout)["benchmarks"]
    cause = pairing["causes"][0]
    assert cause["subject"] == "churn" and cause["text"].endswith("it was edited")
