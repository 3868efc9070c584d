package dev.kernelveil.formats.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class IdentifiersTest {
    @Property(seed = "2", tries = 20)
    void findsWhatARegularExpressionFindsAcrossItsChunks(@ForAll long seed) {
        Random random = new Random(seed);
        String letters = "a_$9".repeat(20_000);
        StringBuilder text = new StringBuilder();
        while (text.length() < 300_000) {
            text.append(letters, 0, random.nextInt(random.nextInt(9000) == 0 ? 80_000 : 12));
            text.append(" \0.\377".charAt(random.nextInt(4)));
        }
        text.append("at_the_end");
        List<String> found = new ArrayList<>();
        Identifiers.scan(
                Bytes.of(text.toString()),
                Span.of(0, text.length()),
                (offset, _, hash) -> found.add(offset + " " + hash));
        assertThat(found)
                .isEqualTo(Pattern.compile("[\\w$]{6,}")
                        .matcher(text)
                        .results()
                        .map(match -> match.start() + " " + Identifiers.hash(match.group()))
                        .toList());
    }
}
