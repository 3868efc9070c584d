package dev.kernelveil.maven;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import javax.inject.Inject;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.toolchain.ToolchainManager;
import org.jspecify.annotations.Nullable;

/** A goal that runs the kernelveil command in a Java of its own. */
@SuppressWarnings("NullAway.Init") // Maven sets the fields.
abstract class CommandMojo extends AbstractMojo {
    private static final int NEEDED_JAVA = 25;
    private static final int ANSWER_IS_NO = 1;

    /** A Java 25 or later. Default: the one that runs Maven, or else one from toolchains.xml. */
    @Parameter(property = "kernelveil.javaHome")
    private @Nullable File javaHome;

    /** Read options from this file instead of the project's kernelveil.toml. */
    @Parameter(property = "kernelveil.config")
    private @Nullable File config;

    /** More options for the command, one word each. */
    @Parameter
    List<String> options = new ArrayList<>();

    /** Does nothing. */
    @Parameter(property = "kernelveil.skip")
    private boolean skip;

    @Parameter(defaultValue = "${plugin.artifacts}", readonly = true)
    private List<Artifact> classPath;

    @Parameter(defaultValue = "${basedir}", readonly = true)
    private File folder;

    @Parameter(defaultValue = "${session}", readonly = true)
    private MavenSession session;

    @Inject
    private ToolchainManager toolchains;

    abstract void perform() throws IOException, MojoExecutionException, MojoFailureException;

    @Override
    public final void execute() throws MojoExecutionException, MojoFailureException {
        if (skip) {
            getLog().warn("kernelveil is skipped");
            return;
        }
        try {
            perform();
        } catch (IOException e) {
            throw new MojoExecutionException("cannot run kernelveil: " + e.getMessage(), e);
        }
    }

    static void addOption(List<String> words, String name, @Nullable Object value) {
        if (value != null) {
            words.add(name + "=" + value);
        }
    }

    final List<String> command(String name) {
        List<String> words = new ArrayList<>(List.of(name));
        addOption(words, "--config", config);
        return words;
    }

    /** Runs a command, and returns false if its answer is no. Its results go to {@code report}, or else the log. */
    final boolean run(List<String> words, @Nullable File report) throws IOException, MojoExecutionException {
        String jars =
                classPath.stream().map(jar -> jar.getFile().getPath()).collect(Collectors.joining(File.pathSeparator));
        List<String> line = new ArrayList<>(List.of(java()));
        line.addAll(javaOptions());
        line.addAll(List.of("--enable-native-access=ALL-UNNAMED", "dev.kernelveil.cli.Main"));
        line.addAll(words);
        ProcessBuilder builder = new ProcessBuilder(line).directory(folder).redirectErrorStream(report == null);
        builder.environment().put("CLASSPATH", jars);
        if (report != null) {
            Files.createDirectories(report.getAbsoluteFile().getParentFile().toPath());
            builder.redirectOutput(report);
        }
        Process process = builder.start();
        String lastLine = log(report == null ? process.getInputStream() : process.getErrorStream());
        int status = process.onExit().join().exitValue();
        // A Java that is too old also ends with 1.
        if (lastLine.contains("UnsupportedClassVersionError")) {
            throw needsNewerJava();
        }
        if (status != 0 && status != ANSWER_IS_NO) {
            throw new MojoExecutionException(lastLine);
        }
        return status == 0;
    }

    /** Those that the command's own launcher gives. */
    private static List<String> javaOptions() throws IOException {
        try (InputStream options = Objects.requireNonNull(CommandMojo.class.getResourceAsStream("java-options"))) {
            return new String(options.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith("-"))
                    .collect(Collectors.toList());
        }
    }

    private String log(InputStream output) throws IOException {
        String last = "";
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(output, UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith("kernelveil: ")) {
                    getLog().warn(line);
                } else {
                    getLog().info(line);
                }
                last = line;
            }
        }
        return last;
    }

    private String java() throws MojoExecutionException {
        if (javaHome != null) {
            return new File(javaHome, "bin/java").getPath();
        }
        if (Runtime.version().feature() >= NEEDED_JAVA) {
            return new File(System.getProperty("java.home"), "bin/java").getPath();
        }
        return toolchains.getToolchains(session, "jdk", Map.of("version", "[" + NEEDED_JAVA + ",)")).stream()
                .findFirst()
                .map(toolchain -> toolchain.findTool("java"))
                .orElseThrow(CommandMojo::needsNewerJava);
    }

    private static MojoExecutionException needsNewerJava() {
        return new MojoExecutionException("kernelveil needs Java " + NEEDED_JAVA
                + " or later: name one with -Dkernelveil.javaHome=FOLDER, or add it to toolchains.xml");
    }
}
