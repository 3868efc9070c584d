package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A full disk, a folder that cannot be written, a closed pipe and runs at the same time lose nothing. */
class MishapsTest {
    private static final String OLD = "the last release";

    @TempDir
    Path folder;

    private Outcome inShell(String script) {
        return Tools.inShell(folder, Map.of("SDK", Samples.SDK.toString()), script);
    }

    private List<String> files() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile)
                    .map(file -> folder.relativize(file).toString())
                    .toList();
        }
    }

    /** A limit on the size of files fails a write just as a full disk does, and needs no root. */
    private void fillDiskWith(String command) {
        String launcher = "'" + FreshClone.folder().resolve("kernelveil") + "' ";
        inShell(launcher + "--version").succeeded();
        inShell("ulimit -f 8; " + launcher + command).wasRefused("cannot write", "File too large");
    }

    @Test
    void aFullDiskLeavesOnlyWholeImages(@TempDir Path whole) throws IOException {
        Cli.kernelveil("extract", Samples.SDK, "-o", whole).succeeded();
        fillDiskWith("extract $SDK -o .");
        assertThat(files())
                .isNotEmpty()
                .allSatisfy(name -> assertThat(folder.resolve(name)).hasSameBinaryContentAs(whole.resolve(name)));
    }

    @Test
    void aFullDiskLeavesTheImagesOfAnEarlierRun() throws IOException {
        inShell("kernelveil extract $SDK -o .").succeeded();
        List<String> before = files();
        fillDiskWith("extract $SDK -o .");
        assertThat(files()).containsExactlyInAnyOrderElementsOf(before);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "protect $SDK -o out --map map",
                "protect $SDK -o out --no-seal --debug-file debug",
                "protect ${SDK%/*} -o folder --accept '*'"
            })
    void aFullDiskLeavesTheOldOutputAndNothingElse(String command) throws IOException {
        Path output = Files.writeString(folder.resolve("out"), OLD);
        fillDiskWith(command);
        assertThat(files()).containsExactly("out");
        assertThat(output).hasContent(OLD);
    }

    @Test
    void theJarSaysWhenItCannotUnpackItsCodecs() {
        inShell("ulimit -f 8; kernelveil protect $SDK -o out").wasRefused("temporary folder", "File too large");
    }

    @ParameterizedTest
    @ValueSource(strings = {"audit $SDK --format json", "key export"})
    void aResultThatCannotBePrintedIsAFailure(String command) {
        inShell("kernelveil " + command + " >/dev/full").wasRefused("standard output", "No space left");
    }

    @Test
    void aReaderThatHasSeenEnoughIsNoFailure() {
        assertThat(inShell("yes | kernelveil retrace $SDK | head -1; exit ${PIPESTATUS[1]}"))
                .isEqualTo(new Outcome(0, "y\n", ""));
    }

    /** Not even root can make a file in /proc. */
    @ParameterizedTest
    @ValueSource(strings = {"protect", "extract"})
    void aFolderThatCannotBeWrittenIsNamed(String command) {
        Cli.kernelveil(command, Samples.SDK, "-o", "/proc/sys/out").wasRefused("/proc/sys/out", "cannot write");
    }

    /** The first run is caught with its draft half written, and held there while the second one works. */
    @Test
    void theDraftOfAKilledRunGoesButThatOfALiveOneStays() throws IOException {
        inShell("""
                        mkdir in out && cp $SDK in && truncate -s 300M in/padding && echo old >out/kept
                        kernelveil protect in -o out/first & first=$!
                        until compgen -G 'out/.kernelveil-*/draft' >/dev/null; do kill -0 $first || exit; done
                        kill -STOP $first
                        kernelveil key export -o out/second && compgen -G 'out/.kernelveil-*/draft' || stayed=no
                        kill -KILL $first; wait $first
                        [[ -z $stayed ]] && kernelveil key export -o out/third && rm -r in
                        """).succeeded();
        assertThat(files()).containsExactlyInAnyOrder("out/kept", "out/second", "out/third");
    }

    @Test
    void runsAtTheSameTimeLeaveOneWholeOutput() throws IOException {
        Path output = folder.resolve("out.so");
        inShell(
                        "for run in 1 2 3; do kernelveil protect $SDK -o out.so --keep none$run & done; wait -n && wait -n && wait -n")
                .succeeded();
        assertThat(files()).containsExactly("out.so");
        Cli.kernelveil("verify", Samples.SDK, output).succeeded();
    }
}
