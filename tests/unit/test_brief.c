/* Long function names in sentences. */
#include "tests/unit/unit.h"

#include "analyzer/compare/brief.h"

static void a_long_name_keeps_what_a_reader_looks_for(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"add<int>(int, int)", "add<int>(int, int)"},
        {"unsigned long catalog::rank<unsigned long>(std::vector<unsigned long> const&)",
         "catalog::rank<…>(…)"},
        {"(anonymous namespace)::Parser::next_token(std::string const&) const",
         "(anonymous namespace)::Parser::next_token(…) const"},
        {"bool std::operator< <char, std::char_traits<char> >(A const&, A const&)",
         "std::operator< <char, std::char_traits<…> >(…)"},
        {"std::function<void (int, long, char const*)>::operator()(int) const",
         "std::function<…>::operator()(…) const"},
        {"<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop",
         "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(brief_name(cases[i][0]).text, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_name_keeps_what_a_reader_looks_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
