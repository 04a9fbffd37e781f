"""Firmware images that are stripped, too large for their chip, or full of tables that the compiler made."""

from pathlib import Path

import linker_map
import pytest
from support import assay, need, run
from test_firmware import ARM, PLAIN, link, rows, used_bytes

SOURCE = """const char *volatile out;
volatile int state[100] = {1}, zeros[200];
const char table[3000] = {SEED};
void reset(void) { for (;;) state[1] += table[zeros[1]]; }
"""


def image(output, *flags):
    return link({"f.c": SOURCE}, "-DSEED=1", *flags, script=PLAIN, output=output)


@pytest.mark.parametrize("debug", ["f.elf", "f.debug"])
def test_a_debug_file_needs_no_build_id(debug):
    image("f.elf")
    run(need("arm-none-eabi-objcopy"), "--only-keep-debug", "f.elf", "f.debug")
    run(need("arm-none-eabi-strip"), "f.elf", "-o", "bare.elf")
    for source in ("symbols", "compileunits"):
        whole = rows("--memory", "-d", source, "f.elf")
        assert rows("--memory", "-d", source, "--debug-file", debug, "bare.elf") == whole


@pytest.mark.parametrize("change", ["-O0", "-DSEED=2"])
def test_a_debug_file_of_another_image_is_named_and_the_rest_is_still_given(change):
    image("f.elf", "-s")
    image("other.elf", change)
    result = assay("size", "-d", "symbols", "--debug-file", "other.elf", "f.elf", check=False)
    assert result.returncode == 1 and "other.elf does not match" in result.stderr
    assert result.stdout == assay("size", "-d", "symbols", "f.elf").stdout


def test_a_debug_file_is_not_taken_for_an_image_without_flash():
    image("f.elf")
    run(need("arm-none-eabi-objcopy"), "--only-keep-debug", "f.elf", "f.debug")
    result = assay("size", "--memory", "f.debug", check=False)
    assert result.returncode == 1 and "f.debug has only debug information" in result.stderr


def test_a_region_that_overflows_is_as_full_as_the_linker_says():
    script = PLAIN.replace("64K", "2K").replace("32K", "256")
    script = script.replace(".data :", ".rodata : { *(.rodata*) } >FLASH .data :")
    flags = "-Wl,--noinhibit-exec,--print-memory-usage,-Map=f.map"
    said = link({"f.c": SOURCE}, "-DSEED=1", flags, script=script)
    usage = linker_map.printed_usage(said.stdout)
    assert usage["FLASH"] > 3400 and used_bytes("f.map", "f.elf") == used_bytes("f.ld", "f.elf") == usage


@pytest.mark.parametrize(
    "compiler",
    [f"{ARM} -mcpu=cortex-m3 -mthumb", "clang --target=thumbv7m-none-eabi -fuse-ld=lld"],
)
def test_the_strings_of_a_switch_belong_to_its_source_file(compiler):
    need("ld.lld" if "lld" in compiler else ARM)
    cases = "".join(f'case {i}: return "{i}{"x" * 98}";' for i in range(8))
    source = f"""volatile int state; const char *volatile out;
        __attribute__((noinline)) const char *name(int i) {{ switch (i) {{ {cases} }} return 0; }}
        void reset(void) {{ for (;;) out = name(state); }}"""
    link({"f.c": source}, "-fdata-sections", compiler=compiler)
    flash = {Path(name).name: row[0] for name, row in rows("--memory", "-d", "compileunits", "f.elf").items()}
    assert flash["f.c"] > 800 and "[section .rodata]" not in flash
