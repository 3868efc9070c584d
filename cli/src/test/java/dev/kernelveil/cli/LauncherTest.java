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
    void theReadmesFirstCommandBuildsAndRunsInAFreshCloneWithSpacesInItsPath(@TempDir Path folder) throws IOException {
        Path copy = FreshClone.folder();
        String readme = Files.readString(copy.resolve("README.md"));
        String command = readme.lines()
                .filter(line -> line.startsWith("./kernelveil protect"))
                .findFirst()
                .orElseThrow();

        Outcome outcome =
                Tools.run(copy, FreshClone.ENVIRONMENT, "bash", "-c", command).succeeded();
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

    @Test
    void onlyBriefJobsGoWithoutTheOptimisingCompiler(@TempDir Path folder) {
        String script = """
                source "$0/scripts/start.sh"
                head -c 1000 /dev/zero >'a small' && head -c 40000000 /dev/urandom >large
                try() { is_brief "$@" && echo -n y || echo -n n; }
                try 'a small' -o large; try large -o 'a small'; try .; try absent; try 'a small' --run
                echo 'keep = []' >kernelveil.toml; try 'a small'
                echo 'run = true' >kernelveil.toml; try 'a small'
                """;
        assertThat(Tools.run(folder, Map.of(), "bash", "-euc", script, Tools.ROOT)
                        .succeeded()
                        .out())
                .isEqualTo("ynnnnyn");
    }
}
