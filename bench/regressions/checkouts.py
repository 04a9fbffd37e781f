"""Fetches a library from Debian without installing it, and builds checkouts of it in a cache."""

import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from regressions.inputs import document

CACHE = Path(os.environ.get("ASSAY_CORPUS", Path.home() / ".cache" / "assay" / "regressions"))
DRIVERS = Path(__file__).parent / "drivers"
DOTNET = Path(os.environ.get("ASSAY_CONDA", "/opt/assay-runtimes")) / "lib" / "dotnet"
ENVIRONMENT = {
    **os.environ,
    "DOTNET": str(DOTNET),
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "GO111MODULE": "off",
}


@dataclass(frozen=True)
class Library:
    name: str
    language: str
    package: str  # a binary package, or "source:NAME"
    checkout: str  # a script that copies its code from $FROM into the working folder
    driver: str  # the program that uses it, in drivers/
    build: str  # a script
    command: str  # in which {} is the checkout
    document: str  # the kind of its input, which is the last argument


@dataclass(frozen=True)
class Regression:
    name: str
    library: Library
    subject: str  # a pattern for the subject of the true cause
    file: str
    old: str  # its first occurrence is replaced
    new: str
    harmless: tuple[str, str] = ("", "")  # another replacement, in another function


def shell(script: str, folder: Path, **variables: str) -> None:
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env={**ENVIRONMENT, **variables}, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{script} failed in {folder}:\n{done.stdout}{done.stderr}")


def source_options() -> str:
    """Apt's options for lists of source packages that are kept in the cache, and not on the machine."""
    state = CACHE / "apt"
    options = f"-o Dir::Etc::SourceList=- -o Dir::Etc::SourceParts={state}/sources"
    options += f" -o Dir::State::Lists={state}/lists -o Dir::Cache={state}/cache"
    if not (state / "updated").exists():
        for folder in ("sources", "lists/partial"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        binaries = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        (state / "sources/debian.sources").write_text(re.sub(r"(?m)^Types:.*", "Types: deb-src", binaries))
        shell(f"apt-get {options} update; touch updated", state)
    return options


def unpacked(package: str) -> Path:
    name = package.removeprefix("source:")
    folder = CACHE / "packages" / name
    if not (folder / "root").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if name == package:
            shell(f"apt-get download {name}; dpkg -x *.deb root", folder)
        else:
            shell(
                f"apt-get {source_options()} source --download-only {name}; dpkg-source -x *.dsc root", folder
            )
    return folder / "root"


def plant(folder: Path, regression: Regression) -> None:
    path = folder / regression.file
    text = path.read_bytes()
    for old, new in [(regression.old, regression.new), regression.harmless]:
        if old.encode() not in text:
            raise RuntimeError(f"{regression.name}: {path} does not have {old!r}")
        text = text.replace(old.encode(), new.encode(), 1)
    path.write_bytes(text)


def command_in(name: str, library: Library, regression: Optional[Regression] = None) -> str:
    """Builds the checkout of that name, unless it is in the cache, and returns the command that runs it."""
    folder = CACHE / library.name / name
    change = regression and (
        regression.file,
        regression.old,
        regression.new,
        *filter(None, regression.harmless),
    )
    recipe = repr((library.checkout, library.build, change, (DRIVERS / library.driver).read_text()))
    stamp = folder / f"built-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if not stamp.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        shell(library.checkout, folder, FROM=str(unpacked(library.package)))
        shutil.copy(DRIVERS / library.driver, folder)
        if regression:
            plant(folder, regression)
        shell(library.build, folder)
        stamp.touch()
    text = CACHE / f"input.{library.document}"
    text.write_text(document(library.document))
    return f"{library.command.replace('{}', str(folder))} {text}"
