package dev.kernelveil.audit.extract;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Draft;
import dev.kernelveil.formats.Output;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** A flat folder of outputs. No name from an input can lead out of it, or replace another of this run's files. */
final class OutputFolder implements AutoCloseable {
    private static final int LONGEST_STEM = 100;

    private final Path folder;
    private final Draft draft;
    private final Map<String, Integer> counts = new HashMap<>();

    OutputFolder(Path folder) {
        this.folder = folder;
        try {
            draft = Draft.in(folder);
            Files.createDirectory(draft.path());
        } catch (IOException e) {
            throw BadInputException.cannot("write", folder, e);
        }
    }

    /** Only letters, digits, '_' and '-' get through, so neither a separator nor ".." does. */
    static String stem(String name) {
        StringBuilder stem = new StringBuilder();
        for (int i = 0; i < Math.min(LONGEST_STEM, name.length()); i++) {
            char character = name.charAt(i);
            boolean plain = character < 0x7f && (Character.isLetterOrDigit(character) || (character == '-' && i > 0));
            stem.append(plain ? character : '_');
        }
        return stem.isEmpty() ? "_" : stem.toString();
    }

    /** Counts from 1 for each stem and extension. Letter case is ignored, as some file systems do. */
    int next(String stem, String extension) {
        return counts.merge(stem.toLowerCase(Locale.ROOT) + "." + extension, 1, Integer::sum);
    }

    /** Safe to call from any thread. The file appears whole, and replaces a link rather than following it. */
    void write(String name, Bytes content) {
        Path unfinished = draft.path().resolve(name);
        try {
            try (FileChannel channel =
                    FileChannel.open(unfinished, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                new Output(channel).write(content);
            }
            Files.move(unfinished, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw BadInputException.cannot("write", folder.resolve(name), e);
        } catch (UncheckedIOException e) {
            throw BadInputException.cannot("write", folder.resolve(name), e);
        }
    }

    @Override
    public void close() {
        draft.close();
    }
}
