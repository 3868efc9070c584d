package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Object files and static libraries, linked as a customer would link them, and then loaded. */
class ObjectFilesTest {
    @TempDir
    Path folder;

    private Path link(String linker, Object... inputs) throws IOException {
        Path library = Files.createTempDirectory(folder, "linked").resolve("libcustomer.so");
        List<Object> command = new ArrayList<>(List.of(
                Tools.cuda().resolve("bin/x86_64-conda-linux-gnu-g++"),
                "-shared",
                "-B",
                Tools.workbench(""),
                "-fuse-ld=" + linker,
                "-Wl,--gc-sections,-z,text,--fatal-warnings",
                "-o",
                library));
        command.addAll(List.of(inputs));
        command.addAll(List.of("-L" + Tools.cuda().resolve("lib"), "-lcudart"));
        Tools.run(command.toArray()).succeeded();
        return library;
    }

    @ParameterizedTest
    @ValueSource(strings = {"bfd", "gold", "lld"})
    void anObjectLinksWithAnyLinker(String linker) throws IOException {
        Path original = Samples.foreign("basic.o");
        Path result = Cli.protect(original, folder);
        Path linked = link(linker, result);
        Recording.assertProtects(
                original, result, Recording.of(link(linker, original), folder), Recording.of(linked, folder));
        assertThat(Samples.secretsIn(Tools.text(linked))).isEmpty();
        assertThat(Files.size(result)).isLessThan(Files.size(original));
    }

    @Test
    void imagesWithoutAWrapperAreUnsealedInPlace() throws IOException {
        Path linked = link("bfd", Cli.protect(Samples.foreign("embedded.o"), folder));
        assertThat(Tools.text(linked)).doesNotContain(".entry", "secret_");
        Symbol array = Samples.elf(linked).symbolsOfType(Section.SYMTAB).stream()
                .filter(symbol -> symbol.name().endsWith("wave_ptx"))
                .findFirst()
                .orElseThrow();
        Recording recording = Recording.ofScript(folder, "open", linked, "bytes", array.value(), array.size());
        kernelveil("verify", Samples.named("wave.ptx"), recording.files("bytes").getFirst())
                .succeeded();
        assertThat(recording.registeredNames()).contains("looked_up_scale");
    }

    @Test
    void aCustomerCanProtectTheirOwnCodeThatLinksAProtectedObject() throws IOException {
        Path linked = link("bfd", Cli.protect(Samples.foreign("basic.o"), folder), Samples.foreign("strings.o"));
        Path result = Cli.protect(linked, folder.resolve("twice"));
        kernelveil("verify", linked, result).succeeded();
        Recording recording = Recording.of(result, folder);
        assertThat(recording.machineCode())
                .isEqualTo(Recording.of(linked, folder).machineCode());
        assertThat(recording.registeredNames()).hasSize(12).allMatch(name -> name.startsWith("kv"));
    }

    @Test
    void anArmObjectLinksToo() throws IOException {
        Path original = Samples.foreign("arm-basic.o");
        Path result = Cli.protect(original, folder);
        Path linked = folder.resolve("linked.so");
        Tools.run("aarch64-linux-gnu-g++", "-shared", result, "-L" + Samples.foreign(""), "-larm-cudart", "-o", linked)
                .succeeded();
        Recording.assertProtects(
                original,
                result,
                ArmTest.load(Samples.foreign("arm-basic.so"), folder, 65536),
                ArmTest.load(linked, folder, 65536));
    }

    @Test
    void codeThatStillNeedsTheDeviceLinkerIsRefusedWithAdvice() {
        kernelveil("protect", Samples.foreign("separate.o"), "-o", folder.resolve("none"))
                .wasRefused("not device-linked", "nvcc -dlink");
        kernelveil("protect", Cli.protect(Samples.foreign("basic.o"), folder), "-o", folder.resolve("none"))
                .wasRefused("already protected");
    }
}
