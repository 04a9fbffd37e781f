/* The names, identity and owner of functions, from the symbols and methods of real programs. */
#include "analyzer/symbols/naming.h"
#include "analyzer/symbols/owner.h"
#include "tests/unit/unit.h"

struct example {
    const char *text, *short_name, *identity;
    enum code_owner owner;
};

static void check(const struct example *example, struct function function)
{
    assert_string_equal(function.short_name, example->short_name);
    if (example->identity)
        assert_string_equal(function.identity, example->identity);
    assert_string_equal(code_owner_name(function.owner), code_owner_name(example->owner));
}

static void symbols_are_named_as_their_authors_name_them(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"lookup.constprop.0", "lookup", "lookup", OWNER_USER},
        {"malloc@plt", "malloc@plt", NULL, OWNER_SYSTEM},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi.cold", "std::vector::push_back", NULL, OWNER_RUNTIME},
        {"_ZSt4sortIPiEvT_S1_", "std::sort", NULL, OWNER_RUNTIME},
        {"_ZN12_GLOBAL__N_16Parser4nextB5cxx11Ev", "Parser::next", NULL, OWNER_USER},
        {"_ZNK1AltERKS_", "A::operator<", NULL, OWNER_USER},
        {"_ZlsIiER1AS1_T_", "operator<<", NULL, OWNER_USER},
        {"_ZNSt7__cxx114listIiSaIiEE4sortEv", "std::list::sort", NULL, OWNER_RUNTIME},
        {"_ZZ4mainENK3$_2clEl", "main::{lambda}", NULL, OWNER_USER},
        {"_ZNK1AclEi", "A::operator()", NULL, OWNER_USER},
        {"_ZNK1AcvPKcEv", "A::operator char const*", NULL, OWNER_USER},
        {"_ZZ3runiENKUliE0_clEi", "run::{lambda}", "run(int)::{lambda(int)#}::operator()(int) const",
         OWNER_USER},
        {"_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place", NULL, OWNER_RUNTIME},
        {"_ZN46_$LT$app..Cart$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE", "app::Cart::fmt",
         NULL, OWNER_USER},
        {"gopkg.in/yaml%2ev2.resolve", "yaml.resolve", NULL, OWNER_USER},
        {"github.com/yuin/goldmark/util.IsBlank", "util.IsBlank", NULL, OWNER_USER},
        {"a/b.Map[a/c.T].func2.1", "b.Map.func2", "a/b.Map[a/c.T].func", OWNER_USER},
        {"regexp/syntax.Parse", "syntax.Parse", NULL, OWNER_RUNTIME},
        {"camlDune__exe__Main__solve_267", "Main.solve", NULL, OWNER_USER},
        {"camlStdlib__List__map_261", "Stdlib.List.map", "Stdlib.List.map", OWNER_RUNTIME},
    };
    struct string_pool texts = {0};
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++)
        check(example, function_of_symbol(&texts, &(struct symbol){example->text}, "/b/app", OWNER_USER,
                                          (struct definition){0}));
    string_pool_free(&texts);
}

static void methods_lose_their_tiers_lines_and_addresses(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"JS:*Old.run /a/app.js:6:30", "Old.run", "Old.run in app.js", OWNER_USER},
        {"LazyCompile:~get size /a b/my app.js:3:11", "get size", "get size in my app.js", OWNER_USER},
        {"JS:+' file:///a/my%20app.mjs:9:34", "(anonymous at my app.mjs:9)", "(anonymous) in my app.mjs",
         OWNER_USER},
        {"Eval:~ /a/node_modules/x/index.js:1:1", "(top level of index.js)", NULL, OWNER_DEPENDENCY},
        {"JS:^realpathSync node:fs:2652:22", "realpathSync", NULL, OWNER_RUNTIME},
        {"JS:fib-3-turbofan", "fib-3", "fib-3", OWNER_USER},
        {"RegExp:a b.c(d)", "RegExp:a b.c(d)", NULL, OWNER_RUNTIME},
        {"long a.App$Inner.work(int)", "App.Inner.work", "a.App$Inner.work(int)", OWNER_USER},
        {"long App.lambda$main$12(int)", "App.main (lambda)", "App.lambda$main$(int)", OWNER_USER},
        {"void App$$Lambda$2/0x00007ff598041e28.run()", "App$$Lambda$.run", "App$$Lambda$.run()",
         OWNER_RUNTIME},
        {"boolean java.util.HashSet.add(java.lang.Object)", "HashSet.add", NULL, OWNER_RUNTIME},
        {"StubRoutines (1)", "StubRoutines (1)", NULL, OWNER_RUNTIME},
        {"instance int64 [app] Shop.Box`1[System.__Canon]::Spin(!!0)[OptimizedTier1OSR]", "Box.Spin", NULL,
         OWNER_USER},
        {"instance int64 [app] Shop.P+<>c__DisplayClass2_0::<Main>b__0(int32)[QuickJitted]",
         "P.Main (lambda)", "Shop.P+<>c__DisplayClass::<Main>b__(int32)", OWNER_USER},
        {"instance bool [app] Shop.P+<Gen>d__1::MoveNext()[QuickJitted]", "P.Gen", NULL, OWNER_USER},
        {"class [System.Runtime]System.String[] [System.Linq] System.Linq.Enumerable::ToArray()[PreJIT]",
         "Enumerable.ToArray", NULL, OWNER_RUNTIME},
    };
    struct string_pool texts = {0};
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++)
        check(example,
              function_of_method(&texts, &(struct symbol){example->text}, "jvm", (struct definition){0}));
    string_pool_free(&texts);
}

static void a_file_tells_whose_code_it_holds(void **state)
{
    (void)state;
    static const struct example objects[] =
        {
            {"/usr/bin/gzip", .owner = OWNER_USER},
            {"/b/node_bench", .owner = OWNER_USER},
            {"/b/libcache.so", .owner = OWNER_USER},
            {"/usr/lib/x86_64-linux-gnu/libc.so.6", .owner = OWNER_SYSTEM},
            {"/usr/lib/x86_64-linux-gnu/libcrypto.so.3", .owner = OWNER_DEPENDENCY},
            {"/usr/lib/x86_64-linux-gnu/libruby-3.1.so.3.1.2", .owner = OWNER_RUNTIME},
            {"/opt/env/bin/python3.13", .owner = OWNER_RUNTIME},
        },
                                scripts[] = {
                                    {"/home/me/app/parser.py", .owner = OWNER_USER},
                                    {"/usr/lib/python3.11/re/__init__.py", .owner = OWNER_RUNTIME},
                                    {"<frozen importlib._bootstrap>", .owner = OWNER_RUNTIME},
                                    {"/home/me/.venv/lib/python3.12/site-packages/yaml/reader.py",
                                     .owner = OWNER_DEPENDENCY},
                                };
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        assert_int_equal(object_owner(objects[i].text), objects[i].owner);
    struct string_pool texts = {0};
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_int_equal(
            function_of_script(&texts, "python", "f", (struct definition){scripts[i].text, 1}).owner,
            scripts[i].owner);
    string_pool_free(&texts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_named_as_their_authors_name_them),
        cmocka_unit_test(methods_lose_their_tiers_lines_and_addresses),
        cmocka_unit_test(a_file_tells_whose_code_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
