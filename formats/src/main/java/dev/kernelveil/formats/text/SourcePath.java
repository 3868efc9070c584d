package dev.kernelveil.formats.text;

import java.util.List;

/** Tells the path of a source file from other text. */
public final class SourcePath {
    private static final List<String> SOURCE_SUFFIXES = List.of(
            ".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".inl", ".inc", ".ipp", ".tpp",
            ".cl");

    private SourcePath() {}

    public static boolean isOne(String text) {
        return SOURCE_SUFFIXES.stream().anyMatch(text::endsWith)
                && !text.contains("%")
                && (!text.contains(" ") || text.startsWith("/") || text.startsWith("./") || text.startsWith("../"));
    }
}
