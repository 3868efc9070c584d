package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Linux on aarch64, under qemu-user with a recording stand-in for the CUDA runtime. */
class ArmTest {
    @TempDir
    Path folder;

    static Recording load(Path file, Path scratch, int pageSize, Object... script) throws IOException {
        List<Object> command = new ArrayList<>(List.of(
                "qemu-aarch64",
                "-L",
                "/usr/aarch64-linux-gnu",
                "-p",
                pageSize,
                "-E",
                "LD_LIBRARY_PATH=" + Samples.foreign("")));
        command.addAll(
                file.toString().endsWith(".so") ? List.of(Samples.foreign("arm-host"), "open", file) : List.of(file));
        command.addAll(List.of(script));
        return Recording.ofCommand(scratch, Map.of(), command);
    }

    @ParameterizedTest
    @CsvSource({
        "arm-basic.so, 4096",
        "arm-basic.so, 65536",
        "arm-lld.so, 4096",
        "arm-lld.so, 65536",
        "arm-fixed, 4096",
        "arm-fixed, 65536"
    })
    void loadsAndRegistersTheSameCodeUnderOtherNames(String name, int pageSize) throws IOException {
        Path original = Samples.foreign(name);
        Path result = Cli.protect(original, folder);
        Recording after = load(result, folder, pageSize);
        Recording.assertProtects(original, result, load(original, folder, pageSize), after);

        Tools.run("aarch64-linux-gnu-strip", result).succeeded();
        assertThat(load(result, folder, pageSize).contents("fatbin")).isEqualTo(after.contents("fatbin"));
    }

    @ParameterizedTest
    @ValueSource(ints = {4096, 65536})
    void unsealsInPlaceAndKeepsWhatIsLookedUp(int pageSize) throws IOException {
        Path original = Samples.foreign("arm-embedded.so");
        Symbol array = Samples.elf(original).symbolsOfType(Section.SYMTAB).stream()
                .filter(symbol -> symbol.name().endsWith("wave_fatbin"))
                .findFirst()
                .orElseThrow();
        Recording recording =
                load(Cli.protect(original, folder), folder, pageSize, "bytes", array.value(), array.size());
        assertThat(recording.registeredNames())
                .hasSize(2)
                .filteredOn(name -> !name.startsWith("kv"))
                .containsExactly("looked_up_scale");
        Cli.kernelveil(
                        "verify",
                        Samples.named("wave.fatbin"),
                        recording.files("bytes").getFirst())
                .succeeded();
    }

    @Test
    void sharedStringsStayWholeAndStubsAreHidden() throws IOException {
        Path original = Samples.foreign("arm-strings.so");
        Path result = Cli.protect(original, folder);
        Recording recording = load(result, folder, 4096, "call", "message_length");
        assertThat(recording.outcome().after("returned")).containsExactly("3306");
        assertThat(recording.registeredNames()).hasSize(4).allMatch(name -> name.startsWith("kv"));
        assertThat(Tools.text(original)).contains("head_then", "customer_launched", "secret_inlined");
        assertThat(Tools.text(result))
                .doesNotContain("head_then", "customer_launched", "secret_inlined")
                .contains("long_tail_kernel\0");
    }

    @Test
    void aDamagedFileLeavesKernelsThatTrap() throws IOException {
        Path intact = Cli.protect(Samples.foreign("arm-basic.so"), folder);
        Path damaged = Samples.withBitFlipped(
                intact, Samples.section(intact, ".kernelveil.sealed").offset() + 9, folder.resolve("damaged.so"));
        Recording recording = load(damaged, folder, 4096);
        assertThat(recording.outcome().err()).contains("the file is damaged");
        assertThat(recording.machineCode()).isEmpty();
        assertThat(recording.everything()).contains("{trap;}").contains(recording.registeredNames());
    }
}
