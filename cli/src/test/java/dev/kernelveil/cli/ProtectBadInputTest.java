package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.formats.elf.Section;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProtectBadInputTest {
    @TempDir
    Path inputs;

    @TempDir
    Path outputs;

    private void assertRefused(Path input, String cause) {
        kernelveil("protect", input, "-o", outputs.resolve("result")).wasRefused(input.toString(), cause);
        assertThat(outputs).isEmptyDirectory();
    }

    @Test
    void eachKindOfBadInputIsNamed() throws IOException {
        byte[] sdk = Tools.bytes(Samples.SDK);
        assertRefused(inputs.resolve("absent"), "no such file");
        assertRefused(Files.writeString(inputs.resolve("text"), "hello"), "is not an ELF");
        assertRefused(Files.writeString(inputs.resolve("empty"), ""), "is not an ELF");
        assertRefused(Files.write(inputs.resolve("short"), Arrays.copyOf(sdk, sdk.length / 2)), "truncated");
        assertRefused(Files.write(inputs.resolve("header"), Arrays.copyOf(sdk, 20)), "truncated");
        assertRefused(Samples.named("host"), "holds no CUDA code");
        assertRefused(Cli.protect(Samples.SDK, inputs), "already protected");
        assertRefused(Samples.named("parts/libunlinked.so"), "nvcc -dlink");
        assertRefused(Samples.withBitFlipped(Samples.SDK, 18, inputs.resolve("foreign")), "another CPU");
    }

    @Test
    void aDamagedImageIsNamedByItsPlace() throws IOException {
        int zstd = Tools.text(Samples.SDK).indexOf("\50\265\57\375");
        assertRefused(Samples.withBitFlipped(Samples.SDK, zstd, inputs.resolve("damaged")), "sm_90 ptx: damaged");
    }

    @Test
    void theInputIsNeverTheOutput() throws IOException {
        Path input = Samples.copy(Samples.SDK, inputs.resolve("libsdk.so"));
        Path symbolic = Files.createSymbolicLink(inputs.resolve("symbolic"), input);
        for (Path output : List.of(input, symbolic, Files.createLink(inputs.resolve("hard"), input))) {
            kernelveil("protect", input, "-o", output).wasRefused("same file as the input");
        }
        kernelveil("protect", input, "-o", outputs.resolve("result"), "--map", input)
                .wasRefused("same file as the input");
        kernelveil("protect", input, "-o", outputs.resolve("a"), "--debug-file", outputs.resolve("a"))
                .wasRefused("another output");
        assertThat(input).hasSameBinaryContentAs(Samples.SDK);
    }

    @Test
    void anOutputThatCannotBeWrittenIsNamed() throws IOException {
        Path file = Files.writeString(outputs.resolve("file"), "");
        kernelveil("protect", Samples.SDK, "-o", file.resolve("result")).wasRefused("result: cannot write");
        kernelveil("protect", Samples.SDK, "-o", "/proc/result").wasRefused("cannot write");
        kernelveil("protect", Samples.SDK, "-o", outputs.resolve("result"), "--map", file.resolve("map"))
                .wasRefused("map: cannot write");
        kernelveil("protect", Samples.SDK).wasRefused("-o OUT");
        kernelveil("protect", Samples.SDK, "--frobnicate").wasRefused("--frobnicate", "--help");
        assertThat(outputs.toFile().list()).containsExactly("file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rwxr-x---", "r--r--r--"})
    void theFileModeIsKept(String mode) throws IOException {
        Path input = Files.setPosixFilePermissions(
                Samples.copy(Samples.SDK, inputs.resolve("lib sdk.so")), PosixFilePermissions.fromString(mode));
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(Cli.protect(input, outputs))))
                .isEqualTo(mode);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptedRunLeavesTheOldOutputAndNothingElse(boolean killed) throws Exception {
        Path started = inputs.resolve("started");
        Path slowPtxas =
                Files.writeString(inputs.resolve("ptxas"), "#!/bin/sh\ntouch '" + started + "'\nexec sleep 20\n");
        Files.setPosixFilePermissions(slowPtxas, PosixFilePermissions.fromString("rwx------"));
        Path output = Files.writeString(outputs.resolve("result"), "the last release");
        var builder = new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-Djava.io.tmpdir=" + inputs,
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "protect",
                Samples.SDK.toString(),
                "-o",
                output.toString(),
                "--arch",
                "120",
                "--ptxas",
                slowPtxas.toString());
        builder.environment().put("KERNELVEIL_KEY", Cli.SECRET);
        Process process = builder.start();
        while (!Files.exists(started) && process.isAlive()) {
            Thread.sleep(20);
        }
        assertThat(process.isAlive()).isTrue();
        List<ProcessHandle> children = process.children().toList();
        if (killed) {
            process.destroyForcibly();
        } else {
            process.destroy();
        }
        process.waitFor();
        children.forEach(ProcessHandle::destroy);
        assertThat(output).hasContent("the last release");
        assertThat(outputs.toFile().list()).containsExactly("result");
    }

    /** Damage that goes unnoticed may make verify object, but neither command may fail in any other way. */
    @ParameterizedTest
    @ValueSource(strings = {"libshared.so", "shared-fixed", "libseparate.so", "libembedded.so"})
    void randomDamageNeverCrashesIt(String name) throws IOException {
        Path original = Samples.named(name);
        List<Section> sections = Samples.elf(original).sections().stream()
                .filter(section -> section.hasContent() && !section.name().startsWith(".debug"))
                .toList();
        Section fatbins = Samples.section(original, ".nv_fatbin");
        Random random = new Random(name.hashCode());
        for (int round = 0; round < Integer.getInteger("rounds", 150); round++) {
            byte[] bytes = Tools.bytes(original);
            for (int change = 0; change < 3; change++) {
                Section section = sections.get(random.nextInt(sections.size()));
                long offset =
                        switch (random.nextInt(5)) {
                            case 0 -> random.nextInt(800);
                            case 1 -> bytes.length - 1 - random.nextInt(2400);
                            case 2 -> fatbins.offset() + random.nextLong(fatbins.size());
                            default -> section.offset() + random.nextLong(section.size());
                        };
                bytes[(int) offset] = (byte) (random.nextBoolean() ? random.nextInt() : 0xff);
            }
            Path input = Files.write(inputs.resolve("mutated"), bytes);
            Outcome outcome = kernelveil("protect", input, "-o", outputs.resolve("result"));
            if (outcome.status() != 0) {
                outcome.wasRefused("mutated");
            } else {
                Outcome verified = kernelveil("verify", input, outputs.resolve("result"));
                assertThat(verified.status())
                        .as("round %d: %s", round, verified)
                        .isLessThanOrEqualTo(2);
            }
        }
    }
}
