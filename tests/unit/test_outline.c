/* Outlines of source files: where functions begin and end, and what counts as an edit. */
#include "tests/unit/unit.h"

#include "analyzer/outline/source_file.h"
#include "common/base/text.h"

static const struct sample {
    const char *file, *text, *expected;
} samples[] = {
    {"a.c",
     "int declared(void);\nAPI_EXPORT(int) parse(const char *s,\n          int n)\n{\n#if A\n  if (n) "
     "{\n#else\n"
     "  if (!n) {\n#endif\n  }\nout:\n  return '}';\n}\n/* void no(void) { */\nstatic int one(void) { return "
     "1; }\n",
     "parse 2-13, one 15-15, "},
    {"a.hpp",
     "BEGIN_MACRO(x)\nnamespace n {\nstruct A {\n  A() : x{1} {\n  }\n  bool operator==(A o) const { return "
     "1; }\n"
     "  template <class T> T get() {\n    each(x) { }\n  }\n};\n}\n",
     "A 4-5, operator 6-6, get 7-9, "},
    {"a.rs",
     "impl<'a> A<'a> {\n    #[inline]\n    fn f(&'a self) -> [u8; 2] {\n        \"}\"\n    }\n    fn "
     "g();\n}\n",
     "f 2-5, "},
    {"a.go", "func (p *P) Next(x interface{}) {\n\ts := `\n}`\n}\n", "Next 1-4, "},
    {"a.ml",
     "let rec f x =\n  let inner y = y in\n  inner x\nand g = function\n| 0 -> 'a'\n(* let no = 1 *)\nlet () "
     "= ()\n",
     "f 1-3, g 4-5, () 7-7, "},
    {"a.js",
     "const r = /[/*`]/;\nclass A {\n  run(x) {\n    if (x) {\n    }\n  }\n}\nA.b = function (x) {\n};\n",
     "A.run 3-6, b 8-9, "},
    {"a.py",
     "\xef\xbb\xbf"
     "class A:\r\n    @cache\r\n    def f(\r\n    ):\r\n        return '''\r\nx'''\r\n\r\ny = 1\r\n",
     "A.f 2-6, "},
    {"a.rb", "class M::A\n  def self.ok?(x)\n    if x\n    end\n  rescue E\n  end\n  def b; 1; end\nend\n",
     "A.ok? 2-6, A.b 7-7, "},
};

static void functions_are_found_in_each_language(void **state)
{
    (void)state;
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        struct outline outline = {0}, stored = {0};
        struct buffer text = {0}, found = {0};
        outline_source(&outline, syntax_of(sample->file), sample->text);
        outline_write(&outline, &text);
        outline_read(&stored, text.data);
        VEC_EACH (function, &stored.functions)
            if (*function->name)
                buffer_printf(&found, "%s %u-%u, ", function->name, function->first_line,
                              function->last_line);
        assert_string_equal(buffer_text(&found), sample->expected);
        buffer_free(&text);
        buffer_free(&found);
        outline_free(&outline);
        outline_free(&stored);
    }
}

static bool is_same_function(const char *file, const char *old, const char *new)
{
    struct outline a = {0}, b = {0};
    outline_source(&a, syntax_of(file), old);
    outline_source(&b, syntax_of(file), new);
    bool same = a.functions.items[1].shape == b.functions.items[1].shape &&
                text_equal(a.functions.items[1].words, b.functions.items[1].words);
    outline_free(&a);
    outline_free(&b);
    return same;
}

static void layout_and_comments_are_no_edit_but_literals_and_nesting_are(void **state)
{
    (void)state;
    assert_true(is_same_function("a.c", "int f(){return g(1);}", "int f()\n{ // why\n  return g(1);\n}"));
    assert_false(is_same_function("a.c", "int f(){return g(1);}", "int f(){return g(2);}"));
    assert_false(is_same_function("a.c", "int f(){return g(1);}", "int f(){return h(1);}"));
    assert_false(is_same_function("a.c", "int f(){g(\"a b\");}", "int f(){g(\"a  b\");}"));
    assert_false(is_same_function("a.py", "def f():\n for x in y:\n  a()\n b()\n",
                                  "def f():\n for x in y:\n  a()\n  b()\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_found_in_each_language),
        cmocka_unit_test(layout_and_comments_are_no_edit_but_literals_and_nesting_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
