package dev.kernelveil.formats;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class PatchesTest {
    @Property(seed = "1", tries = 200)
    void readAsIfAppliedToACopyInOrder(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] original = new byte[200];
        random.nextBytes(original);
        byte[] untouched = original.clone();
        byte[] expected = original.clone();
        Patches patches = new Patches(Bytes.of(original));
        for (int i = 0; i < 12; i++) {
            int start = random.nextInt(200);
            byte[] patch = new byte[random.nextInt(200 - start + 1)];
            if (random.nextBoolean()) {
                patches.zero(Span.of(start, patch.length));
            } else {
                random.nextBytes(patch);
                patches.put(start, Bytes.of(patch));
            }
            System.arraycopy(patch, 0, expected, start, patch.length);
            int from = random.nextInt(200);
            int to = random.nextInt(from, 201);
            assertThat(patches.read(new Span(from, to)).array()).isEqualTo(Arrays.copyOfRange(expected, from, to));
        }
        assertThat(original).isEqualTo(untouched);
    }
}
