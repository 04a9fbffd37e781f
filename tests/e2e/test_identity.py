"""Functions keep their identity from one build of a real program to the next.

Each program of fixtures/identity is built in two folders. The head's lines are further down, and it has one
more closure, marked NEW, which renumbers the others. Comments mark the lines where functions are defined."""

import json
import re
import shutil
from pathlib import Path

import pytest
from profile_support import annotated, top
from runtime_programs import dotnet
from support import FIXTURES, assay, need, run


def compiled(*command):
    def build(folder, source):
        run(need(command[0]), *command[1:], source.name, cwd=folder)
        return [folder / "app"]

    return build


def java(folder, source):
    run(need("javac"), "-d", folder / "build" / "classes", source)
    return ["java", "-cp", folder / "build" / "classes", "App"]


LANGUAGES = {
    "c++": ("app.cc.txt", "App::steady", compiled("g++", "-O2", "-g", "-o", "app")),
    "rust": ("app.rs", "app::steady", compiled("rustc", "-O", "-g")),
    "go": ("app.go", "main.steady", compiled("go", "build")),
    "ocaml": ("app.ml", "App.steady", compiled("ocamlopt", "-g", "-o", "app")),
    "java": ("App.java", "App.steady", java),
    "c#": ("App.cs", "App.steady", dotnet),
    "javascript": ("app.js", "steady", lambda _, source: [need("node"), source]),
    "python": ("app.py.txt", "App.steady", lambda _, source: [need("/usr/bin/python3"), source]),
    "ruby": ("app.rb", "App#steady", lambda _, source: [need("ruby"), source]),
}


def record_side(language, side):
    """Returns the line of each marked function."""
    name, _, build = LANGUAGES[language]
    lines = (FIXTURES / "identity" / name).read_text().splitlines(keepends=True)
    lines = ["\n"] * 3 + lines if side == "head" else [line for line in lines if "/*NEW*/" not in line]
    source = Path(side, name.removesuffix(".txt")).resolve()
    source.parent.mkdir()
    source.write_text("".join(lines))
    assay("run", "--profile", "--name", "app", "-o", f"{side}.assay", *build(source.parent, source))
    return {mark[1]: n for n, line in enumerate(lines, 1) if (mark := re.search(r" is (\w+)", line))}


@pytest.mark.statistical
@pytest.mark.parametrize("language", LANGUAGES)
def test_functions_and_closures_are_matched_between_builds(language):
    record_side(language, "base")
    line_of = record_side(language, "head")
    shutil.rmtree("base"), shutil.rmtree("head")
    compared = json.loads(assay("compare", "--json", "--kind", "cpu", "base.assay", "head.assay").stdout)
    rows = compared["benchmarks"][0]["profile"]["functions"]
    rows.sort(key=lambda row: -row["head_total_weight"])

    (steady,) = [
        row for row in top(path="head.assay")["functions"] if row["short_name"] == LANGUAGES[language][1]
    ]
    assert (steady["language"], steady["owner"]) == (language, "user")
    assert next(row for row in rows if row["name"] == steady["name"])["base_total_weight"] > 0
    if language == "c#":  # .NET tells no lines
        big, small = [row["base_total_weight"] for row in rows if row["short_name"] == "App.Main (lambda)"]
    else:
        assert (Path(steady["file"]).parent.name, steady["line"]) == ("head", line_of["steady"])
        own = [row for row in rows if row["file"] == steady["file"] and row["head_total_weight"]]
        new, small, big = (
            next(row["base_total_weight"] for row in own if row["line"] == line_of[mark])
            for mark in ("new", "small", "big")
        )
        assert new == 0
    assert big > 1.5 * small > 0


@pytest.mark.statistical
@pytest.mark.parametrize("language", ["java", "javascript", "python", "ruby"])
def test_a_sealed_recording_has_the_source_of_a_script(language):
    line_of = record_side(language, "head")
    shutil.rmtree("head")
    Path("head.assay").rename("r.assay")
    (function,) = annotated(LANGUAGES[language][1])
    lines = [row for row in function["rows"] if row["kind"] == "source"]
    assert lines[0]["line"] == line_of["steady"] and "is steady" in lines[0]["text"]
    assert sum(row["total"] for row in lines) > 0.7 * function["total"]
    assert "is big" in assay("annotate", "r.assay").stdout


@pytest.mark.statistical
def test_a_method_that_the_jvm_inlined_is_on_the_stack():
    Path("Inlined.java").write_text(
        """package shop;
public class Inlined {
    static long step(long s, int i) {
        return s * 31 + i % 7;
    }
    static long loop() { long s = 0; for (int i = 0; i < 20000; i++) s = step(s, i); return s; }
    public static void main(String[] arguments) { long s = 0; while (s++ < 9999) s += loop() == 1 ? 1 : 0; }
}"""
    )
    assay("run", "--profile", "-o", "r.assay", need("java"), "Inlined.java")
    rows = {row["short_name"]: row for row in top()["functions"]}
    assert rows["Inlined.step"]["total"] > 5 * rows["Inlined.step"]["self"]
    assert rows["Inlined.loop"]["self"] > rows["Inlined.step"]["total"] / 2
    lines = [row["text"].strip() for row in annotated("Inlined.step")[0]["rows"]]
    assert lines == ["static long step(long s, int i) {", "return s * 31 + i % 7;"]


@pytest.mark.statistical
def test_what_node_inlined_from_another_file_keeps_its_file():
    steps = "  x = (x * 31 + 7) % 1000003;\n" * 4
    Path("lib.js").write_text("\n" * 100 + f"exports.mix = function mix(x) {{\n{steps}  return x;\n}};\n")
    Path("app.js").write_text(
        "const { mix } = require('./lib');\n"
        "function draw(x) { for (let i = 0; i < 100; i++) x = mix(x); return x; }\n"
        "for (let i = 0, x = 1; i < 100000; i++) x = draw(x);\n"
    )
    assay("run", "--profile", "-o", "r.assay", need("node"), "app.js")
    lines = assay("top", "--by", "line", "-n", "0", "r.assay").stdout
    assert "lib.js:10" in lines and "app.js:10" not in lines
