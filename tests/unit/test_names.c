/* Demangling, and the names that stay the same across builds. */
#include "analyzer/names/names.h"
#include "tests/unit/unit.h"

struct example {
    const char *symbol, *name;
};

static void check(void (*spell)(struct buffer *, const char *), const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct buffer name = {0};
        buffer_puts(&name, "<");
        spell(&name, examples[i].symbol);
        assert_string_equal(name.data + 1, examples[i].name);
        buffer_free(&name);
    }
}

static void short_names_are_spelled_as_bloaty_spells_them(void **state)
{
    static const struct example examples[] = {
        {"main", "main"},
        {"_Znonsense!", "_Znonsense!"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi.cold", "std::vector<>::push_back()"},
        {"_ZTVN4acme2OpE", "acme::Op"},
        {"_ZThn8_N1A1fEv", "A::f()"},
        {"_ZNSsD1Ev@GLIBCXX_3.4", "std::string::~string()@GLIBCXX_3.4"},
        {"_ZZ3runiENKUliE0_clEi", "run()::{lambda()#2}::operator()()"},
        {"_ZNK1AcvPKcEv", "A::operator char const*()"},
        {"_ZlsIiEvT_", "operator<< <>()"},
        {"_RNvXst_NtCsfoXig8kEbyV_12simd_adler324hashAhj1d_NtB7_11Adler32Hash4hash",
         "<[u8; 0x1d] as simd_adler32::Adler32Hash>::hash"},
        {"_RNCINvCs1_3app4workThlEEs_0B4_.llvm.7", "app::work::<>::{closure#1}"},
        {"camlStdlib__List__map_261", "Stdlib.List.map_261"},
        {"caml_alloc", "caml_alloc"},
        {"$s4shop4CartC3add4item_ySS_SitKF", "Cart.add(item:_:)"},
        {"$s4shop4CartC5totalSivg", "Cart.total.getter"},
        {"$s4shop3runyyFyycfU_TA", "partial apply for closure #1 in run()"},
        {"$s4shop3runyyFTf4n_n", "$s4shop3runyyFTf4n_n"},
        {"?get@S@ns@@QEBAHXZ", "ns::S::get(void) const"},
        {"?broken@", "?broken@"},
    };
    (void)state;
    check(name_short, examples, COUNT_OF(examples));
}

static void full_names_keep_everything(void **state)
{
    static const struct example examples[] = {
        {"_Z1fI1AIiEEvT_.cold", "void f<A<int>>(A<int>) (.cold)"},
        {"_ZN3app10Foo$LT$T$GT$4work17h0123456789abcdefE", "_ZN3app10Foo$LT$T$GT$4work17h0123456789abcdefE"},
        {"_ZN3app12Foo$LT$T$GT$4work17h0123456789abcdefE", "app::Foo<T>::work::h0123456789abcdef"},
        {"_RINvCs1_3app4workhEB2_", "app::work::<u8>"},
        {"camlApp.$3e$3e$3d_12", "App.>>=_12"},
        {"camlApp$add_12", "App.add_12"},
        {"_Z1fILi1EEv1AIXaaltT_Li4EneT_Li2EEE", "void f<1>(A<1 < 4 && 1 != 2>)"},
        {"_Z1fILi1EEv1AIXmlplT_Li4ELi2EEE", "void f<1>(A<((1)+(4))*(2)>)"},
        {"$s4shop4CartC3add4item_ySS_SitKF", "shop.Cart.add(item: Swift.String, _: Swift.Int) throws -> ()"},
        {"$s4shop5firstyxSgSayxGSHRzlF", "shop.first<A where A: Swift.Hashable>([A]) -> A?"},
        {"$s4shop4CartCMa", "type metadata accessor for shop.Cart"},
        {"?get@S@ns@@QEBAHXZ", "public: int __cdecl ns::S::get(void) const"},
    };
    (void)state;
    check(name_full, examples, COUNT_OF(examples));
}

static void stable_names_drop_only_what_varies(void **state)
{
    static const struct example examples[] = {
        {"f.llvm.1234", "f"},
        {"f.constprop.0.isra.0.cold", "f"},
        {"f.__uniq.9.llvm.AB12", "f"},
        {"counter.3", "counter"},
        {"main.run", "main.run"},
        {"main.part", "main.part"},
        {"sha256_2", "sha256_2"},
        {"_Z1fi.part.0", "f(int)"},
        {"_Z1fd", "f(double)"},
        {"_Z1fIiEvv", "void f<int>()"},
        {"_ZN3app4work17h0123456789abcdefE.llvm.5", "app::work"},
        {"_RINvCs9_3app4workhEB2_.llvm.5", "app::work::<u8>"},
        {"anon.0a1b.17.llvm.5", "anon"},
        {"camlApp__fun_412", "App.fun"},
        {"camlApp.part_7", "App.part"},
        {"camlApp__sha_256_81", "App.sha_256"},
        {"camlApp__map_3_17_code", "App.map"},
        {"camlApp__anon_fn$5bapp$2eml$3a3$2c4$2d$2d9$5d_41", "App.anon_fn"},
        {"camlApp__12", "App"},
        {"camlApp_2", "App_2"},
    };
    (void)state;
    check(name_stable, examples, COUNT_OF(examples));
}

static void a_name_that_would_be_exponentially_long_stays_mangled(void **state)
{
    struct buffer symbol = {0};
    struct buffer name = {0};
    (void)state;
    buffer_puts(&symbol, "_Z1f1PIiiE");
    for (const char *level = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *level; level++)
        buffer_printf(&symbol, "S_IS%c_S%c_E", *level, *level);
    name_full(&name, symbol.data);
    assert_string_equal(name.data, symbol.data);
    buffer_truncate(&name, 0);
    name_short(&name, symbol.data);
    assert_string_equal(name.data, "f()");
    buffer_free(&symbol);
    buffer_free(&name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_names_are_spelled_as_bloaty_spells_them),
        cmocka_unit_test(full_names_keep_everything),
        cmocka_unit_test(stable_names_drop_only_what_varies),
        cmocka_unit_test(a_name_that_would_be_exponentially_long_stays_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
