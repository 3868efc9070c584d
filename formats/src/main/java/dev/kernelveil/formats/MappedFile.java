package dev.kernelveil.formats;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** An input file, mapped read-only until it is closed. */
public final class MappedFile implements AutoCloseable {
    private final Arena arena;
    private final Bytes bytes;

    private MappedFile(Arena arena, Bytes bytes) {
        this.arena = arena;
        this.bytes = bytes;
    }

    public static MappedFile open(Path path) {
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new BadInputException(path + (Files.isDirectory(path) ? ": is a folder" : ": is not a regular file"));
        }
        try (FileChannel channel = FileChannel.open(path)) {
            Arena arena = Arena.ofShared();
            return new MappedFile(
                    arena, new Bytes(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena)));
        } catch (IOException e) {
            throw BadInputException.cannot("read", path, e);
        }
    }

    public Bytes bytes() {
        return bytes;
    }

    @Override
    public void close() {
        arena.close();
    }
}
