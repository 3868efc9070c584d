package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Carriers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every way of linking, protected and then really loaded. */
class ProtectSamplesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @MethodSource("dev.kernelveil.cli.Samples#programs")
    void handsTheSameCodeToTheDriverUnderOtherNames(String name) throws IOException {
        Path original = Samples.named(name);
        // LTO IR cannot be renamed, so it has to go for the names to go.
        Object[] options = name.equals("link-time-optimised") ? new Object[] {"--ptx", "drop"} : new Object[0];
        Path result = Cli.protect(original, folder, options);
        Recording before = Recording.of(original, folder);
        Recording after = Recording.of(result, folder);

        assertThat(after.outcome().err()).isEmpty();
        assertThat(after.machineCode()).isEqualTo(before.machineCode());
        assertThat(after.registeredNames()).hasSameSizeAs(before.registeredNames());
        Set<String> definedBefore =
                before.definedNames(image -> options.length == 0 || image.kind() == ImageKind.CUBIN);
        Set<String> definedAfter = after.definedNames(_ -> true);
        for (int i = 0; i < before.registeredNames().size(); i++) {
            assertThat(definedAfter.contains(after.registeredNames().get(i)))
                    .as(before.registeredNames().get(i))
                    .isEqualTo(definedBefore.contains(before.registeredNames().get(i)));
        }
        kernelveil("verify", original, result).succeeded();

        assertThat(Samples.secretsIn(Tools.text(original))).isNotEmpty();
        assertThat(Samples.secretsIn(Tools.text(result) + after.everything())).isEmpty();
        assertThat(Tools.run(Tools.peer("cuobjdump"), "-all", "-lelf", "-lptx", original)
                        .out())
                .containsPattern("(ELF|PTX) file");
        assertThat(Tools.run(Tools.peer("cuobjdump"), "-all", "-lelf", "-lptx", result)
                        .out())
                .doesNotContainPattern("(ELF|PTX) file");

        assertThat(Cli.protect(original, folder.resolve("again"), options)).hasSameBinaryContentAs(result);
    }

    @ParameterizedTest
    @MethodSource("dev.kernelveil.cli.Samples#programs")
    void survivesTheToolsThatRunAfterIt(String name) throws IOException {
        Path original = Samples.named(name);
        Path result = Cli.protect(original, folder);
        Recording expected = Recording.of(result, folder);
        assertThat(expected.images()).isNotEmpty();
        for (String tool :
                List.of("strip", "llvm-strip", "eu-strip", "patchelf --set-rpath /opt/vendor/lib:/opt/vendor/lib64")) {
            Path copy = Samples.copy(result, folder.resolve("copy").resolve(name));
            List<Object> command = new ArrayList<>(List.of((Object[]) tool.split(" ", -1)));
            command.set(0, Tools.workbench(command.getFirst().toString()));
            command.add(copy);
            assertThat(Tools.run(command.toArray()).succeeded().err()).as(tool).isEmpty();

            Recording after = Recording.of(copy, folder);
            assertThat(after.contents("wrapper")).as(tool).isEqualTo(expected.contents("wrapper"));
            assertThat(after.registeredNames()).as(tool).isEqualTo(expected.registeredNames());
            kernelveil("verify", original, copy).succeeded();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"libshared.so", "static-pie", "shared-fixed", "liblld.so"})
    void protectsWhatPatchelfHasRewritten(String name) throws IOException {
        Path original = Samples.copy(Samples.named(name), folder.resolve("in").resolve(name));
        Tools.run(Tools.workbench("patchelf"), "--set-rpath", "/opt/vendor/lib".repeat(20), original)
                .succeeded();
        Path result = Cli.protect(original, folder);
        assertThat(Recording.of(result, folder).machineCode())
                .isEqualTo(Recording.of(original, folder).machineCode())
                .isNotEmpty();
        kernelveil("verify", original, result).succeeded();
    }

    @ParameterizedTest
    @ValueSource(strings = {"libshared.so", "shared-pie-debug", "old-static"})
    void disassemblesToTheSameSassOnceRetraced(String name) throws IOException {
        Path original = Samples.named(name);
        Path before = Recording.of(original, folder).files("wrapper").getLast();
        Path after = Recording.of(Cli.protect(original, folder), folder)
                .files("wrapper")
                .getLast();
        String retraced = Cli.VENDOR
                .reading(sass(after))
                .run("retrace", "--mangled", original)
                .succeeded()
                .out();
        assertThat(retraced).contains("Function : secret_fill").isEqualTo(sass(before));
    }

    private static String sass(Path fatbin) {
        String listing = Tools.run(
                        Tools.ROOT, Map.of("PATH", Tools.peer("").toString()), Tools.peer("cuobjdump"), "-sass", fatbin)
                .succeeded()
                .out();
        return String.join(
                "\n",
                listing.lines()
                        .filter(line -> line.contains("/*") || line.contains("Function"))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"libstatic-stripped.so", "old-static", "libshared.so"})
    void handsOverNoCodecThatTheOriginalDidNotUse(String name) throws IOException {
        Set<Codec> allowed = new HashSet<>(Set.of(Codec.NONE));
        Recording.of(Samples.named(name), folder).images().forEach(image -> allowed.add(image.codec()));
        Path result = Cli.protect(Samples.named(name), folder);
        assertThat(Recording.of(result, folder).images())
                .extracting(FatbinEntry::codec)
                .isSubsetOf(allowed);
        assertThat(Samples.section(result, ".kernelveil.sealed").size())
                .isLessThan(Samples.section(Samples.named(name), ".nv_fatbin").size() / 2);
    }

    @Test
    void unsealsImagesWithoutAWrapperWhereTheyLie() throws IOException {
        Path original = Samples.named("libembedded.so");
        Path result = Cli.protect(original, folder);
        assertThat(Tools.text(original)).contains(".entry public_wave");
        assertThat(Tools.text(result)).doesNotContain(".entry", ".text.public_wave");

        List<Object> script = new ArrayList<>(List.of("open", result));
        for (String kind : List.of("fatbin", "cubin", "ptx")) {
            var array = Samples.elf(original).symbolsOfType(2).stream()
                    .filter(symbol -> symbol.name().endsWith("wave_" + kind))
                    .findFirst()
                    .orElseThrow();
            script.addAll(List.of("bytes", array.value(), array.size()));
        }
        List<Path> images = Recording.ofScript(folder, script.toArray()).files("bytes");
        for (int i = 0; i < images.size(); i++) {
            assertThat(Tools.text(images.get(i)))
                    .contains("public_wave")
                    .doesNotContain("secret_wave", "embedded_kernel");
            kernelveil(
                            "verify",
                            Samples.named(
                                    "wave." + List.of("fatbin", "cubin", "ptx").get(i)),
                            images.get(i))
                    .succeeded();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"wave.ptx", "wave.cubin", "wave.fatbin"})
    void bareFilesKeepTheirPublicNamesAndAreNotSealed(String name) {
        Path original = Samples.named(name);
        Path result = folder.resolve(name);
        assertThat(kernelveil("protect", original, "-o", result).succeeded().out())
                .contains("Not sealed", "public_wave");
        assertThat(Samples.secretsIn(Tools.text(original))).isNotEmpty();
        assertThat(Samples.secretsIn(Tools.text(result))).isEmpty();
        kernelveil("verify", original, result).succeeded();
        assertThat(kernelveil("verify", original, original).status()).isEqualTo(1);
        assertThat(Cli.protect(original, folder.resolve("again"))).hasSameBinaryContentAs(result);
    }

    @Test
    void withoutTheSealTheRenamedCodeStaysReadable() throws IOException {
        Path original = Samples.named("libshared.so");
        Path result = Cli.protect(original, folder, "--no-seal");
        String dump =
                Tools.run(Tools.peer("cuobjdump"), "-ptx", result).succeeded().out();
        assertThat(dump).contains(".entry kv").doesNotContain("secret_", ".file");
        assertThat(Recording.of(result, folder).machineCode())
                .isEqualTo(Recording.of(original, folder).machineCode());
        kernelveil("verify", original, result).succeeded();
    }

    @Test
    void anEntryOfUnknownKindPassesThroughAndKeepsTheNames() throws IOException {
        byte[] bytes = Tools.bytes(Samples.SDK);
        Bytes file = Bytes.of(bytes);
        var fatbin = (Carrier.OfFatbin) Carriers.in(file).getLast();
        bytes[(int) fatbin.span().start() + 16] = 0x40;
        Path original = Files.write(Samples.copy(Samples.SDK, folder.resolve("in/libsdk.so")), bytes);

        Path result = folder.resolve("libsdk.so");
        assertThat(kernelveil("protect", original, "-o", result).succeeded().out())
                .contains("unknown kind", "filmic_tone_curve");
        FatbinEntry unknown = Recording.of(result, folder).images().getFirst();
        assertThat(unknown.kind()).isEqualTo(ImageKind.UNKNOWN);
        assertThat(unknown.payload().sameAs(fatbin.fatbin().entries().getFirst().payload()))
                .isTrue();
        kernelveil("verify", original, result).succeeded();
    }
}
