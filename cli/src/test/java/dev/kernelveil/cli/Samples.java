package dev.kernelveil.cli;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The programs of examples/programs, built on first use. Their private names all start with "secret_". */
final class Samples {
    static final Path SDK = Tools.ROOT.resolve("examples/sdk/libsdk.so");

    private static final Pattern SECRETS = Pattern.compile(
            "secret_\\w+|(basic|separate|separate_part|managed|texture|nested|asserting|embedded_kernel|kernels)[._]cu");

    private Samples() {}

    static Path named(String name) {
        Tools.once("scripts/samples");
        return Tools.ROOT.resolve("build/samples").resolve(name);
    }

    /** One for Windows or Arm, an object file or a static library. */
    static Path foreign(String name) {
        Tools.once("scripts/samples foreign");
        return Tools.ROOT.resolve("build/samples/foreign").resolve(name);
    }

    /** The private names and source files that a text shows. */
    static List<String> secretsIn(String text) {
        return SECRETS.matcher(text)
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
    }

    /** The names of all libraries and executables. */
    static List<String> programs() throws IOException {
        try (Stream<Path> files = Files.list(named(""))) {
            return files.filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                    .map(file -> file.getFileName().toString())
                    .filter(name -> !name.equals("host"))
                    .sorted()
                    .toList();
        }
    }

    static ElfFile elf(Path file) {
        return ElfFile.read(Bytes.of(Tools.bytes(file)));
    }

    static Section section(Path file, String name) {
        return elf(file).section(name).orElseThrow();
    }

    static Path copy(Path file, Path target) throws IOException {
        Files.createDirectories(target.getParent());
        return Files.copy(file, target, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
    }

    static Path withBitFlipped(Path file, long offset, Path target) throws IOException {
        byte[] bytes = Tools.bytes(file);
        bytes[(int) offset] ^= 4;
        return Files.write(copy(file, target), bytes);
    }
}
