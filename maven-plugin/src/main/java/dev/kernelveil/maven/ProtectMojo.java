package dev.kernelveil.maven;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.jspecify.annotations.Nullable;

/** Protects a file and verifies the result. */
@Mojo(name = "protect", defaultPhase = LifecyclePhase.PROCESS_RESOURCES, threadSafe = true)
@SuppressWarnings("NullAway.Init") // Maven sets the fields.
public final class ProtectMojo extends CommandMojo {
    /** The file to protect. */
    @Parameter(property = "kernelveil.input", required = true)
    private File input;

    /** The file to write. Named .sealed or .java, it is a blob for kernelveil-runtime. */
    @Parameter(property = "kernelveil.output", required = true)
    private File output;

    /** Globs for the names that stay. */
    @Parameter
    private List<String> keep = new ArrayList<>();

    /** Where to save what each new name stands for. Do not ship it. */
    @Parameter
    private @Nullable File map;

    @Override
    void perform() throws IOException, MojoExecutionException, MojoFailureException {
        List<String> protect = command("protect");
        keep.forEach(glob -> addOption(protect, "--keep", glob));
        protect.addAll(options);
        addOption(protect, "--map", map);
        addOption(protect, "--output", output);
        protect.addAll(List.of("--verify", input.getPath()));
        if (!run(protect, null)) {
            Files.deleteIfExists(output.toPath());
            throw new MojoFailureException(output + " was not a faithful copy of " + input + ", and is removed");
        }
    }
}
