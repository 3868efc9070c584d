package dev.kernelveil.cli;

import java.nio.file.Path;
import java.util.Map;

/** The working tree, cloned from a git URL into a path with spaces. The tests share it, since building it is slow. */
final class FreshClone {
    static final Map<String, String> ENVIRONMENT = Map.of("KERNELVEIL_KEY", Cli.SECRET, "JAVA_HOME", "");

    private FreshClone() {}

    static Path folder() {
        return Path.of(Tools.once("""
            set -e
            parent='%s'
            git init --quiet --bare "$parent/origin.git"
            origin=(git --git-dir "$parent/origin.git" --work-tree . -c user.name=test -c user.email= -c commit.gpgsign=false)
            "${origin[@]}" add -- . ':!.[a-fh-ln-z]*'
            "${origin[@]}" commit --quiet --no-verify --message test
            git clone --quiet "file://$parent/origin.git" "$parent/fresh copy"
            echo "$parent/fresh copy"
            """.formatted(Tools.SHARED)));
    }
}
