package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Past a limit, the refusal needs little memory and little of the processor's time. */
class LimitsTest {
    private static final int ENTRY_HEADER = 64;

    @TempDir
    Path folder;

    private Outcome capped(String command) {
        return Tools.inShell(folder, Map.of("JAVA_OPTIONS", "-Xmx256m"), "ulimit -t 20; kernelveil " + command);
    }

    private void assertRefused(String limit) {
        capped("protect input -o out").wasRefused("input: ", "over the limit", limit);
        assertUnread(limit);
    }

    private void assertUnread(String limit) {
        Outcome audit = capped("audit input --fail-on high --format json");
        assertThat(audit.status()).isOne();
        assertThat(audit.out()).contains("over the limit", limit);
    }

    /** A fatbin of PTX entries in zstd. */
    private void writeFatbin(int entries, int storedSize, long clearSize) throws IOException {
        int size = entries * (ENTRY_HEADER + storedSize);
        ByteBuffer fatbin = ByteBuffer.allocate(16 + size).order(ByteOrder.LITTLE_ENDIAN);
        fatbin.putLong(0x00100001ba55ed50L).putLong(size);
        for (int at = fatbin.position(); at < fatbin.limit(); at += ENTRY_HEADER + storedSize) {
            fatbin.putInt(at, 0x01010001).putInt(at + 4, ENTRY_HEADER).putLong(at + 8, storedSize);
            fatbin.putInt(at + 16, storedSize).putInt(at + 28, 90);
            fatbin.putLong(at + 40, 0x8011).putLong(at + 56, clearSize);
        }
        Files.write(folder.resolve("input"), fatbin.array());
    }

    @Test
    void size() throws IOException {
        try (RandomAccessFile sparse =
                new RandomAccessFile(folder.resolve("input").toFile(), "rw")) {
            sparse.write(Tools.bytes(Samples.SDK));
            sparse.setLength((64L << 30) + 1);
        }
        assertRefused("64 GB");
    }

    @Test
    void images() throws IOException {
        writeFatbin(500_001, 0, 0);
        assertRefused("500000 images");
    }

    @Test
    void decompressedSize() throws IOException {
        writeFatbin(100, 40_000, 1 << 30);
        assertRefused("4 GB plus 100 times");
    }

    @Test
    void oneImage() throws IOException {
        writeFatbin(1, 100_000, 2_000_000_001);
        capped("protect input -o out").wasRefused("input: ", "over the limit of 2 GB");
        assertUnread("2 GB");
    }

    @Test
    void hostSpan() throws IOException {
        Path source = Files.writeString(folder.resolve("far.cu"), """
                __global__ void scale(float *data) { *data *= 3; }
                char room[3000000000];
                """);
        Tools.inShell(
                        folder,
                        Map.of(),
                        "nvcc -shared -cudart none -Xcompiler -fPIC,-mcmodel=medium " + source + " -o input")
                .succeeded();
        capped("protect input -o out").wasRefused("input: ", "more than 2 GB");
    }

    @Test
    void sizesThatPtxOnlyDeclaresCostNothing() throws IOException {
        Files.writeString(folder.resolve("huge.ptx"), """
                .version 8.0
                .target sm_80
                .address_size 64
                .global .b8 table[1900000000] = {1};
                .visible .entry k() { .reg .b32 %r<2000000000>; ld.global.u8 %r1999999999, [table]; ret; }
                """);
        Outcome outcome = Tools.inShell(
                folder,
                Map.of("JAVA_OPTIONS", "-Xmx256m", "CUDA_HOME", "/", "CUDA_PATH", "/"),
                "ulimit -t 20; PATH=${PATH%%:*}:/usr/bin:/bin kernelveil protect huge.ptx -o out.ptx --obfuscate light --private-table table");
        assertThat(outcome.succeeded().err()).contains("it is mostly zeros");
    }

    @Test
    void headsOfPtxWithoutCode() throws IOException {
        Files.writeString(folder.resolve("input"), "\0" + ".version 8.0\n.target sm_80\n".repeat(40_000));
        assertUnread("only looks like");
    }

    /** SPIR-V, zstd and gzip that go on through all later copies of themselves, and never end. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "030223070000010000000000090000000000000011000200060000000000" + "0800",
                "28b52ffd0000" + "300000",
                "1f8b0800000000000000" + "000a00f5ff"
            })
    void falseStarts(String unit) throws IOException {
        Files.write(folder.resolve("input"), HexFormat.of().parseHex("07" + unit.repeat(300_000) + "07"));
        assertUnread("only looks like");
    }
}
