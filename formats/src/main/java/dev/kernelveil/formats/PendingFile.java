package dev.kernelveil.formats;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An output that appears whole or not at all. Only its owner can read it, unless it is given another mode. */
public final class PendingFile implements AutoCloseable {
    private static final Set<Path> UNFINISHED = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(PendingFile::removeUnfinished));
    }

    private record Draft(Path path, FileChannel channel, Output output) {}

    private final Path target;
    private final List<FileChannel> channels = new ArrayList<>();
    private @Nullable Draft draft;
    private @Nullable Output nameless;

    private PendingFile(Path target) {
        this.target = target;
    }

    /** A file that is never committed: its output is scratch too. */
    static PendingFile nameless(Path folder) {
        PendingFile file = new PendingFile(folder.resolve("scratch"));
        file.nameless = file.scratch();
        return file;
    }

    /** Made as late as possible: a process that is killed outright cannot remove it. */
    private Draft draft() {
        try {
            if (draft == null) {
                Path path = newTemporary();
                UNFINISHED.add(path);
                channels.add(FileChannel.open(path, READ, WRITE));
                draft = new Draft(path, channels.getLast(), new Output(channels.getLast()));
            }
            return draft;
        } catch (IOException e) {
            throw BadInputException.cannot("write", target, e);
        }
    }

    /** Makes the folders that lead to {@code target}, and fails early if it cannot be written. */
    public static PendingFile create(Path target) {
        if (Files.exists(target) && !Files.isRegularFile(target)) {
            throw new BadInputException(target + ": cannot write: it is "
                    + (Files.isDirectory(target) ? "a folder" : "not a regular file"));
        }
        try {
            PendingFile file = new PendingFile(target);
            Files.delete(file.newTemporary());
            return file;
        } catch (IOException e) {
            throw BadInputException.cannot("write", target, e);
        }
    }

    private Path newTemporary() throws IOException {
        Path folder = target.toAbsolutePath().resolveSibling("");
        return Files.createTempFile(Files.createDirectories(folder), ".kernelveil-", ".part");
    }

    private static void removeUnfinished() {
        for (Path path : UNFINISHED) {
            path.toFile().delete();
        }
    }

    public Output output() {
        return nameless != null ? nameless : draft().output;
    }

    /** Room on the same disk for a part of the output that is made ahead of its turn. */
    public Output scratch() {
        try {
            channels.add(FileChannel.open(newTemporary(), READ, WRITE, DELETE_ON_CLOSE));
            return new Output(channels.getLast());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The same, for whole files. */
    public Scratch scratchSpace() {
        return new Scratch(target.toAbsolutePath().resolveSibling(""));
    }

    public void takeModeOf(Path other) {
        try {
            if (Files.getFileAttributeView(other, PosixFileAttributeView.class) != null) {
                Files.setAttribute(draft().path, "unix:mode", Files.getAttribute(other, "unix:mode"));
            }
        } catch (IOException e) {
            throw BadInputException.cannot("write", target, e);
        }
    }

    public void commit() {
        try {
            draft().channel.close();
            Files.move(draft().path, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw BadInputException.cannot("write", target, e);
        }
    }

    /** Like {@link #commit}, but leaves a file alone that is already there, even one made at the same moment. */
    public void commitIfAbsent() {
        try {
            draft().channel.force(true);
            try {
                Files.createLink(target, draft().path);
            } catch (FileSystemException | UnsupportedOperationException _) {
                // FAT and many network drives have no hard links. This move refuses to replace a file too.
                Files.move(draft().path, target);
            }
        } catch (IOException e) {
            if (!Files.exists(target)) {
                throw BadInputException.cannot("write", target, e);
            }
        }
    }

    @Override
    public void close() {
        try {
            for (FileChannel channel : channels) {
                channel.close();
            }
            if (draft != null) {
                Files.deleteIfExists(draft.path);
                UNFINISHED.remove(draft.path);
            }
        } catch (IOException e) {
            throw BadInputException.cannot("write", target, e);
        }
    }
}
