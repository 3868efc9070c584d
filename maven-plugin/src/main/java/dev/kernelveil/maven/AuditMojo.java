package dev.kernelveil.maven;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.project.MavenProject;
import org.jspecify.annotations.Nullable;

/** Fails the build if an outsider can learn too much from what it ships. */
@Mojo(name = "audit", defaultPhase = LifecyclePhase.VERIFY, threadSafe = true)
@SuppressWarnings("NullAway.Init") // Maven sets the fields.
public final class AuditMojo extends CommandMojo {
    /** Files, folders and archives. Default: the project's artifact. */
    @Parameter(property = "kernelveil.inputs")
    private List<File> inputs = new ArrayList<>();

    /** The lowest severity that fails the build: low, medium, high or never. */
    @Parameter(property = "kernelveil.failOn", defaultValue = "high")
    private String failOn;

    /** One of text, json, sarif and html. */
    @Parameter(property = "kernelveil.format")
    private @Nullable String format;

    /** Where to write the report. Default: the log. */
    @Parameter(property = "kernelveil.report")
    private @Nullable File report;

    /** An earlier JSON report, whose findings are accepted. */
    @Parameter(property = "kernelveil.baseline")
    private @Nullable File baseline;

    @Parameter(defaultValue = "${project}", readonly = true)
    private MavenProject project;

    @Override
    void perform() throws IOException, MojoExecutionException, MojoFailureException {
        File artifact = project.getArtifact().getFile();
        if (inputs.isEmpty() && artifact == null) {
            throw new MojoExecutionException("there is nothing to audit: run package first, or name the inputs");
        }
        List<String> audit = command("audit");
        audit.addAll(options);
        addOption(audit, "--fail-on", failOn.equals("never") ? null : failOn);
        addOption(audit, "--format", format);
        addOption(audit, "--baseline", baseline);
        (inputs.isEmpty() ? List.of(artifact) : inputs).forEach(input -> audit.add(input.getPath()));
        if (!run(audit, report)) {
            throw new MojoFailureException(
                    "the audit has findings at or above " + failOn + "; see " + (report == null ? "the log" : report));
        }
    }
}
