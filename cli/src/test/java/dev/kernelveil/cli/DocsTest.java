package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Follows each page in a fresh clone, as a reader would. */
class DocsTest {
    private static final Pattern BLOCK = Pattern.compile("(?s)```sh\n(.*?)```");
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");

    /** These need a GPU, a container, a second machine, a server or a value of the reader's, or are the tests. */
    private static final Pattern NOT_RUN = Pattern.compile(
            "--device gpu|^compute-sanitizer|^docker|^git clone URL"
                    + "|^kernelveil serve|^kernelveil-license activate|^curl|\\.\\.\\.|postgresql:|/media/|^\\./test|^build/java");

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Tools.ROOT.resolve("docs"))) {
            return Stream.concat(Stream.of(Tools.ROOT.resolve("README.md")), docs.filter(Files::isRegularFile))
                    .sorted()
                    .toList();
        }
    }

    static Stream<Path> pagesWithCommands() throws IOException {
        return pages().stream().filter(page -> !commandsOf(page).isEmpty());
    }

    private static List<String> commandsOf(Path page) {
        return BLOCK.matcher(Tools.text(page))
                .results()
                .flatMap(block -> block.group(1).replace("\\\n", "").lines())
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .filter(NOT_RUN.asPredicate().negate())
                .toList();
    }

    @ParameterizedTest
    @MethodSource("pagesWithCommands")
    void theCommandsSucceedInOrder(Path page, @TempDir Path folder) {
        Tools.once("runtime/client/build build/client linux-x86_64 windows-x86_64");
        String path = Stream.of(
                        FreshClone.folder(),
                        Tools.ROOT.resolve("build/client/linux-x86_64"),
                        Tools.cuda().resolve("bin"),
                        Packages.bin(),
                        System.getenv("PATH"))
                .map(String::valueOf)
                .collect(Collectors.joining(":"));
        Map<String, String> environment = Map.of(
                "PATH", path,
                "CLONE", FreshClone.folder().toString(),
                "SAMPLES", Samples.named("").toString(),
                "KERNELVEIL_HOME", folder.resolve("home").toString(),
                "KERNELVEIL_SITE", folder.resolve("machine.id").toString(),
                "XDG_STATE_HOME", folder.resolve("state").toString(),
                "LD_LIBRARY_PATH", Pocl.environment().get("LD_LIBRARY_PATH"),
                "OCL_ICD_VENDORS", Tools.once("opencl_prefix") + "/etc/OpenCL/vendors",
                "LIBRARY_PATH", Tools.cuda().resolve("lib").toString());
        String name = page.getFileName().toString().replace(".md", "");
        Tools.run(folder, environment, Tools.ROOT.resolve("cli/src/test/docs/prepare"), name)
                .succeeded();
        Tools.run(folder, environment, "bash", "-exo", "pipefail", "-c", String.join("\n", commandsOf(page)))
                .succeeded();
    }

    @Test
    void everyLinkLeadsSomewhere() throws IOException {
        for (Path page : pages()) {
            LINK.matcher(Tools.text(page)).results().forEach(link -> {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).as("a link in " + page).exists();
                if (link.group(2) != null) {
                    assertThat(anchorsOf(target))
                            .as(link.group() + " in " + page)
                            .contains(link.group(2));
                }
            });
        }
    }

    private static Stream<String> anchorsOf(Path page) {
        return Tools.text(page)
                .lines()
                .filter(line -> line.startsWith("#"))
                .map(heading -> heading.replaceAll("^#+ |[^\\w -]", "")
                        .replace(' ', '-')
                        .toLowerCase(Locale.ROOT));
    }
}
