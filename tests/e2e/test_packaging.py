"""What a stranger installs: the package, the tarball, a fresh clone, the man pages and completion."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import ASSAY, PREFIX, ROOT, assay, missing, need, run, unprivileged

COMMANDS = re.findall(r"^  ([a-z][a-z-]*) ", assay("--help").stdout.partition("Commands:")[2], re.M)
PERF_COMMANDS = re.search(r"\S+\|\S+", assay("perf", "--help").stdout)[0].split("|")
EVERY_HELP = [
    "assay",
    *(f"assay {name}" for name in COMMANDS),
    *(f"assay perf {name}" for name in PERF_COMMANDS),
]


def assert_does_the_main_job(program):
    Path("p.c").write_text("int main(void) { return 0; }\n")
    user = {**unprivileged(), "env": {"PATH": "/usr/bin:/bin"}}
    assert run(program, "run", "--seal", "-o", "build.assay", "--", "cc", "p.c", **user).stderr == ""
    summary = run(program, "show", "build.assay", **user).stdout
    assert re.search(r"ms .* MiB .* MiB .*─ cc1", summary) and "No figures" not in summary


def pack(generator, *options, **how):
    config = PREFIX / "CPackConfig.cmake"
    return run(need("cpack"), "-G", generator, "--config", config, "-B", Path.cwd(), *options, **how)


def test_the_package_works_names_its_dependencies_and_follows_debians_policy():
    need("dpkg-shlibdeps")
    pack("DEB", env={"DEBFULLNAME": "Pat Packer", "DEBEMAIL": "pat@packer.test"})
    (package,) = Path().glob("assay_*.deb")
    depends = run("dpkg-deb", "-f", package, "Depends").stdout
    assert all(library in depends for library in ("libc6", "libelf1", "libjansson4"))
    run("dpkg-deb", "-x", package, "root")
    assert_does_the_main_job("root/usr/bin/assay")
    assert os.listdir("root/usr/bin") == ["assay"]
    assert sorted(os.listdir("root/usr/libexec/assay/compat")) == [
        "bloaty",
        "hyperfine",
        "orun",
        "perf",
        "time",
    ]
    for path in (
        "share/man/man1/assay-run.1.gz",
        "share/zsh/vendor-completions/_assay",
        "include/assay/region.h",
    ):
        assert Path("root/usr", path).is_file()
    assert re.findall("^E: .*", run(need("lintian"), package, check=False).stdout, re.M) == []


def test_the_tarball_works_wherever_it_is_moved():
    pack("TGZ")
    (tarball,) = Path().glob("assay-*.tar.gz")
    os.mkdir("else where")
    run("tar", "-xf", tarball, "-C", "else where", "--strip-components=1")
    Path("link").symlink_to("else where/bin/assay")
    assert_does_the_main_job("./link")


def test_the_packages_take_kits_for_other_machines_as_they_are():
    assert "No kit is in" in pack("TGZ", "-D", "ASSAY_KITS=kits", check=False).stderr
    shim = Path("kits/aarch64/libexec/assay/shim")
    shim.mkdir(parents=True)
    (shim / "$PLATFORM").symlink_to(".")
    Path("kits/aarch64/bin").mkdir()
    shutil.copy(need("true"), "kits/aarch64/bin/assay")
    pack("TGZ", "-D", "ASSAY_KITS=kits")
    run("tar", "-xf", *Path().glob("assay-*.tar.gz"), "--strip-components=1")
    run("diff", "-r", "--no-dereference", "kits", "libexec/assay/targets")
    assert os.access("libexec/assay/targets/aarch64/bin/assay", os.X_OK)


def test_a_fresh_clone_builds_and_installs(here):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run(need("git"), "clone", "-q", f"file://{ROOT}", "clone")
    assert "cc1" in run("clone/scripts/start", timeout=1100).stderr
    run("cmake", "--install", "clone/build", "--prefix", here / "prefix")
    shutil.rmtree("clone")
    assert_does_the_main_job("prefix/bin/assay")


def test_version_and_unknown_commands():
    assert re.fullmatch(r"assay \d+\.\d+\.\d+\n", assay("--version").stdout)
    result = assay("shwo", check=False)
    assert result.returncode == 2 and "did you mean 'show'" in result.stderr


def man_page(name):
    path = PREFIX / f"share/man/man1/{name}.1"
    page = run(need("man"), "--warnings", "-l", path, env={"MANWIDTH": 120, "LC_ALL": "C.UTF-8"})
    assert page.stderr == ""
    return page.stdout


def examples_in(text):
    """The lines of the paragraph that follows the usage line."""
    heading, *lines = text.split("\n\n")[1].split("\n")
    assert heading == "Examples:"
    return [line.strip() for line in lines]


@pytest.mark.parametrize("command", EVERY_HELP)
def test_help_opens_with_examples_of_the_command_that_use_only_its_options(command):
    text = assay(*command.split()[1:], "--help").stdout
    examples = examples_in(text)
    assert examples and all(command in example for example in examples)
    if command in ("assay", "assay perf"):
        return
    listed = set(re.findall(r"--[a-z-]+", text.partition("\nOptions:\n")[2]))
    for example in examples:
        own_words = re.split(r" -- | && | \| ", example.partition(command)[2])[0]
        assert set(re.findall(r"(?<= )--[a-z][a-z-]*", re.sub("'.*?'", "", own_words))) <= listed


@pytest.mark.parametrize("command", EVERY_HELP)
def test_a_man_page_opens_with_the_same_examples_and_has_all_of_the_help(command):
    text = assay(*command.split()[1:], "--help").stdout
    page = man_page(command.replace(" ", "-"))
    assert re.findall(r"^[A-Z]+$", page, re.M)[:4] == ["NAME", "SYNOPSIS", "EXAMPLES", "DESCRIPTION"]
    shown = page.partition("\nEXAMPLES\n")[2].partition("\nDESCRIPTION\n")[0]
    assert shown.split() == " ".join(examples_in(text)).split()
    assert {word.rstrip(":") for word in text.lower().split()[1:]} <= {
        word.rstrip(":") for word in page.lower().split()
    }


def test_man_pages_keep_paragraphs_and_lists_and_name_each_other():
    assert re.search(r'this form:\n\n +\{"benchmarks"', man_page("assay-suite"))
    assert re.search(r"\n\n +svg +a flame graph", man_page("assay-export"))
    assert "assay-perf-stat(1)" in man_page("assay-perf")
    main = man_page("assay")
    assert "EXIT STATUS" in main and all(f"assay-{command}(1)" in main for command in COMMANDS)


def bash_with_completion():
    library = Path("/usr/share/bash-completion/bash_completion")
    if not library.exists():
        missing("bash-completion")
    return "bash --norc -i", f". {library}; . {ROOT}/packaging/assay.bash"


def zsh_with_completion():
    shutil.copy(ROOT / "packaging/assay.zsh", "_assay")
    return "zsh -fi", f"bindkey -e; fpath+={Path.cwd()}; autoload compinit; compinit -u -D"


COMPLETIONS = {
    "sho": "show",
    "help sho": "help show",
    "run --per": "run --per-process",
    "run -o uniq": "run -o unique.assay",
    "run --output=uniq": "run --output=unique.assay",
    "run --name x --per": "run --name x --per-process",
    "run --profile --per": "run --profile --per-process",
    "run -o x -- sha512su": "run -o x -- sha512sum",
    "run --gc=off sha512su": "run --gc=off sha512sum",
    "run true --per": "run true --per",
    "show uniq": "show unique.assay",
    "show unique.assay --js": "show unique.assay --json",
    "size a -- uniq": "size a -- unique.assay",
    "size --domain v": "size --domain vm",
    "export -f spee": "export -f speedscope",
    "export --format=spee": "export --format=speedscope",
    "perf scr": "perf script",
    "perf stat --no-a": "perf stat --no-aggr",
}


@pytest.mark.parametrize("shell", [bash_with_completion, zsh_with_completion], ids=["bash", "zsh"])
def test_completion_offers_commands_options_values_and_files(shell):
    """Types each line and a tab at a real prompt, and then has the shell save what the line became."""
    Path("unique.assay").touch()
    start, setup = shell()
    script = ["zmodload zsh/zpty", f"zpty z {start}", f"zpty -w z '{setup}; echo rea\"\"dy'"]
    for typed in COMPLETIONS:
        script.append("zpty -r z line '*ready*'")
        script.append(f"zpty -w z $'assay {typed}\\t >>lines; echo rea\"\"dy\\C-aecho '")
    script.append("zpty -r z line '*ready*'")
    env = {"PATH": f"{ASSAY.parent}:{os.environ['PATH']}", "TERM": "dumb", "HOME": Path.cwd()}
    run(need("zsh"), "-fc", "\n".join(script), env=env, timeout=120)
    assert Path("lines").read_text().splitlines() == [f"assay {line}" for line in COMPLETIONS.values()]
