package dev.kernelveil.maven;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kernelveil.runtime.GpuImage;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds examples/maven with a real Maven, on whichever Java runs this build's own. */
class ExampleBuildIT {
    private static final Path ROOT = Path.of(System.getProperty("kernelveil.root"));
    private static final Path PTX = ROOT.resolve("build/samples/wave.ptx");

    /** Lets the inner build copy the usual plugins from the outer build's repository instead of downloading them. */
    private static final String SETTINGS =
            """
            <settings><profiles><profile>
              <activation><activeByDefault>true</activeByDefault></activation>
              <repositories><repository><id>outer</id><url>%1$s</url></repository></repositories>
              <pluginRepositories><pluginRepository><id>outer</id><url>%1$s</url></pluginRepository></pluginRepositories>
            </profile></profiles></settings>
            """.formatted(Path.of(System.getProperty("outer.repository")).toUri());

    @TempDir
    Path folder;

    private Path project;

    @BeforeEach
    void copyTheExample() throws Exception {
        project = folder.resolve("my project");
        run(ROOT, 0, List.of("cp", "-R", "examples/maven", project.toString()));
        run(ROOT, 0, List.of("scripts/samples"));
        Files.writeString(folder.resolve("settings.xml"), SETTINGS);
    }

    private String run(Path directory, int status, List<String> command) throws IOException, InterruptedException {
        Path log = folder.resolve("log");
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().put("KERNELVEIL_KEY", "5e".repeat(32));
        builder.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        int actual = builder.redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start()
                .waitFor();
        assertThat(actual).as(Files.readString(log)).isEqualTo(status);
        return Files.readString(log);
    }

    private String maven(int status, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("maven.home") + "/bin/mvn",
                "--batch-mode",
                "--no-transfer-progress",
                "--global-settings=" + folder.resolve("settings.xml"),
                "-Dmaven.repo.local=" + System.getProperty("test.repository"),
                "-Dkernelveil.javaHome=" + System.getProperty("java.home")));
        command.addAll(List.of(arguments));
        return run(project, status, command);
    }

    @Test
    void theJarHoldsTheKernelOnlySealed() throws Exception {
        assertThat(maven(0, "verify", "-Dkernels=" + PTX)).contains("Verified", "no readable GPU code");
        try (FileSystem jar = FileSystems.newFileSystem(project.resolve("target/wave-1.0.jar"));
                GpuImage image = GpuImage.unseal(Files.readAllBytes(jar.getPath("example/wave.sealed")))) {
            assertThat(image.source()).contains(".entry public_wave").doesNotContain("secret_wave");
        }
        assertThat(PTX).content().contains("secret_wave");
        assertThat(project.resolve("target/wave.map")).content().contains("secret_wave");
    }

    @Test
    void plainPtxInTheJarFailsTheBuild() throws Exception {
        Files.copy(
                PTX,
                Files.createDirectories(project.resolve("src/main/resources")).resolve("wave.ptx"));
        assertThat(maven(
                        1,
                        "verify",
                        "-Dkernels=" + PTX,
                        "-Dkernelveil.format=sarif",
                        "-Dkernelveil.report=target/a/r.sarif"))
                .contains("the audit has findings at or above high");
        assertThat(project.resolve("target/a/r.sarif")).content().containsPattern("\"ruleId\" ?: ?\"readable-ptx\"");
    }

    @Test
    void badInputFailsTheBuildWithTheCommandsOwnLine() throws Exception {
        assertThat(maven(1, "process-resources"))
                .containsPattern("ERROR.*kernelveil: .*wave.ptx: cannot read: no such file");
    }
}
