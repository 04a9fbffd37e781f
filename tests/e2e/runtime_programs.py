"""Builds the churning program of each runtime, for the tests and for bench/bench_runtimes.py."""

import json
import shutil
from pathlib import Path

from support import CONDA, FIXTURES, need, run

SOURCES = FIXTURES / "runtimes"
DOTNET_ROOT = CONDA / "lib" / "dotnet"


def ocaml(folder, major, compiler):
    """OCaml 4 is the distribution's, and 5 conda-forge's."""
    shutil.copy(SOURCES / "churn.ml", folder)
    shutil.copy(SOURCES / f"ocaml{major}" / "workers.ml", folder)
    suffix = "cmxa" if compiler == "ocamlopt" else "cma"
    libraries = ["-I", "+unix", f"unix.{suffix}", "-I", "+threads", f"threads.{suffix}"]
    env = {}
    if major == 5:
        compiler = CONDA / "bin" / compiler
        env = {"OCAMLLIB": CONDA / "lib" / "ocaml", "PATH": f"{CONDA / 'bin'}:/usr/bin:/bin"}
    run(need(compiler), *libraries, "workers.ml", "churn.ml", "-o", "churn", cwd=folder, env=env)
    if major == 5 and suffix == "cma":
        return ["env", f"CAML_LD_LIBRARY_PATH={CONDA / 'lib/ocaml/stublibs'}", folder / "churn"]
    return [folder / "churn"]


def go(folder, program, *flags):
    run(need(program), "build", *flags, "-o", folder / "churn", SOURCES / "churn.go", env={"CGO_ENABLED": 0})
    return [folder / "churn"]


def jvm(folder, java):
    run(need("javac"), "-J-XX:TieredStopAtLevel=1", "-d", folder, SOURCES / "Churn.java")
    return [need(java), "-Xmx128m", "-Xmn16m", "-cp", folder, "Churn"]


def dotnet(folder, source=SOURCES / "Churn.cs"):
    """Calls the compiler itself: `dotnet build` takes ten times as long, and leaves servers running."""
    host = need(DOTNET_ROOT / "dotnet")
    compiler = max(DOTNET_ROOT.glob("sdk/*/Roslyn/bincore/csc.dll"))
    framework = max(DOTNET_ROOT.glob("shared/Microsoft.NETCore.App/*"))
    names = ["Private.CoreLib", "Runtime", "Console"]
    references = [f"-r:{framework}/System.{name}.dll" for name in names]
    env = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1}
    run(
        host,
        compiler,
        "-nologo",
        "-o+",
        *references,
        f"-out:{folder}/churn.dll",
        source,
        env=env,
    )
    options = {
        "framework": {"name": "Microsoft.NETCore.App", "version": framework.name},
        "configProperties": {"System.Globalization.Invariant": True, "System.GC.Gen0Size": 4 << 20},
    }
    (folder / "churn.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return [host, folder / "churn.dll"]


def ghc(folder, *flags):
    run(need("ghc"), "-v0", *flags, "-outputdir", folder, "-o", folder / "churn", SOURCES / "Churn.hs")
    return [folder / "churn"]


def script(folder, interpreter, source, *options):
    return [need(interpreter), *options, shutil.copy(SOURCES / source, folder)]


# Each takes an empty folder and returns the command, less its last argument: how to end.
BUILDERS = {
    "ocaml-4": lambda folder: ocaml(folder, 4, "ocamlopt"),
    "ocaml-4-bytecode": lambda folder: ocaml(folder, 4, "ocamlc"),
    "ocaml-5": lambda folder: ocaml(folder, 5, "ocamlopt"),
    "ocaml-5-bytecode": lambda folder: ocaml(folder, 5, "ocamlc"),
    "go": lambda folder: go(folder, "go"),
    "go-current": lambda folder: go(folder, CONDA / "bin" / "go"),
    "jvm": lambda folder: jvm(folder, "java"),
    "jvm-current": lambda folder: jvm(folder, CONDA / "bin" / "java"),
    "dotnet": dotnet,
    # With a young generation this large, no collection comes before the program can count it.
    "node": lambda folder: script(folder, "node", "churn.js", "--min-semi-space-size=16"),
    "python": lambda folder: script(folder, "/usr/bin/python3", "churn.py"),
    "ruby": lambda folder: script(folder, "ruby", "churn.rb"),
    "ghc": lambda folder: ghc(folder, "-threaded", "-with-rtsopts=-T"),
    "ghc-dynamic": lambda folder: ghc(folder, "-dynamic", "-with-rtsopts=-T"),
}


def build_program(name, parent: Path):
    folder = parent / name
    folder.mkdir()
    return BUILDERS[name](folder)
