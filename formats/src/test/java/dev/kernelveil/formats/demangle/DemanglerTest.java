package dev.kernelveil.formats.demangle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DemanglerTest {
    @ParameterizedTest
    @ValueSource(strings = {"compiled.tsv", "grammar.tsv"})
    void printsWhatCuxxfiltPrints(String resource) throws IOException {
        List<RecordedName> names = RecordedName.in(resource);

        assertThat(names).hasSizeGreaterThan(100);
        assertSoftly(softly -> names.forEach(name -> softly.assertThat(Demangler.demangle(name.mangled()))
                .as(name.mangled())
                .isEqualTo(name.demangled())));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            _ZL4blurPf                     | blur(float *)
            _ZN2nsL5tableE                 | ns::table
            _Z4blurv.cold                  | blur() [clone .cold]
            _Z4blurv.isra.0.cold           | blur() [clone .isra.0.cold]
            _ZN1AC4Ev                      | A::A() [unified]
            _ZN1AD5Ev                      | A::~A() [comdat]
            _ZTC1B8_1A                     | Construction virtual function table for A in B
            _ZGR1x0_                       | Temporary 2 bound to x
            _ZGTt1fv                       | Transaction-safe entry point for f()
            _ZNH1A1fES_                    | A::f(A)
            _ZN1Av13fooEv                  | A::operator foo()
            _Z1fDdDB8_DU3_                 | f(_Decimal64, _BitInt(8), unsigned _BitInt(3))
            _Z1fPGd                        | f(_Imaginary double *)
            _Z1fPDwiEDxFvvE                | f(void (*)() throw(int) transaction_safe)
            _Z1fTs1ATu1BTe1C               | f(A, B, C)
            _Z1fIIidEEvv                   | void f<int, double>()
            _Z1fITnDaLi1EEvv               | void f<(int)1>()
            _Z1fITk1CiEvvQ1DIT_E           | void f<int>()
            _Z1fITtTyE1AEvTL0__            | void f<A>(T1[level 2])
            _Z1fILDF16_3c00EEvv            | void f<(_Float16)[3c00]>()
            _Z1fIiEDTsPidEEv               | decltype((sizeof...(int, double))) f<int>()
            _Z1fIiEDTu6__sameT_iEEv        | decltype((__same(T1, int))) f<int>()
            _Z1fIiEvDTsr1AIT_E5valueES2_   | void f<int>(decltype((A<T1>::value)), A<T1>)
            _ZZ1fvENKUlTyT_E_clIiEEDaS_    | auto f()::[lambda(T1) (instance 1)]::operator ()<int>(T1) const
            """)
    void readsValidNamesThatCuxxfiltRejects(String mangled, String expected) {
        assertThat(Demangler.demangle(mangled)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            _Z4blurPf                                  | blur
            _ZN2ns5Outer6kernelEv                      | ns::Outer::kernel
            _ZNK2ns5OuterIiE6kernelILi3EEEPfS0_IdE     | ns::Outer::kernel
            _ZN2ns5tableE                              | ns::table
            _ZN2ns4planB2v2Ev                          | ns::plan
            _ZN2ns5OuterIiED2Ev                        | ns::Outer::~Outer
            _ZN2ns1BCI1NS_1AIiEEEi                     | ns::B::A
            _ZNSs4sizeEv                               | std::basic_string::size
            _ZN1AltIiEEbT_                             | A::operator <
            _Znwm                                      | operator new
            _ZN2ns12_GLOBAL__N_14blurEv                | ns::<unnamed>::blur
            _ZN14_INTERNAL_a_cu2ns4blurEv              | ns::blur
            _ZN2ns14_INTERNAL_blurEv                   | ns::_INTERNAL_blur
            __nv_static_6__abcde__ZN2ns4blurIiEEvPT_   | ns::blur
            _ZZN2ns4blurIiEEvPT_E4tile_0               | ns::blur::tile
            _ZZ4blurvENKUliE0_clEi                     | blur::[lambda (instance 2)]::operator ()
            _ZN2ns4blurEv.cold                         | ns::blur
            $_Z4blurv$_ZN2ns5clampEi                   | ns::clamp
            _ZTVN2ns5OuterIiEE                         | ns::Outer
            _ZThn8_N1A1fEv                             | A::f
            """)
    void qualifiedNameHoldsOnlyScopesAndIdentifier(String mangled, String expected) {
        assertThat(Demangler.qualifiedName(mangled)).contains(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "blur",
                "i",
                "$",
                ".text._Z4blurv",
                "$blur$_Z5clampi",
                "__nv_static_6__abcde_blur",
                "__nv_static_5__abcde__Z4blurv",
                "__nv_static_99__abcde__Z4blurv",
                "_Z",
                "_Z9blur",
                "_Z0v",
                "_Z4294967300blurv",
                "_ZN2ns4blur",
                "_Z4blurS_",
                "_Z4blurIiEv",
                "_Z4blurPf_param_0",
                "_Z4blurv.",
                "_Z4blurv\0",
                "_Z4bl rv",
                "_ZC1v"
            })
    void leavesOtherTextAlone(String text) {
        assertThat(Demangler.demangle(text)).isSameAs(text);
        assertThat(Demangler.qualifiedName(text)).isEmpty();
    }
}
