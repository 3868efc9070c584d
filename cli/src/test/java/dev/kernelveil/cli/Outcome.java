package dev.kernelveil.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/** How a command ended. */
record Outcome(int status, String out, String err) {
    Outcome succeeded() {
        assertThat(status).as("exit status, after:%n%s%s", out, err).isZero();
        return this;
    }

    /** Bad input gets one line, and exit status 2. */
    void wasRefused(String... causes) {
        assertThat(status).as("exit status, after:%n%s%s", out, err).isEqualTo(2);
        assertThat(err.lines()).hasSize(1);
        assertThat(err).startsWith("kernelveil: ").contains(causes);
    }

    /** The rest of each output line that starts with this word. */
    List<String> after(String word) {
        return out.lines()
                .filter(line -> line.startsWith(word + " "))
                .map(line -> line.substring(word.length() + 1))
                .toList();
    }
}
