"""The causes that assay compare names: from chosen samples of edited scripts, and from real programs."""

import json
from pathlib import Path

import pytest
from runtime_programs import dotnet
from support import assay, need, run
from two_checkouts import Checkout, explain

APP = """\
import re


class Parser:
    def inline(self, text):
        return [escape(word) for word in text]


def escape(word):
    return word.replace("<", "&lt;")


def hash_of(key):
    return sum(key) % 1021


def lookup(table, key):
    return key in table[hash_of(key)]


def main():
    Parser().inline(open("text"))
    lookup([], b"")
"""
STACKS = {
    "<app.py>;main": 20,
    "<app.py>;main;Parser.inline": 60,
    "<app.py>;main;Parser.inline;escape": 70,
    "<app.py>;main;lookup": 150,
}
COMPILE = "compile@/usr/lib/python3.11/re/__init__.py"
INLINE = "<app.py>;main;Parser.inline"


def base(**options):
    return Checkout({"app.py": APP}, STACKS, **options)


def head(old="", new="", more=None, **options):
    stacks = {stack: ms for stack, ms in {**STACKS, **(more or {})}.items() if ms}
    return Checkout({"app.py": APP.replace(old, new)}, stacks, **options)


def subjects(benchmark):
    return [cause["subject"] for cause in benchmark["causes"]]


def test_time_in_the_runtime_is_laid_on_its_caller_who_is_named_with_file_and_line():
    result = explain(base(), head("escape(word) for", "re.compile(word) for", {f"{INLINE};{COMPILE}": 90}))
    (cause,) = result["causes"]
    assert (cause["kind"], cause["subject"], cause["through"]) == ("function", "Parser.inline", "re.compile")
    assert (cause["file"], cause["line"]) == (str(Path("head/app.py").resolve()), 5)
    assert cause["delta_ns"] == pytest.approx(90e6, rel=0.03)
    whole = result["metrics"][result["causes_explain"]]["delta"]
    assert cause["delta_ns"] + result["causes_rest_ns"] == pytest.approx(whole, abs=2)
    assert "1. Parser.inline (app.py:5) takes" in assay("compare", "r.assay").stdout


def test_a_caller_that_was_edited_is_blamed_for_calling_an_unchanged_helper_more():
    result = explain(base(), head("[escape(word)", "[escape(escape(word))", {f"{INLINE};escape": 140}))
    assert subjects(result) == ["Parser.inline"] and result["causes"][0]["through"] == "escape"


def test_the_deepest_edit_is_blamed_and_a_harmless_one_above_it_is_not():
    edited = APP.replace('"text"', '"input"').replace('word.replace("<"', 'word.strip().replace("<"')
    assert subjects(explain(base(), head(APP, edited, {f"{INLINE};escape": 140}))) == ["escape"]


def test_a_second_edit_must_be_well_beyond_the_noise():
    edited = APP.replace("key in table", "key  not in table").replace(
        "word.replace(", "word.strip().replace("
    )
    more = {f"{INLINE};escape": 140, "<app.py>;main;lookup": 162}
    assert subjects(explain(base(), head(APP, edited, more))) == ["escape"]


def test_comments_and_moved_lines_are_no_edits():
    edited = "# Licence.\n\n" + APP.replace("def main():", 'def main():  # starts\n    """It all."""\n')
    result = explain(base(), head(APP, edited, {"<app.py>;main;lookup": 250}))
    assert subjects(result) == ["lookup"] and "its code is the same" in result["causes"][0]["text"]


def test_a_lost_decorator_is_an_edit():
    cached = Checkout({"app.py": APP.replace("    def inline", "    @cache\n    def inline")}, STACKS)
    assert subjects(explain(cached, head(more={f"{INLINE};escape": 140}))) == ["Parser.inline"]


def test_a_harmless_edit_below_a_lost_cache_is_not_blamed():
    text = APP.replace("    def inline", "    @cache\n    def inline")
    cached = Checkout({"app.py": text}, {"<app.py>;main": 20, "<app.py>;main;lookup": 150})
    result = explain(cached, head('"&lt;"', '"&#60;"', {INLINE: 20, f"{INLINE};escape": 140}))
    assert subjects(result) == ["Parser.inline"]


def test_a_closure_is_a_part_of_its_function():
    result = explain(
        base(), head("key in table", "key in list(table)", {"<app.py>;main;lookup.<genexpr>": 90})
    )
    assert subjects(result) == ["lookup"]


def test_the_only_edit_is_named_when_the_time_shows_elsewhere():
    result = explain(base(), head("% 1021", "% 2", {"<app.py>;main;lookup": 250}))
    assert subjects(result) == ["hash_of", "lookup"]
    assert [cause["delta_ns"] is None for cause in result["causes"]] == [False, True]


def test_a_rename_is_no_cause_and_no_edit_of_its_callers():
    moved = {"<app.py>;main;lookup": 0, "<app.py>;main;find": 150, f"{INLINE};escape": 140}
    result = explain(base(), head("lookup", "find", moved))
    assert subjects(result) == ["escape"]
    assert [function["name"] for function in result["functions"]] == ["escape"]


def test_time_that_moved_into_a_new_helper_is_not_blamed_but_new_time_in_one_is():
    edited = APP.replace("return key in", "return probe(key) or key in") + "\n\ndef probe(key):\n    pass\n"
    moved = {"<app.py>;main;lookup": 10, "<app.py>;main;lookup;probe": 140}
    assert subjects(explain(base(), head(APP, edited, moved))) == []
    assert subjects(explain(base(), head(APP, edited, {"<app.py>;main;lookup;probe": 140}))) == ["probe"]


def test_a_new_import_is_a_cause_by_name():
    module = "<app.py>;<module>@/usr/lib/python3.11/xml/dom/__init__.py"
    result = explain(base(), head("import re", "import re, xml.dom", {module: 20, f"{module};{COMPILE}": 40}))
    assert [(cause["kind"], cause["subject"]) for cause in result["causes"]] == [("import", "xml.dom")]
    assert result["causes"][0]["delta_ns"] == pytest.approx(60e6, rel=0.05)


def test_an_import_whose_code_is_on_no_stack_is_named_by_its_line():
    loader = "<app.py>;_find_and_load@<frozen importlib._bootstrap>"
    result = explain(base(), head("import re", "import re\nimport _decimal", {loader: 60}))
    assert [(cause["kind"], cause["subject"]) for cause in result["causes"]] == [("import", "_decimal")]


def with_dependency(text, ms):
    files = {"app.py": APP, "site-packages/pad.py": f"def pad(text):\n    return {text}\n"}
    return Checkout(files, {**STACKS, f"{INLINE};pad": ms})


def test_a_dependency_is_blamed_only_if_it_changed_or_the_user_says_that_it_is_theirs():
    old, same = with_dependency("text", 50), with_dependency("text", 150)
    assert subjects(explain(old, same)) == ["Parser.inline"]
    assert subjects(explain(old, same, "--own", "site-packages")) == ["pad"]
    assert subjects(explain(old, same, "--not-own", "^Parser")) == ["main"]
    assert subjects(explain(old, with_dependency("text[:]", 150))) == ["pad"]
    assert assay("compare", "--own", "(", "r.assay", check=False).returncode == 2


def test_two_copies_get_no_cause_even_if_the_machine_slows_one():
    result = explain(base(), head(), head_slowdowns=[1.06] * 6)
    assert (result["metrics"]["cpu_ns"]["verdict"], result["causes"]) == ("worse", [])
    assert [change["key"] for change in result["environment"]] == ["arguments"]


def test_an_argument_is_a_cause_unless_it_only_leads_into_the_checkout():
    slower = {"<app.py>;main;lookup": 300}
    inside = explain(base(arguments=["base/data.txt"]), head(more=slower, arguments=["head/data.txt"]))
    assert subjects(inside) == ["lookup"]
    other = explain(base(arguments=["data/small/in"]), head(more=slower, arguments=["data/large/in"]))
    assert subjects(other) == ["arguments", "lookup"]


def test_a_noisy_machine_does_not_spread_the_blame():
    edited = head("[escape(word)", "[escape(word[:])", {INLINE: 100})
    result = explain(base(), edited, head_slowdowns=[1, 1.3, 0.9, 1.25, 1.05, 1.1], profile_slowdown=1.7)
    assert subjects(result) == ["Parser.inline"]
    assert result["causes"][0]["delta_ns"] == pytest.approx(40e6, rel=0.15)


def test_time_that_was_not_sampled_is_laid_on_no_function():
    result = explain(base(), head(unsampled_ms=200))
    assert [cause["kind"] for cause in result["causes"]] == ["unsampled"]
    assert result["wall_delta_ns"]["unsampled"] == pytest.approx(200e6, rel=0.03)


def test_counts_of_an_event_are_not_taken_for_time_but_can_be_asked_for():
    faults = {"event": "page-faults", "unit": "events"}
    old, new = base(**faults, cpu_ms=100), head(more={INLINE: 200}, **faults, cpu_ms=200)
    assert subjects(explain(old, new)) == []
    (cause,) = explain(old, new, "--event", "page-faults")["causes"]
    assert (cause["subject"], cause["delta_ns"]) == ("Parser.inline", None) and "page-faults" in cause["text"]


def test_a_wait_stream_names_the_function_that_waits():
    old = base(kind="wait", cpu_ms=50, waits_ms=300)
    new = head(more={INLINE: 260}, kind="wait", cpu_ms=50, waits_ms=500)
    assert [(c["kind"], c["subject"]) for c in explain(old, new)["causes"]] == [("waiting", "Parser.inline")]


def test_time_behind_other_programs_is_no_cause_but_time_asleep_is():
    assert subjects(explain(base(queued_ms=300), head(queued_ms=500))) == []
    assert subjects(explain(base(queued_ms=300), head(queued_ms=300, waits_ms=200))) == ["wall_ns"]


def test_cpu_time_on_a_runtimes_threads_is_explained_and_is_no_negative_waiting():
    def with_collector(ms):
        return head(more={"GC Thread#0|mark@/usr/lib/python3/gc.py": ms}, parallel_ms=ms)

    result = explain(with_collector(50), with_collector(250))
    assert (result["metrics"]["wall_ns"]["verdict"], subjects(result)) == ("same", ["gc threads"])
    parts = result["wall_delta_ns"]
    assert parts["gc_threads"] == pytest.approx(200e6, rel=0.03) == -parts["parallel"]
    assert abs(parts["waiting"]) < 1e6
    assert "the collector's threads" in assay("compare", "r.assay").stdout


def test_a_closure_whose_source_is_gone_is_blamed_under_its_own_name():
    block = f"{INLINE};block in Shop#each@/gone/shop.rb"
    assert subjects(explain(head(more={block: 50}), head(more={block: 150}))) == ["block in Shop#each"]


SCRIPT = """\
const quote = /["`]/;
function clamp(x) { return x & 255; }
function blend(a) {
  return clamp(a) + 1;
}
function steady(n) { return n; }
function draw(n) {
  for (let i = 0; i < n; i++) blend(i);
}
"""


def test_time_that_a_jit_only_moved_by_inlining_is_not_blamed():
    old = Checkout({"app.js": SCRIPT}, {"draw": 200, "steady": 100})
    new = Checkout({"app.js": SCRIPT}, {"draw": 20, "draw;blend": 180, "steady": 160})
    assert subjects(explain(old, new)) == ["steady"]


def test_an_edit_that_a_jit_inlined_is_found_among_others():
    edited = SCRIPT.replace("x & 255", "x % 256").replace("return n;", "return +n;")
    old = Checkout({"app.js": SCRIPT}, {"draw": 200, "steady": 100})
    (cause,) = explain(old, Checkout({"app.js": edited}, {"draw": 300, "steady": 100}))["causes"]
    assert (cause["subject"], cause["line"]) == ("clamp", 2)


def test_a_javascript_method_is_named_with_its_class():
    text = "class Range {\n  parse(text) {\n    return text;\n  }\n}\n"
    old = Checkout({"app.js": text}, {"parse": 100})
    new = Checkout({"app.js": text.replace("text;", "text.trim();")}, {"parse": 200})
    assert subjects(explain(old, new)) == ["Range.parse"]


def test_an_edit_to_a_javascript_constructor_is_found():
    text = "class Range {\n  constructor(text) {\n    split(text);\n  }\n}\nfunction split(text) { }\n"
    old = Checkout({"app.js": text}, {"Range": 50, "Range;split": 100})
    edited = text.replace("split(text);", "split(split(text));")
    (cause,) = explain(old, Checkout({"app.js": edited}, {"Range": 50, "Range;split": 200}))["causes"]
    assert (cause["subject"], cause["through"]) == ("Range.constructor", "split")


def test_what_ruby_constructs_is_named():
    text = "def scan(text)\n  text.match(PATTERN)\nend\n"
    made = "scan;Class#new@/usr/lib/ruby/a.rb;Regexp#initialize@/usr/lib/ruby/a.rb"
    new = Checkout({"app.rb": text.replace("PATTERN", "Regexp.new('a')")}, {"scan": 100, made: 100})
    (cause,) = explain(Checkout({"app.rb": text}, {"scan": 100}), new)["causes"]
    assert cause["through"] == "Regexp#initialize"


NATIVE = """\
static volatile long sink;
__attribute__((noipa)) void helper(void) { for (long i = 0; i < 1000000; i++) sink = sink * 31 + i; }
__attribute__((noipa)) void PARSE(void) { for (long i = 0; i < 10000000; i++) sink = sink * 33 ^ i; }
__attribute__((noipa)) void check(void) { for (int i = 0; i < TIMES; i++) helper(); sink++; }
int main(void) { PARSE(); check(); }
"""


def first_cause(old, new):
    assay("bench", "-r", 6, "--profile-runs", 4, "-o", "f", old, new)
    (benchmark,) = json.loads(assay("compare", "--json", "f").stdout)["benchmarks"]
    return benchmark["causes"][0]


@pytest.mark.statistical
@pytest.mark.parametrize("flags", [["-g"], []])
def test_machine_code_tells_the_edit_where_the_source_does_not(flags):
    Path("p.c").write_text(NATIVE)
    run(need("gcc"), "-O2", *flags, "-DPARSE=parse", "-DTIMES=10", "p.c", "-o", "old")
    run("gcc", "-O2", *flags, "-DPARSE=parse_all", "-DTIMES=50", "p.c", "-o", "new")
    cause = first_cause("./old", "./new")
    assert (cause["subject"], cause["through"]) == ("check", "helper")


JAVA = """\
public class App {
    static long mix(long x) { return x * 31 + 7; }
    static long step(long x) {
        for (int i = 0; i < 2; i++) x = mix(x) ^ x >>> 9;
        return x;
    }
    public static void main(String[] arguments) {
        long x = 1;
        for (int i = 0; i < 20_000_000; i++) x = step(x);
        System.exit(x == 0 ? 1 : 0);
    }
}
"""


@pytest.mark.statistical
def test_class_files_tell_which_method_of_a_jar_was_edited():
    for side, text in (("base", JAVA), ("head", JAVA.replace("i < 2;", "i < 9;"))):
        Path(side).mkdir()
        Path(side, "App.java").write_text(text)
        run(need("javac"), f"{side}/App.java")
    run(need("jar"), "cf", "head.jar", "-C", "head", "App.class")
    cause = first_cause("java -cp base App", "java -cp head.jar App")
    assert (cause["subject"], Path(cause["file"]).name, cause["line"]) == ("App.step", "App.java", 4)


LIBRARY = """\
public class Lib {
    public static long spin(long n) {
        long x = 1;
        for (long i = 0; i < n; i++) x = x * 31 + i ^ x >> 9;
        return x;
    }
}
"""
CALLER = """\
public class App {
    static int rounds() { return 1000; }
    public static void main(String[] arguments) {
        long x = 0;
        for (int i = rounds(); i > 0; i--) x += Lib.spin(50000);
        System.out.println(x);
    }
}
"""


@pytest.mark.statistical
def test_a_published_jar_is_not_the_users_code():
    Path("Lib.java").write_text(LIBRARY)
    for side, text in (("base", CALLER), ("head", CALLER.replace("1000", "4000"))):
        Path(side).mkdir()
        Path(side, "App.java").write_text(text)
        run(need("javac"), "-d", side, f"{side}/App.java", "Lib.java")
    Path(".m2").mkdir()
    run(need("jar"), "cf", ".m2/lib.jar", "-C", "base", "Lib.class")
    for side in ("base", "head"):
        Path(side, "Lib.class").unlink()
    cause = first_cause("java -cp base:.m2/lib.jar App", "java -cp head:.m2/lib.jar App")
    assert cause["subject"] == "App.rounds"


CSHARP = """\
static class App {
    static long Step(long x) { return x * 31 + 7; }
    static int Main() {
        long x = 1;
        for (int i = 0; i < 60_000_000; i++) x = Step(x) ^ x >> 9;
        return x == 0 ? 1 : 0;
    }
}
"""


@pytest.mark.statistical
def test_assemblies_tell_which_inlined_method_was_edited(here):
    commands = []
    for side, text in (("base", CSHARP), ("head", CSHARP.replace("x * 31", "x % (x | 31) * 31"))):
        (here / side).mkdir()
        (here / side / "App.cs").write_text(text)
        commands.append(" ".join(map(str, dotnet(here / side, here / side / "App.cs"))))
    assert first_cause(*commands)["subject"] == "App.Step"


def test_a_script_has_no_code_size_and_a_limit_on_size_says_so():
    assay("bench", "-r", 1, "-o", "f", *[f"{need('/usr/bin/python3')} -S -c {n}" for n in (1, 2)])
    result = assay("compare", "--json", "--fail-over", "size=1", "f")
    (benchmark,) = json.loads(result.stdout)["benchmarks"]
    assert "code.text_bytes" not in benchmark["metrics"]
    assert "interpreter" in benchmark["unavailable"]["code.text_bytes"] and "interpreter" in result.stderr
