package dev.kernelveil.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The working tree, cloned from a git URL into a path with spaces. The tests share it, since building it is slow. */
final class FreshClone {
    static final Map<String, String> ENVIRONMENT = Map.of("KERNELVEIL_KEY", Cli.SECRET, "JAVA_HOME", "");
    static final Path FOLDER = cloneWorkingTree();

    private FreshClone() {}

    private static Path cloneWorkingTree() {
        try {
            Path parent = Files.createTempDirectory("kernelveil clone");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> Tools.run("rm", "-rf", parent)));
            Tools.run("bash", "-ec", """
                    git init --quiet --bare "$0/origin.git"
                    origin=(git --git-dir "$0/origin.git" --work-tree . -c user.name=test -c user.email= -c commit.gpgsign=false)
                    "${origin[@]}" add -- . ':!.[a-fh-ln-z]*'
                    "${origin[@]}" commit --quiet --no-verify --message test
                    git clone --quiet "file://$0/origin.git" "$0/fresh copy"
                    """, parent).succeeded();
            return parent.resolve("fresh copy");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
