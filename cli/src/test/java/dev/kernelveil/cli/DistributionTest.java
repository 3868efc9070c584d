package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each way to install kernelveil does the main job outside the checkout, from a path with spaces. */
class DistributionTest {
    @TempDir
    static Path installed;

    private static List<Path> built;

    @TempDir
    Path folder;

    @BeforeAll
    static void buildAndUnpack() throws IOException {
        built = Tools.run(installed, FreshClone.ENVIRONMENT, FreshClone.folder().resolve("scripts/dist"))
                .succeeded()
                .out()
                .lines()
                .map(FreshClone.folder()::resolve)
                .toList();
        Path top = Files.createDirectory(installed.resolve("my tools"));
        Tools.run("tar", "-xf", built.getFirst(), "-C", top, "--strip-components", 1)
                .succeeded();
    }

    private static Path archived(String file) {
        return installed.resolve("my tools").resolve(file);
    }

    private void doesTheMainJob(Object... command) throws IOException {
        Path work = Files.createDirectory(folder.resolve("my work"));
        Files.copy(Samples.SDK, work.resolve("lib sdk.so"));
        for (List<String> arguments : List.of(
                List.of("protect", "lib sdk.so", "-o", "to ship/libsdk.so"),
                List.of("verify", "lib sdk.so", "to ship/libsdk.so"),
                List.of("audit", "to ship", "--fail-on", "high", "--format", "html"))) {
            Object[] line =
                    Stream.concat(Stream.of(command), arguments.stream()).toArray();
            assertThat(Tools.run(work, FreshClone.ENVIRONMENT, line).succeeded().err())
                    .isEmpty();
        }
        assertThat(work.resolve("to ship/libsdk.so")).hasSameBinaryContentAs(Cli.protect(Samples.SDK, folder));
    }

    /** An environment whose PATH has the launcher's three tools and no Java. */
    private Object[] withoutJava(Object... command) throws IOException {
        Path bin = Files.createDirectories(folder.resolve("bin"));
        Tools.run("bash", "-c", "ln -sf $(command -v bash dirname readlink) \"$0\"", bin)
                .succeeded();
        return Stream.concat(Stream.of("env", "-i", "PATH=" + bin, "KERNELVEIL_KEY=" + Cli.SECRET), Stream.of(command))
                .toArray();
    }

    @Test
    void theArchiveNeedsNoJava() throws IOException {
        doesTheMainJob(withoutJava(Files.createSymbolicLink(folder.resolve("link"), archived("bin/kernelveil"))));

        // AOTMode=on refuses to start if moving the files has spoilt the start-up cache.
        Outcome settings = Tools.run(withoutJava(
                "JDK_JAVA_OPTIONS=-XX:AOTMode=on -XshowSettings:properties", archived("bin/kernelveil"), "--version"));
        assertThat(settings.succeeded().err())
                .contains("java.home = " + archived("lib/runtime").toRealPath());
    }

    @Test
    void theArchiveOpensFilesWithAnyNameWhereNoLocaleIsSet() throws IOException {
        String script = "name=$(printf 'b\\303\\257ld.so') && \"$0\" protect \"$1\" -o \"$name\" && [[ -s $name ]]";
        Tools.run(folder, Map.of(), withoutJava("bash", "-c", script, archived("bin/kernelveil"), Samples.SDK))
                .succeeded();
    }

    @Test
    void aCloneRunsThroughALink() throws IOException {
        doesTheMainJob(Files.createSymbolicLink(
                folder.resolve("link"), FreshClone.folder().resolve("kernelveil")));
    }

    @Test
    void theJarRunsAloneAndHasCodecsForWindowsAndMacOs() throws IOException {
        Path jar = Files.copy(built.get(1), folder.resolve("kernel veil.jar"));
        doesTheMainJob(Path.of(System.getProperty("java.home"), "bin/java"), "-jar", jar);
        assertThat(Tools.text(jar))
                .contains("win/amd64/libzstd-jni", "darwin/aarch64/libzstd-jni", "darwin/x86_64/libzstd-jni");
    }

    @Test
    void theRuntimeJarNeedsOnlyTheBaseModuleAndForOpenClJocl() {
        Path jdeps = Path.of(System.getProperty("java.home"), "bin/jdeps");
        assertThat(Tools.run(jdeps, "--missing-deps", built.get(2))
                        .out()
                        .lines()
                        .skip(1))
                .allMatch(line -> line.matches(" +\\S+\\.OpenClProgram\\S* +-> org\\.jocl\\..*"));
        assertThat(Tools.run(jdeps, "--print-module-deps", "--ignore-missing-deps", built.get(2))
                        .succeeded()
                        .out())
                .isEqualTo("java.base\n");
    }

    @Test
    void cmakeFindsTheArchivesOwnCommand() throws IOException {
        Files.writeString(folder.resolve("CMakeLists.txt"), """
                cmake_minimum_required(VERSION 3.18)
                project(user NONE)
                find_package(Kernelveil REQUIRED)
                message(STATUS "found ${KERNELVEIL_COMMAND}")
                """);
        Outcome outcome = Tools.run(
                folder,
                Map.of("CMAKE_PREFIX_PATH", archived("").toString()),
                Tools.integration("cmake"),
                "-GNinja",
                "-DCMAKE_MAKE_PROGRAM=" + Tools.integration("ninja"),
                ".");
        assertThat(outcome.succeeded().out()).contains("found " + archived("bin/kernelveil"));
    }
}
