package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTest {
    @TempDir
    Path folder;

    private Path config(String text) throws IOException {
        return Files.writeString(folder.resolve("kernelveil.toml"), text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[protect]\nkeep = ['filmic*']\nptx = 'drop'\nno-seal = true\n",
                "\uFEFFkeep = 'filmic*'\r\nptx = \"DROP\"\r\nno_seal = true"
            })
    void theFileGivesTheSameBytesAsTheCommandLine(String text) throws IOException {
        assertThat(Cli.protect(Samples.SDK, folder.resolve("a"), "--config", config(text)))
                .hasSameBinaryContentAs(Cli.protect(
                        Samples.SDK, folder.resolve("b"), "--keep", "filmic*", "--ptx", "drop", "--no-seal"));
    }

    @Test
    void theCommandLineWinsListsAddUpAndPathsStartAtTheFile() throws IOException {
        Path config = config("[protect]\nptx = 'drop'\nkeep = ['filmic*']\nno-seal = false\nmap = 'private/sdk.map'\n");
        assertThat(Cli.protect(
                        Samples.SDK, folder.resolve("a"), "--config", config, "--ptx", "keep", "--keep", "tuned*"))
                .hasSameBinaryContentAs(
                        Cli.protect(Samples.SDK, folder.resolve("b"), "--keep", "tuned*", "--keep", "filmic*"));
        assertThat(folder.resolve("private/sdk.map")).exists();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "kep = 'a'|'kep'",
                "[protekt]|'protekt'",
                "protect.kep = 1|no option called 'kep'",
                "ptx = 'maybe'|maybe",
                "ptx = ['drop']|one value",
                "ptx = |line 1"
            })
    void mistakesNameTheFileAndTheCause(String text, String cause) throws IOException {
        kernelveil("protect", Samples.SDK, "-o", folder.resolve("result"), "--config", config(text))
                .wasRefused("kernelveil.toml: ", cause);
    }
}
