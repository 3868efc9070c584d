package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecretTest {
    @TempDir
    Path folder;

    @Test
    void isMadeOnFirstUseForItsOwnerAloneAndCanBeMoved() throws IOException {
        Cli laptop = Cli.with("KERNELVEIL_HOME", folder.resolve("laptop"));
        Path first = folder.resolve("first.so");
        assertThat(laptop.run("protect", Samples.SDK, "-o", first).succeeded().err())
                .contains("made your vendor secret");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve("laptop/secret"))))
                .isEqualTo("rw-------");
        String exported = laptop.run("key", "export").succeeded().out();

        Cli builder = Cli.with("KERNELVEIL_HOME", folder.resolve("builder"));
        builder.reading("\uFEFF" + exported.strip() + "\r\n")
                .run("key", "import")
                .succeeded();
        for (Cli other : List.of(builder, Cli.with("KERNELVEIL_KEY", exported))) {
            assertThat(other.run("protect", Samples.SDK, "-o", folder.resolve("second.so"))
                            .succeeded()
                            .err())
                    .isEmpty();
            assertThat(folder.resolve("second.so")).hasSameBinaryContentAs(first);
        }
        builder.reading(Cli.SECRET).run("key", "import").wasRefused("holds another secret");
        assertThat(builder.run("key", "export").out()).isEqualTo(exported);
    }

    @Test
    void firstRunsAtTheSameMomentAgree() {
        Cli cli = Cli.with("KERNELVEIL_HOME", folder.resolve("home"));
        assertThat(IntStream.range(0, 8)
                        .parallel()
                        .mapToObj(_ -> cli.run("key", "export").succeeded().out())
                        .distinct())
                .hasSize(1);
    }

    @Test
    void aCiMachineIsToldThatItsSecretWillBeLost() {
        Cli ci = new Cli(Map.of("CI", "true", "XDG_CONFIG_HOME", folder.toString()), "");
        assertThat(ci.run("protect", Samples.SDK, "-o", folder.resolve("result"))
                        .succeeded()
                        .err())
                .contains("will be lost", "KERNELVEIL_KEY");
    }

    @Test
    void aMistypedSecretIsRefusedWithoutBeingRepeated() {
        Outcome outcome = Cli.with("KERNELVEIL_KEY", Cli.SECRET + "f").run("key", "id");
        outcome.wasRefused("KERNELVEIL_KEY", "64 hex digits");
        assertThat(outcome.err()).doesNotContain("5e5e");
    }

    @Test
    void differingBuildsShareNoKeyAndNoNonce() throws IOException {
        Path oneBitApart = Samples.withBitFlipped(
                Samples.SDK, Samples.section(Samples.SDK, ".comment").offset(), folder.resolve("in/libsdk.so"));
        List<Path> builds = List.of(
                Cli.protect(Samples.SDK, folder.resolve("a")),
                Cli.protect(oneBitApart, folder.resolve("b")),
                Cli.protect(Samples.SDK, folder.resolve("c"), "--ptx", "drop"),
                Cli.protect(Samples.named("libshared.so"), folder.resolve("d")));
        Set<String> seen = new HashSet<>();
        for (Path build : builds) {
            // The offsets are those of runtime/src/index.h.
            Bytes index = Samples.elf(build).content(Samples.section(build, ".kernelveil.index"));
            assertThat(seen.add(index.text(32, 32))).as("key").isTrue();
            assertThat(index.i32(96)).isPositive();
            for (int piece = 0; piece < index.i32(96); piece++) {
                assertThat(seen.add(index.text(112 + 56L * piece + 40, 12)))
                        .as("nonce")
                        .isTrue();
            }
            assertThat(Tools.text(build)).doesNotContain("\136".repeat(32), "5e5e5e5e");
        }
    }
}
