"""What a stranger installs: the package, the tarball, a fresh clone, the man pages and completion."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import ASSAY, PREFIX, ROOT, assay, need, run, unprivileged

COMMANDS = re.findall(r"^  ([a-z][a-z-]*) ", assay("--help").stdout.partition("Options:")[0], re.M)


def assert_does_the_main_job(program):
    Path("p.c").write_text("int main(void) { return 0; }\n")
    user = {**unprivileged(), "env": {"PATH": "/usr/bin:/bin"}}
    assert run(program, "run", "--seal", "-o", "build.assay", "--", "cc", "p.c", **user).stderr == ""
    summary = run(program, "show", "build.assay", **user).stdout
    assert re.search(r"ms .* MiB .* MiB .*─ cc1", summary) and "No figures" not in summary


def pack(generator):
    run(need("cpack"), "-G", generator, "--config", PREFIX / "CPackConfig.cmake", "-B", Path.cwd())


def test_the_package_works_and_names_its_dependencies():
    need("dpkg-shlibdeps")
    pack("DEB")
    (package,) = Path().glob("assay_*.deb")
    depends = run("dpkg-deb", "-f", package, "Depends").stdout
    assert all(library in depends for library in ("libc6", "libdw1", "libjansson4"))
    run("dpkg-deb", "-x", package, "root")
    assert_does_the_main_job("root/usr/bin/assay")
    assert os.listdir("root/usr/bin") == ["assay"]
    assert sorted(os.listdir("root/usr/libexec/assay/compat")) == ["bloaty", "orun", "perf", "time"]
    for path in ("share/man/man1/assay-run.1", "share/doc/assay/copyright", "include/assay/region.h"):
        assert Path("root/usr", path).is_file()


def test_the_tarball_works_wherever_it_is_moved():
    pack("TGZ")
    (tarball,) = Path().glob("assay-*.tar.gz")
    os.mkdir("else where")
    run("tar", "-xf", tarball, "-C", "else where", "--strip-components=1")
    Path("link").symlink_to("else where/bin/assay")
    assert_does_the_main_job("./link")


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


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_examples_and_a_man_page(command):
    assert f"assay {command}" in assay(command, "--help").stdout.partition("Examples:")[2]
    page = run(
        need("man"), "--warnings", "-l", PREFIX / f"share/man/man1/assay-{command}.1", env={"MANWIDTH": 200}
    )
    assert page.stderr == "" and "EXAMPLES" in page.stdout


@pytest.mark.parametrize("typed, offered", [("sho", "show"), ("run --per", "--per-process")])
def test_bash_completion(typed, offered):
    script = f"""source {ROOT}/packaging/assay.bash; COMP_WORDS=(assay {typed})
                 COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                 _assay {ASSAY}; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).stdout.split() == [offered]


@pytest.mark.parametrize("typed, offered", [("sho", "show"), ("run --per", "--per-process")])
def test_zsh_completion(typed, offered, here):
    shutil.copy(ROOT / "packaging/assay.zsh", "_assay")
    script = f"""zmodload zsh/zpty; zpty z zsh -fi
                 zpty -w z 'fpath+={here}; autoload compinit; compinit -u -D; echo rea""dy'
                 zpty -r z line '*ready*'
                 zpty -wn z $'assay {typed}\\t'; zpty -r z line '*{offered}*' && echo completed; zpty -d z"""
    path = f"{ASSAY.parent}:{os.environ['PATH']}"
    assert (
        run(need("zsh"), "-fc", script, env={"PATH": path, "TERM": "dumb"}, timeout=60).stdout
        == "completed\n"
    )
