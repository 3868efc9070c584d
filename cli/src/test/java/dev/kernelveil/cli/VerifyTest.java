package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.elf.Section;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each thing that verify promises to notice, done to a file. */
class VerifyTest {
    @TempDir
    Path folder;

    private static void assertMismatch(Path original, Path result, String cause) {
        Outcome outcome = kernelveil("verify", original, result);
        assertThat(outcome.status()).as(outcome.toString()).isEqualTo(1);
        assertThat(outcome.out()).contains("MISMATCH", cause);
    }

    @Test
    void protectVerifiesWithItsOwnOptions() {
        Path source = Pocl.write(folder.resolve("in/a.cl"), "__kernel void first(__global int *data) { *data = 1; }\n");
        Path result = folder.resolve("a.cl");
        Outcome outcome = kernelveil("protect", source, "-o", result, "--rename-kernel", "first=k", "--verify");
        assertThat(outcome.succeeded().out()).contains("Protected", "Verified");
        assertThat(kernelveil("verify", source, result).status()).isOne();

        Path config = Pocl.write(folder.resolve("config"), "[verify]\nrename-kernel = ['first=k']\n");
        Outcome mismatch = kernelveil("protect", source, "-o", result, "--config", config, "--verify");
        assertThat(mismatch.status()).isOne();
        assertThat(mismatch.out()).contains("MISMATCH");
    }

    @Test
    void protectVerifiesEachCopyAndKeepsItsJsonClean() {
        Path customers = Pocl.write(folder.resolve("customers"), "acme\nglobex\n");
        Outcome outcome = Cli.with("KERNELVEIL_HOME", folder.resolve("home"))
                .run(
                        "protect",
                        Samples.SDK,
                        "-o",
                        folder.resolve("{customer}.so"),
                        "--customers",
                        customers,
                        "--format",
                        "json",
                        "--verify")
                .succeeded();
        assertThat(outcome.out().strip()).startsWith("{").endsWith("}");
        assertThat(outcome.err())
                .contains("Verified " + folder.resolve("acme.so"), "Verified " + folder.resolve("globex.so"));
    }

    @ParameterizedTest
    @CsvSource({
        ".text, 100, .text differs",
        ".kernelveil.names, 1, is registered as",
        ".kernelveil.loader, 900, loader's code",
        ".kernelveil.manifest, 2, manifest is damaged",
        ".kernelveil.sealed, 50, sealed bytes are damaged"
    })
    void aChangedByteOfTheFile(String section, int offset, String cause) throws IOException {
        Path intact = Cli.protect(Samples.SDK, folder);
        assertMismatch(
                Samples.SDK,
                Samples.withBitFlipped(
                        intact, Samples.section(intact, section).offset() + offset, folder.resolve("changed")),
                cause);
    }

    /** This sample's cubins are not compressed, so without the seal they can be edited in the file. */
    @ParameterizedTest
    @CsvSource({
        ".text.kv, section .text.",
        ".nv.global.init, section .nv.global.init differs",
        ".nv.info.kv, section .nv.info.",
        ".symtab, section .symtab differs"
    })
    void aChangedByteOfAnImage(String sectionPrefix, String cause) throws IOException {
        Path original = Samples.named("libstatic-stripped.so");
        Path intact = Cli.protect(original, folder, "--no-seal");
        int start = Tools.text(intact).lastIndexOf("\177ELF");
        Section section = Cubin.read(Bytes.of(Tools.bytes(intact)).from(start)).elf().sections().stream()
                .filter(candidate -> candidate.name().startsWith(sectionPrefix))
                .findFirst()
                .orElseThrow();
        assertMismatch(
                original,
                Samples.withBitFlipped(intact, start + section.offsets().end() - 1, folder.resolve("changed")),
                cause);
    }

    @Test
    void aRegisteredNameThatTheImageLacks() throws IOException {
        Path original = Samples.named("libstatic-stripped.so");
        Path result = Cli.protect(original, folder, "--no-seal");
        String alias = Samples.elf(result)
                .content(Samples.section(result, ".kernelveil.names"))
                .string(0);
        String text = Tools.text(result);
        int image = text.lastIndexOf("\177ELF");
        Files.writeString(
                result,
                text.substring(0, image) + text.substring(image).replace(alias, "kv" + "a".repeat(12)),
                ISO_8859_1);
        assertMismatch(original, result, "registered under a name that the image does not have");
    }

    @Test
    void aHiddenNameAnywhereInTheFile() throws IOException {
        Path result = Cli.protect(Samples.SDK, folder);
        Files.writeString(result, "\0_ZN7imaging13edge_affinityEff\0", StandardOpenOption.APPEND);
        assertMismatch(Samples.SDK, result, "_ZN7imaging13edge_affinityEff is still in the file");
    }

    @Test
    void anOriginalWithOtherDeviceData() throws IOException {
        Path result = Cli.protect(Samples.SDK, folder);
        String firstTwoCoefficients = "\0\0\200\77\160\137\107\77";
        Path other = Samples.withBitFlipped(
                Samples.SDK, Tools.text(Samples.SDK).indexOf(firstTwoCoefficients), folder.resolve("other.so"));
        assertMismatch(other, result, "sm_80 cubin: section .nv.constant3 differs");
    }

    @Test
    void anotherOriginalOrAnUnprotectedFile() {
        assertMismatch(Samples.named("libshared.so"), Cli.protect(Samples.SDK, folder), "");
        assertMismatch(Samples.SDK, Samples.SDK, "is not protected");
    }

    @Test
    void theWrongSecretOrNoneGetsAClearMessage() {
        Path result = Cli.protect(Samples.SDK, folder);
        Cli.OTHER_VENDOR
                .run("verify", Samples.SDK, result)
                .wasRefused("was protected with the secret "
                        + kernelveil("key", "id").out().strip());
        Cli.with("KERNELVEIL_HOME", folder.resolve("home"))
                .run("verify", Samples.SDK, result)
                .wasRefused("no vendor secret");
        assertThat(folder.resolve("home")).doesNotExist();
    }
}
