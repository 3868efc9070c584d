package dev.kernelveil.cli;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Codec;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The cipher and the inflater that the loader carries, against the RFC, the JDK and lz4-java. */
@SuppressWarnings("restricted")
class LoaderPrimitivesTest {
    private static MethodHandle function(String name, MemoryLayout... parameters) {
        MemorySegment address = SymbolLookup.libraryLookup(Recording.built("libprimitives.so"), Arena.global())
                .findOrThrow(name);
        return Linker.nativeLinker().downcallHandle(address, FunctionDescriptor.of(JAVA_BOOLEAN, parameters));
    }

    /** Those that this processor can run. */
    static List<Integer> widths() throws Exception {
        String features = Files.readString(Path.of("/proc/cpuinfo"));
        List<Integer> widths = new ArrayList<>(List.of(16));
        widths.addAll(features.contains(" avx2") ? List.of(32) : List.of());
        widths.addAll(features.contains(" avx512f") ? List.of(64) : List.of());
        return widths;
    }

    /** Opens in place, and returns null if the tag is refused. */
    private static byte[] open(MethodHandle aead, byte[] key, byte[] nonce, byte[] associated, byte[] sealed)
            throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            int size = sealed.length - 16;
            MemorySegment text = arena.allocateFrom(JAVA_BYTE, sealed);
            MemorySegment seal = arena.allocate(28).copyFrom(text.asSlice(size));
            seal.asSlice(16).copyFrom(MemorySegment.ofArray(nonce));
            MemorySegment message = arena.allocateFrom(
                    JAVA_LONG,
                    arena.allocateFrom(JAVA_BYTE, associated).address(),
                    associated.length,
                    text.address(),
                    text.address(),
                    size);
            return (boolean) aead.invoke(arena.allocateFrom(JAVA_BYTE, key), seal, message)
                    ? text.asSlice(0, size).toArray(JAVA_BYTE)
                    : null;
        }
    }

    @ParameterizedTest
    @MethodSource("widths")
    void opensTheVectorOfRfc8439(int width) throws Throwable {
        HexFormat hex = HexFormat.of();
        byte[] clear = open(
                function("aead_open_" + width, ADDRESS, ADDRESS, ADDRESS),
                hex.parseHex("808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f"),
                hex.parseHex("070000004041424344454647"),
                hex.parseHex("50515253c0c1c2c3c4c5c6c7"),
                hex.parseHex(
                        "d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d63dbea45e8ca9671282fafb69da92728b"
                                + "1a71de0a9e060b2905d6a5b67ecd3b3692ddbd7f2d778b8c9803aee328091b58fab324e4fad675945585808b4831d7bc"
                                + "3ff4def08e4b7a9de576d26586cec64b6116" + "1ae10b594f09e26a7e902ecbd0600691"));
        assertThat(new String(clear, US_ASCII))
                .startsWith("Ladies and Gentlemen")
                .endsWith("would be it.");
    }

    @ParameterizedTest
    @MethodSource("widths")
    void agreesWithTheJdkAtEverySize(int width) throws Throwable {
        MethodHandle aead = function("aead_open_" + width, ADDRESS, ADDRESS, ADDRESS);
        Random random = new Random(width);
        for (int size = 0; size < 2400; size++) {
            byte[] key = bytes(random, 32);
            byte[] nonce = bytes(random, 12);
            byte[] associated = bytes(random, size % 3 == 0 ? 0 : random.nextInt(600));
            byte[] clear = bytes(random, size < 2380 ? size : random.nextInt(300_000));
            if (size % 7 == 0) {
                // All ones make the largest limbs, and so the longest chains of carries.
                Arrays.fill(associated, (byte) -1);
            }
            Cipher jdk = Cipher.getInstance("ChaCha20-Poly1305");
            jdk.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "ChaCha20"), new IvParameterSpec(nonce));
            jdk.updateAAD(associated);
            byte[] sealed = jdk.doFinal(clear);
            assertThat(open(aead, key, nonce, associated, sealed))
                    .as("size %d", size)
                    .isEqualTo(clear);
            sealed[random.nextInt(sealed.length)] ^= (byte) (1 << random.nextInt(8));
            assertThat(open(aead, key, nonce, associated, sealed))
                    .as("size %d", size)
                    .isNull();
        }
    }

    @Test
    void inflatesLz4AndStaysInsideItsBufferWhenTheBlockIsBad() throws Throwable {
        MethodHandle inflate = function("lz4_inflate", ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);
        Random random = new Random(4);
        for (int round = 0; round < 1500; round++) {
            byte[] clear = bytes(random, 1 + random.nextInt(3000));
            for (int at = 40 + random.nextInt(30); at < clear.length; at += random.nextInt(30)) {
                int period = 1 + random.nextInt(40);
                for (int end = Math.min(clear.length, at + random.nextInt(400)); at < end; at++) {
                    clear[at] = clear[at - period];
                }
            }
            byte[] packed =
                    Codec.LZ4.compress(Bytes.of(clear), Codec.Effort.MEDIUM).array();
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment in = arena.allocateFrom(JAVA_BYTE, packed);
                MemorySegment out = arena.allocate(clear.length + 64L);
                assertThat((boolean) inflate.invoke(in, in.byteSize(), out, (long) clear.length))
                        .isTrue();
                assertThat(out.asSlice(0, clear.length).toArray(JAVA_BYTE)).isEqualTo(clear);
                assertThat((boolean) inflate.invoke(in, in.byteSize() - 1, out, (long) clear.length))
                        .isFalse();
                in.set(JAVA_BYTE, random.nextInt(packed.length), (byte) random.nextInt());
                inflate.invoke(in, in.byteSize(), out, (long) clear.length);
                assertThat(out.asSlice(clear.length).toArray(JAVA_BYTE)).containsOnly(0);
            }
        }
    }

    private static byte[] bytes(Random random, int size) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        return bytes;
    }
}
