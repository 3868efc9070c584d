package dev.kernelveil.formats.demangle;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class MutatedNamesTest {
    private record Edit(int position, int removed, String inserted) {
        String applyTo(String name) {
            int start = position % (name.length() + 1);
            return name.substring(0, start) + inserted + name.substring(Math.min(start + removed, name.length()));
        }
    }

    @Property(tries = 5_000, seed = "1987")
    void neverThrowAndGetBothAnswersOrNeither(@ForAll("mutatedNames") String name) {
        String demangled = Demangler.demangle(name);

        assertThat(demangled).isNotNull();
        assertThat(Demangler.qualifiedName(name).isPresent()).isEqualTo(!demangled.equals(name));
    }

    @Provide
    Arbitrary<String> mutatedNames() throws IOException {
        List<String> names = Stream.concat(
                        RecordedName.in("compiled.tsv").stream(), RecordedName.in("grammar.tsv").stream())
                .map(RecordedName::mangled)
                .toList();
        Arbitrary<Edit> edits = Combinators.combine(
                        Arbitraries.integers().between(0, 1_000),
                        Arbitraries.integers().between(0, 3),
                        Arbitraries.strings()
                                .alpha()
                                .numeric()
                                .withChars("_$.\0é")
                                .ofMaxLength(3))
                .as(Edit::new);
        return Combinators.combine(
                        Arbitraries.of(names), edits.list().ofMinSize(1).ofMaxSize(3))
                .as(MutatedNamesTest::edited);
    }

    private static String edited(String name, List<Edit> edits) {
        String result = name;
        for (Edit edit : edits) {
            result = edit.applyTo(result);
        }
        return result;
    }
}
