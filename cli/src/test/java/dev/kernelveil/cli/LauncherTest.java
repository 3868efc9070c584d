package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherTest {
    @Test
    void theReadmesFirstCommandBuildsAndRunsInAFreshCopyWithSpacesInItsPath(@TempDir Path folder) throws IOException {
        Path copy = Files.createDirectory(folder.resolve("fresh copy"));
        Tools.run(
                        "bash",
                        "-c",
                        "tar -c --exclude=./build --exclude=./dist --exclude=target --exclude='./.[a-ln-z]*' . | tar -x -C \"$0\"",
                        copy)
                .succeeded();
        String readme = Files.readString(copy.resolve("README.md"));
        String command = readme.lines()
                .filter(line -> line.startsWith("./kernelveil protect"))
                .findFirst()
                .orElseThrow();

        Outcome outcome = Tools.run(copy, Map.of("KERNELVEIL_KEY", Cli.SECRET, "JAVA_HOME", ""), "bash", "-c", command)
                .succeeded();
        assertThat(outcome.out()).containsPattern("PTX images +1 +0");
        outcome.out().lines().skip(2).limit(6).forEach(row -> assertThat(readme).contains(row));
        assertThat(copy.resolve("dist/libsdk.so")).hasSameBinaryContentAs(Cli.protect(Samples.SDK, folder));

        Outcome again = Tools.run(
                folder,
                Map.of(),
                Files.createSymbolicLink(folder.resolve("link"), copy.resolve("kernelveil")),
                "--version");
        assertThat(again).isEqualTo(new Outcome(0, "kernelveil 0.1.0\n", ""));
    }
}
