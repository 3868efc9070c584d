package dev.kernelveil.cli;

import static dev.kernelveil.cli.Cli.kernelveil;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class RetraceTest {
    private static final String KERNEL = "imaging::filmic_tone_curve(const float *, unsigned char *, int)";

    @TempDir
    Path folder;

    private Path map;
    private Path result;
    private String alias;

    @BeforeEach
    void protect() throws IOException {
        map = folder.resolve("private/sdk.map");
        result = Cli.protect(Samples.SDK, folder.resolve("dist"), "--map", map);
        alias = Files.readAllLines(map).stream()
                .filter(line -> line.contains("\t_ZN7imaging17filmic"))
                .findFirst()
                .orElseThrow()
                .substring(0, 14);
        assertThat(Recording.of(result, folder).registeredNames()).contains(alias);
    }

    @Test
    void theOriginalAndTheMapGiveTheSameAnswerAndTheMapNeedsNoSecret() throws IOException {
        String log = "=========     at " + alias + "+0x70 café\r\nkv is no alias, nor is kvetching";
        String expected = log.replace(alias, KERNEL);
        assertThat(Cli.VENDOR.reading(log).run("retrace", Samples.SDK)).isEqualTo(new Outcome(0, expected, ""));
        Path file = Files.writeString(folder.resolve("log"), log);
        assertThat(Cli.with("KERNELVEIL_HOME", folder).run("retrace", map, file))
                .isEqualTo(new Outcome(0, expected, ""));
    }

    @Test
    void everyAliasOfTheMapCanBeWorkedOutFromTheOriginal() throws IOException {
        String aliases = String.join(
                "\n",
                Files.readAllLines(map).stream()
                        .skip(2)
                        .map(line -> line.split("\t", -1)[0])
                        .toList());
        assertThat(Cli.VENDOR.reading(aliases).run("retrace", Samples.SDK))
                .isEqualTo(Cli.VENDOR.reading(aliases).run("retrace", map));
    }

    @Test
    void aProfileInCsvKeepsItsColumns() {
        String csv = "12.5," + alias + ",3\n\"" + alias + "\",7\n";
        assertThat(Cli.VENDOR.reading(csv).run("retrace", map).out())
                .isEqualTo("12.5,\"" + KERNEL + "\",3\n\"" + KERNEL + "\",7\n");
    }

    @Test
    @Timeout(60)
    void aProfileThatIsOneLongLineOfJson() {
        String event = "{\"name\":\"%s\",\"dur\":3},";
        assertThat(Cli.VENDOR
                        .reading(event.formatted(alias).repeat(200_000))
                        .run("retrace", map)
                        .out()
                        .equals(event.formatted(KERNEL).repeat(200_000)))
                .isTrue();
    }

    @Test
    void aMapThatAWindowsEditorSavedStillWorks() throws IOException {
        Files.writeString(map, "\uFEFF" + Files.readString(map).replace("\n", "\r\n") + "\r\n");
        assertThat(Cli.VENDOR.reading(alias).run("retrace", map).out()).isEqualTo(KERNEL);
    }

    @Test
    void theMapIsPrivateAndNothingElseIsWrittenBesideTheOutput() throws IOException {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(map)))
                .isEqualTo("rw-------");
        assertThat(result.getParent().toFile().list()).containsExactly("libsdk.so");
    }

    @Test
    void mistakesAreNamed() throws IOException {
        assertThat(Cli.OTHER_VENDOR.reading(alias).run("retrace", Samples.SDK).err())
                .contains("does not explain " + alias);
        kernelveil("retrace", result).wasRefused("is protected", "give the original");
        kernelveil("retrace", map, Files.writeString(folder.resolve("wide.log"), "\uFEFF" + alias, UTF_16LE))
                .wasRefused("wide.log: is UTF-16");
        kernelveil("retrace", map, folder.resolve("absent.log")).wasRefused("absent.log", "no such file");
        kernelveil("retrace", Files.writeString(folder.resolve("bad.map"), "kernelveil-map 1\nnonsense\n"))
                .wasRefused("bad.map: line 2");
        kernelveil("retrace", Files.writeString(folder.resolve("new.map"), "kernelveil-map 2\n"))
                .wasRefused("newer kernelveil");
    }
}
