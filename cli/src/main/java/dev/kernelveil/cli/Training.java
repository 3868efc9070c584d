package dev.kernelveil.cli;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Scanner;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Runs every command once, so that the JVM can record what to load ahead of time. Takes a library and a scratch folder. */
final class Training {
    private Training() {}

    static void main(String[] arguments) throws IOException {
        WarmUp.startFor(new String[] {"list", arguments[0]});
        String library = arguments[0];
        Path scratch = Path.of(arguments[1]);
        String result = scratch.resolve("result").toString();
        String config = Files.writeString(scratch.resolve("config"), "keep = ['none']\n")
                .toString();
        List<List<String>> commands = List.of(
                List.of("protect", library, "-o", result, "--config", config, "--format", "json"),
                List.of("protect", library, "-o", result),
                List.of("verify", library, result),
                List.of("list", library),
                List.of(
                        "audit",
                        rarerForms(Path.of(library), scratch.resolve("forms")).toString()),
                List.of("list", library, "--format", "json"),
                List.of("extract", library, "-o", scratch.resolve("images").toString()),
                List.of("audit", library, result),
                List.of("audit", library, "--format", "json"),
                List.of("retrace", library));
        for (List<String> command : commands) {
            Terminal terminal = new Terminal(
                    InputStream.nullInputStream(),
                    OutputStream.nullOutputStream(),
                    System.err,
                    Map.of("KERNELVEIL_HOME", scratch.toString()));
            if (Main.run(terminal, command.toArray(String[]::new)) > Main.NO) {
                throw new IllegalStateException(command + " failed");
            }
        }
        Codec.LZ4.decompress(Codec.LZ4.compress(Bytes.zeros(64), Codec.Effort.FAST), 64);
        // Exiting loads classes too.
        System.exit(0);
    }

    /** What large libraries hold and the example does not: cubins packed with zstd, and source text. */
    private static Path rarerForms(Path library, Path file) throws IOException {
        ByteSink forms = new ByteSink().add(Bytes.of("\0__kernel void k() {}\0"));
        for (GpuCode code : new Scanner(List.of())
                .scan("", Bytes.of(Files.readAllBytes(library)))
                .code()) {
            forms.add(Codec.ZSTD.compress(code.content(), Codec.Effort.FAST));
        }
        return Files.write(file, forms.bytes().array());
    }
}
