package dev.kernelveil.formats;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds intermediate results that may be too large for memory, until it is closed. Each is a file that only its owner
 * can read and that has no name, so the system removes it even if the process is killed.
 */
public final class Scratch implements AutoCloseable {
    private final Path folder;
    private @Nullable Arena arena;

    public Scratch(Path folder) {
        this.folder = folder;
    }

    public static Scratch inTemporaryFolder() {
        return new Scratch(Path.of(System.getProperty("java.io.tmpdir")));
    }

    /** What {@code writer} puts into the file's output. */
    public Bytes make(Consumer<PendingFile> writer) {
        try (PendingFile file = PendingFile.nameless(folder)) {
            writer.accept(file);
            return file.output().map(arena());
        } catch (UncheckedIOException e) {
            throw BadInputException.cannot("write", folder, e);
        }
    }

    /** Small files are read, since a process may hold only some thousands of mappings. */
    public Bytes open(Path path, long largestToRead) {
        try (FileChannel channel = FileChannel.open(path)) {
            return channel.size() <= largestToRead
                    ? Bytes.of(Files.readAllBytes(path))
                    : new Bytes(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena()));
        } catch (IOException e) {
            throw BadInputException.cannot("read", path, e);
        }
    }

    /** Made on demand, because closing one stops every thread for a moment. */
    private synchronized Arena arena() {
        if (arena == null) {
            arena = Arena.ofShared();
        }
        return arena;
    }

    @Override
    public synchronized void close() {
        if (arena != null) {
            arena.close();
        }
    }
}
