package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;

/** Runs the kernelveil command inside the test's JVM. */
record Cli(Map<String, String> environment, String input) {
    static final String SECRET = "kernelveil-secret-1-" + "5e".repeat(32);
    static final Cli VENDOR = with("KERNELVEIL_KEY", SECRET);
    static final Cli OTHER_VENDOR = with("KERNELVEIL_KEY", "07".repeat(32));

    static Cli with(String variable, Object value) {
        return new Cli(Map.of(variable, value.toString()), "");
    }

    static Outcome kernelveil(Object... arguments) {
        return VENDOR.run(arguments);
    }

    /** Protects a file into a folder, under the same name. */
    static Path protect(Path file, Path folder, Object... options) {
        Path result = folder.resolve(file.getFileName());
        kernelveil(Stream.concat(Stream.of("protect", file, "-o", result), Arrays.stream(options))
                        .toArray())
                .succeeded();
        return result;
    }

    Cli reading(String text) {
        return new Cli(environment, text);
    }

    Outcome run(Object... arguments) {
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        var terminal = new Terminal(new ByteArrayInputStream(input.getBytes(UTF_8)), out, err, environment);
        int status =
                Main.run(terminal, Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
        return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
    }
}
