package dev.kernelveil.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.kernelveil.formats.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** The files of these tests, and the tools that they need. */
public final class Resources {
    static final Path ROOT = Path.of(System.getProperty("kernelveil.root"));
    public static final Path FOLDER = ROOT.resolve("launch/src/test/resources/dev/kernelveil/launch");

    private Resources() {}

    static String text(String name) {
        return read(FOLDER.resolve(name));
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String digest(Bytes bytes) {
        return HexFormat.of().formatHex(bytes.sha256(), 0, 8);
    }

    /** Compiled once for each content. Without fusing, so that a GPU's floats can be matched bit for bit. */
    static String ptxOf(String source, String options) {
        String key = digest(Bytes.of(text("kernels/" + source) + text("kernels/kernel.cuh") + options));
        Path ptx = ROOT.resolve("launch/target/ptx/" + source + "-" + key + ".ptx");
        if (!Files.exists(ptx)) {
            shell(
                    "mkdir -p \"${2%/*}\"; \"$(cuda_prefix 13.0)/bin/nvcc\" -ptx -arch=sm_90 -std=c++17 -fmad=false "
                            + options + " \"$1\" -o \"$2.$$\" && mv \"$2.$$\" \"$2\"",
                    FOLDER.resolve("kernels/" + source),
                    ptx);
        }
        return read(ptx);
    }

    /** Runs a script that may use the functions of {@code scripts/tools.sh}. */
    public static void shell(String script, Path... arguments) {
        assumeFalse(Boolean.getBoolean("kernelveil.jdkOnly"), "this needs a CUDA compiler");
        List<String> command = new ArrayList<>(List.of("bash", "-ec", "source scripts/tools.sh; " + script, "test"));
        Arrays.stream(arguments).map(Path::toString).forEach(command::add);
        try {
            Process process = new ProcessBuilder(command)
                    .directory(ROOT.toFile())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw new IllegalStateException(script + ": " + output);
            }
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
