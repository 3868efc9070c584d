package dev.kernelveil.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Outside programs, installed on first use by scripts/tools.sh. */
final class Tools {
    static final Path ROOT = Path.of(System.getProperty("kernelveil.root"));

    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin/java");

    /** What the JVMs of one run of the tests share. Outside Maven, a JVM shares with no other. */
    static final Path SHARED = ROOT.resolve("cli/target/run-"
            + System.getProperty("kernelveil.run", Long.toString(System.currentTimeMillis()))
                    .replace(":", ""));

    private static final Map<String, String> OUTPUTS = new ConcurrentHashMap<>();

    private Tools() {}

    /** Runs a shell command in the project's root, once for all tests in all their JVMs, and returns what it printed. */
    static String once(String command) {
        return OUTPUTS.computeIfAbsent(
                command,
                _ -> run("bash", "-ec", """
                        saved=$0/$(sha256sum <<<"$1" | head -c 32)
                        mkdir -p "$0"
                        [[ -f $saved ]] || flock --close "$0" bash -ec '
                            [[ ! -f $0 ]] || exit 0
                            bash -c "source scripts/tools.sh && $1" >"$0.new"
                            mv "$0.new" "$0"' "$saved" "$1"
                        cat "$saved"
                        """, SHARED, command).succeeded().out().strip());
    }

    static Path workbench(String program) {
        return Path.of(once("workbench_prefix"), "bin", program);
    }

    static Path integration(String program) {
        return Path.of(once("integration_prefix"), "bin", program);
    }

    static Path peer(String program) {
        return Path.of(once("peer_prefix"), "bin", program);
    }

    static Path cuda() {
        return Path.of(once("cuda_prefix 13.0"));
    }

    /** Runs a script with the tests' secret, and with nvcc and the kernelveil under test on its PATH. */
    static Outcome inShell(Path folder, Map<String, String> more, String script) {
        Map<String, String> environment = new HashMap<>(Map.of(
                "JAVA",
                JAVA.toString(),
                "CLASSPATH",
                System.getProperty("java.class.path"),
                "KERNELVEIL_KEY",
                Cli.SECRET,
                "PATH",
                ROOT.resolve("cli/src/test/bin") + ":" + cuda().resolve("bin") + ":" + System.getenv("PATH")));
        environment.putAll(more);
        return run(folder, environment, "bash", "-c", script);
    }

    static Outcome run(Object... command) {
        return run(ROOT, Map.of(), command);
    }

    static Outcome run(Path folder, Map<String, String> environment, Object... command) {
        assumeFalse(Boolean.getBoolean("kernelveil.jdkOnly"), "this needs more than a JDK");
        try {
            Path out = Files.createTempFile("kernelveil", ".out");
            Path err = Files.createTempFile("kernelveil", ".err");
            var builder = new ProcessBuilder(
                    Arrays.stream(command).map(String::valueOf).toList());
            builder.environment().putAll(environment);
            Process process = builder.directory(folder.toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            process.getOutputStream().close();
            if (!process.waitFor(15, TimeUnit.MINUTES)) {
                process.destroyForcibly();
                throw new AssertionError(Arrays.toString(command) + " hangs");
            }
            var outcome = new Outcome(process.exitValue(), text(out), text(err));
            Files.delete(out);
            Files.delete(err);
            return outcome;
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static byte[] bytes(Path file) {
        try {
            return Files.readAllBytes(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With one char for each byte, to search as {@code strings} would. */
    static String text(Path file) {
        return new String(bytes(file), ISO_8859_1);
    }
}
