package dev.kernelveil.protect.nvcc;

import dev.kernelveil.formats.BadInputException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of {@code nvcc --dryrun}: a command for the shell. */
record Step(String text) {
    private static final Pattern WORD = Pattern.compile("(?:\"(?:\\\\.|[^\"\\\\])*+\"|\\\\.|[^\\s\"\\\\])++");
    private static final String DEPENDENCIES = "-- Filter Dependencies --";

    /** The words as the shell would split them, with variables left as they stand. */
    static List<String> wordsOf(String text) {
        return WORD.matcher(text)
                .results()
                .map(word -> word.group().replaceAll("(?<!\\\\)\"", "").replaceAll("\\\\(.)", "$1"))
                .toList();
    }

    List<String> words() {
        return wordsOf(text);
    }

    boolean runs(String tool) {
        return ("/" + words().getFirst()).endsWith("/" + tool);
    }

    /** nvcc does this step itself. */
    boolean writesDependencies() {
        return text.startsWith(DEPENDENCIES);
    }

    Optional<String> valueOf(String option) {
        List<String> words = words();
        int at = words.lastIndexOf(option);
        return at < 0 || at + 1 == words.size() ? Optional.empty() : Optional.of(words.get(at + 1));
    }

    Path output() {
        return Path.of(
                valueOf("-o").orElseThrow(() -> new BadInputException("nvcc has a step without an output: " + text)));
    }

    /** The PTX file that a ptxas step reads. */
    Path ptx() {
        return Path.of(words().stream()
                .filter(word -> word.endsWith(".ptx"))
                .findFirst()
                .orElseThrow(() -> new BadInputException("nvcc runs ptxas on no PTX: " + text)));
    }

    /** The same step with another file in the place of one. */
    Step with(Path old, Path replacement) {
        String quoted = "'" + replacement.toString().replace("'", "'\\''") + "'";
        return new Step(WORD.matcher(text)
                .replaceAll(word -> Matcher.quoteReplacement(
                        wordsOf(word.group()).getFirst().equals(old.toString()) ? quoted : word.group())));
    }
}
