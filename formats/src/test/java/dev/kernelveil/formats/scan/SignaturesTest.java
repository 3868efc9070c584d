package dev.kernelveil.formats.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignaturesTest {
    private static final List<Bytes> WANTED =
            List.of(Bytes.of("abca"), Bytes.of("bcab\0\377"), Bytes.of("a long signature"));

    @ParameterizedTest
    @ValueSource(ints = {0, 3, 4, 17, 63, 64, 65, 1000, 70_001, 5_000_003})
    void findsWhatAPlainSearchFinds(int size) {
        Random random = new Random(size);
        byte[] data = new byte[size];
        random.nextBytes(data);
        Bytes bytes = Bytes.of(data);
        // Windows and chunks end at multiples of 64, less 64, so crowd the finds around those.
        for (int at = 0; at < size; at += 64) {
            Bytes signature = WANTED.get(random.nextInt(WANTED.size()));
            long start = Math.min(at - random.nextInt(18), size - signature.size());
            if (start >= 0) {
                bytes.put(start, signature);
            }
        }
        List<Long> expected = new ArrayList<>();
        for (int i = 0; i < WANTED.size(); i++) {
            for (long at = bytes.indexOf(WANTED.get(i), 0); at >= 0; at = bytes.indexOf(WANTED.get(i), at + 1)) {
                expected.add(at * WANTED.size() + i);
            }
        }
        expected.sort(null);

        List<Long> found = new ArrayList<>();
        new Signatures(WANTED).search(bytes, (signature, start) -> {
            found.add(start * WANTED.size() + signature);
            return 0;
        });
        assertThat(found).isEqualTo(expected).hasSizeGreaterThanOrEqualTo(size / 128);
    }
}
