package dev.kernelveil.formats.fatbin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Carriers;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class FatbinTest {
    private static Bytes example() {
        try (MappedFile file =
                MappedFile.open(Path.of(System.getProperty("kernelveil.root"), "examples/sdk/libsdk.so"))) {
            Carrier last = Carriers.in(file.bytes()).getLast();
            return file.bytes().slice(last.span()).copy();
        }
    }

    @Test
    void isWrittenBackByteForByte() {
        Fatbin fatbin = Fatbin.read(example());
        assertThat(fatbin.entries())
                .extracting(Image::describe)
                .containsExactlyInAnyOrder("sm_80 cubin", "sm_90 cubin", "sm_90 ptx");
        assertThat(fatbin.encode().array()).isEqualTo(example().array());
    }

    @ParameterizedTest
    @EnumSource(Codec.class)
    void anEntryKeepsItsContentThroughEachCodecAndThroughPadding(Codec codec) {
        for (FatbinEntry entry : Fatbin.read(example()).entries()) {
            Fatbin changed = new Fatbin(List.of(entry.withContent(entry.content(), codec, Codec.Effort.FAST)
                    .withOptions("-O2 --longer-than-the-old-options")));
            FatbinEntry read = Fatbin.read(changed.encode(changed.encodedSize() + 64))
                    .entries()
                    .getFirst();
            assertThat(read.codec()).isEqualTo(codec);
            assertThat(read.options()).isEqualTo("-O2 --longer-than-the-old-options");
            assertThat(read.content().holdsAt(0, entry.content())).isTrue();
        }
    }

    @Test
    void anAbsurdSizeIsRefusedBeforeMemoryIsTaken() {
        assertThatThrownBy(() -> Codec.ZSTD.decompress(Bytes.zeros(10), 1_900_000_000))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("cannot hold");
    }

    @ParameterizedTest
    @CsvSource({
        "sm_80, 86, true, true",
        "sm_86, 80, false, false",
        "sm_80, 90, false, true",
        "sm_80, 87, false, true",
        "sm_90a, 90, true, true",
        "sm_100a, 103, false, false",
        "compute_100f, 103, true, true",
        "10.0f, 120, false, false"
    })
    void knowsWhichGpusRunAnArchitecture(String arch, int gpu, boolean sass, boolean ptx) {
        assertThat(Arch.parse(arch).sassRunsOn(gpu)).isEqualTo(sass);
        assertThat(Arch.parse(arch).ptxCompilesFor(gpu)).isEqualTo(ptx);
    }
}
