package dev.kernelveil.formats.demangle;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemanglerLimitsTest {
    /** Half of what a thread gets by default. */
    private static final int STACK_BYTES = 512 * 1024;

    @ParameterizedTest
    @CsvSource({
        "_Z1f, P", "_Z1f, KF", "_Z1f, A1_", "_Z1f, Dp", "_Z1f, N1aI", "_Z1f, NUl", "_Z1f, Ncv", "_Z1f, NCI1",
        "_Z1fI, J", "_Z1fI, Tt", "_Z1fI, Tk1aI", "_Z1fI, L_Z1gI", "_Z1fDT, ng", "_Z1fDT, srN1aIX", "_Z, Z", "_Z, Th0_"
    })
    void refusesEndlessNesting(String start, String level) throws Exception {
        assertRefused(start + level.repeat(20_000));
    }

    @Test
    void refusesDepthThatTheParserBuildsInALoop() throws Exception {
        assertRefused("_ZN" + "1a".repeat(50_000) + "Ev");
        assertRefused("_Z1fv" + "$_Z1gv".repeat(20_000));
    }

    @Test
    void refusesDepthBuiltFromSubstitutions() throws Exception {
        StringBuilder name = new StringBuilder("_Z1fPi");
        for (int i = 0; i < 20_000; i++) {
            name.append('P').append(substitution(i));
        }
        assertRefused(name.toString());
    }

    @Test
    void refusesTextThatDoublesWithEachParameter() throws Exception {
        assertThat(Demangler.demangle(doubling(2))).isEqualTo("f(A, A (A), A (A (A))(A))");
        assertRefused(doubling(60));
        assertThat(Demangler.qualifiedName(doubling(60))).contains("f");
    }

    @Test
    void refusesManyCopiesOfALongIdentifier() throws Exception {
        assertRefused("_Z1f100000" + "a".repeat(100_000) + "S_".repeat(50_000));
    }

    @Test
    void readsNamesUpToTheLimits() throws Exception {
        assertThat(demangleOnSmallStack("_Z1f" + "1aI".repeat(100) + "i" + "E".repeat(100)))
                .isEqualTo("f(" + "a<".repeat(100) + "int" + ">".repeat(100) + ")");

        String longest = "_Z1f" + "z".repeat((1 << 18) - 4);
        assertThat(Demangler.qualifiedName(longest)).contains("f");
        assertThat(Demangler.qualifiedName(longest + "z")).isEmpty();
    }

    /** Each parameter is a function that takes and returns the one before it. */
    private static String doubling(int times) {
        StringBuilder name = new StringBuilder("_Z1f1A");
        for (int i = 0; i < times; i++) {
            name.append('F').append(substitution(i)).append(substitution(i)).append('E');
        }
        return name.toString();
    }

    private static String substitution(int index) {
        return index == 0 ? "S_" : "S" + Integer.toString(index - 1, 36).toUpperCase(Locale.ROOT) + "_";
    }

    private static void assertRefused(String name) throws Exception {
        assertThat(demangleOnSmallStack(name)).isSameAs(name);
    }

    private static String demangleOnSmallStack(String name) throws Exception {
        FutureTask<String> result = new FutureTask<>(() -> Demangler.demangle(name));
        Thread.ofPlatform().daemon().stackSize(STACK_BYTES).start(result);
        return result.get(10, TimeUnit.SECONDS);
    }
}
