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

    @ParameterizedTest
    @ValueSource(strings = {"bfd", "gold", "lld"})
    void aStaticLibraryLinksThroughItsIndex(String linker) throws IOException {
        Path original = Samples.foreign("libvendor.a");
        Path result = Cli.protect(original, folder);
        kernelveil("verify", original, result).succeeded();
        assertThat(result).hasSameBinaryContentAs(Cli.protect(original, folder.resolve("again")));
        assertThat(Tools.text(original)).contains("customer_launched", "secret_", ".entry");
        assertThat(Tools.text(result)).doesNotContain("customer_launched", "secret_", ".entry");

        // Only the index can lead the linker from launch() to the object with the stub that it calls.
        Recording before = Recording.of(link(linker, "-Wl,-u,launch,-z,defs", original), folder);
        Recording after = Recording.of(link(linker, "-Wl,-u,launch,-z,defs", result), folder);
        assertThat(after.machineCode()).isNotEmpty().isEqualTo(before.machineCode());
        assertThat(after.registeredNames()).hasSize(4).allMatch(name -> name.startsWith("kv"));
    }

    @Test
    void aNameThatAnotherObjectLooksUpStays() throws IOException {
        Path source = Files.writeString(folder.resolve("lookup.c"), "const char *wanted = \"head_then_suffix\";");
        Path object = folder.resolve("lookup.o");
        Tools.run("gcc", "-c", source, "-o", object).succeeded();
        Path original = folder.resolve("in/libmixed.a");
        Files.createDirectories(original.getParent());
        Tools.run("ar", "rcD", original, Samples.foreign("strings.o"), object).succeeded();
        Path result = folder.resolve("libmixed.a");
        assertThat(kernelveil("protect", original, "-o", result).succeeded().out())
                .contains("lookup.o", "head_then_suffix");
        kernelveil("verify", original, result).succeeded();
        assertThat(Recording.of(link("bfd", "-Wl,-u,message_length", result), folder)
                        .registeredNames())
                .contains("head_then_suffix")
                .doesNotContain("tail_kernel");
    }

    @Test
    void verifyNoticesAStaleIndexOrAnUnprotectedObject() throws IOException {
        Path original = Samples.foreign("libvendor.a");
        Path result = Cli.protect(original, folder);
        Path damaged =
                Samples.withBitFlipped(result, Tools.text(result).indexOf("kv") + 3, folder.resolve("damaged.a"));
        assertThat(kernelveil("verify", original, damaged).out()).contains("its index does not list");
        Tools.run("ar", "rD", result, Samples.foreign("basic.o")).succeeded();
        assertThat(kernelveil("verify", original, result).out()).contains("basic.o is not protected");
    }

    @Test
    void aStaticLibraryInAFolderIsProtectedToo() throws IOException {
        Path sdk = Files.createDirectories(folder.resolve("sdk"));
        Files.copy(Samples.foreign("libvendor-arm.a"), sdk.resolve("libvendor.a"));
        Path result = folder.resolve("dist");
        kernelveil("protect", sdk, "-o", result).succeeded();
        kernelveil("verify", sdk, result).succeeded();
        assertThat(Samples.secretsIn(Tools.text(sdk.resolve("libvendor.a")))).isNotEmpty();
        assertThat(Samples.secretsIn(Tools.text(result.resolve("libvendor.a")))).isEmpty();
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
