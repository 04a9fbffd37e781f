"""Plants regressions in C, C++ and OCaml, and counts how often `assay compare` names the cause first."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import ROOT, Bench, output_of

SOURCES = ROOT / "tests" / "fixtures" / "compare"
C = ("gcc", "-O2", "-g", "-DMIXES=12", str(SOURCES / "pipeline.c"))
CXX = ("g++", "-O2", "-g", str(SOURCES / "catalog.cc"))
OCAML = ("ocamlopt", "-g", "ledger.ml")


@dataclass
class Case:
    title: str
    compiler: tuple[str, ...]
    plant: str
    cause: str  # a pattern for the subject of the first cause
    command: str = "./{}"
    setting: str = ""


CASES = [
    Case("C, a slower function", C, "SLOWER", "^clamp$", "./{} 600"),
    Case("C, more allocation", C, "ALLOCATING", "^collect$", "./{} 600"),
    Case("C, a library pulled in", (*C, "-static"), "MATCHING", "regcomp$", "./{} 600"),
    Case("C++, a slower function", CXX, "SLOWER", "catalog::rank<"),
    Case("C++, more allocation", CXX, "ALLOCATING", "^catalog::longest"),
    Case("C++, a library pulled in", CXX, "MATCHING", "regex|_Compiler"),
    Case("OCaml, a slower function", OCAML, "SLOWER", "Ledger.balance$"),
    Case("OCaml, more allocation", OCAML, "ALLOCATING", "^gc.allocated_bytes$|Ledger.remember$"),
    Case("OCaml, a changed GC setting", OCAML, "", "^env.OCAMLRUNPARAM$", setting="OCAMLRUNPARAM=s=4k"),
    Case("OCaml, a library pulled in", OCAML, "FORMATTING", "Format"),
]


def build(compiler: tuple[str, ...], plant: str, output: str) -> None:
    if compiler == OCAML:
        source = (SOURCES / "ledger.ml").read_text()
        Path("ledger.ml").write_text(re.sub(rf"(?m)^.*\(\* {plant or 'NONE'}: (.*) \*\)$", r"\1", source))
    output_of([*compiler, *([f"-D{plant}"] if plant and compiler != OCAML else []), "-o", output])


def names_the_cause(bench: Bench, case: Case) -> bool:
    build(case.compiler, "", "old")
    build(case.compiler, case.plant, "new")
    commands = [case.command.format("old"), f"{case.setting} {case.command.format('new')}".strip()]
    output_of([bench.assay, "bench", "-r", "20", "--profile", "-f", "-o", "ab.assay", *commands])
    (result,) = json.loads(output_of([bench.assay, "compare", "--json", "ab.assay"]))["benchmarks"]
    first = result["causes"][0] if result["causes"] else {"subject": "", "text": "no cause"}
    found = re.search(case.cause, first["subject"]) is not None
    print(
        f"{case.title}: {result['summary']}. {first['text']}{'' if found else ' (MISSED)'}", file=sys.stderr
    )
    return found


def measure(bench: Bench) -> None:
    found = sum(names_the_cause(bench, case) for case in CASES)
    bench.report(
        "planted regressions whose cause `compare` names first",
        f"{found} of {len(CASES)}",
        "9 of 10",
        found * 10 >= len(CASES) * 9,
    )
