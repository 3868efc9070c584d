package dev.kernelveil.formats;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A hidden folder, which only its owner can enter, for an output that is not finished. It goes when it is closed or the
 * process ends. If the process is killed, the next draft beside it finds its lock free, and removes it.
 */
public final class Draft implements AutoCloseable {
    static final String PREFIX = ".kernelveil-";

    private static final String LOCK = "lock";
    private static final String CONTENT = "draft";

    /** By their names. A process loses its lock when it closes any handle of that file, so it never tries its own. */
    private static final Map<Path, Draft> OPEN = new ConcurrentHashMap<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.values().forEach(Draft::close)));
    }

    private final Path cover;
    private final FileChannel lock;

    private Draft(Path cover, FileChannel lock) {
        this.cover = cover;
        this.lock = lock;
    }

    public static Draft in(Path folder) throws IOException {
        Path cover = Files.createTempDirectory(Files.createDirectories(folder), PREFIX);
        Draft draft = new Draft(cover, FileChannel.open(Files.createFile(cover.resolve(LOCK)), WRITE));
        OPEN.put(cover.getFileName(), draft);
        try {
            draft.lock.tryLock();
        } catch (IOException _) {
            // Where files cannot be locked, nobody takes a draft for abandoned either.
        }
        removeAbandoned(folder);
        return draft;
    }

    /** Where to make the file or folder. */
    public Path path() {
        return cover.resolve(CONTENT);
    }

    private static void removeAbandoned(Path folder) {
        try (DirectoryStream<Path> covers = Files.newDirectoryStream(folder, Draft::isAnothers)) {
            covers.forEach(Draft::removeIfFree);
        } catch (IOException | DirectoryIteratorException _) {
            // A folder can be written to without being listed.
        }
    }

    /** The content is made only after the lock is taken. */
    private static boolean isAnothers(Path path) {
        return String.valueOf(path.getFileName()).startsWith(PREFIX)
                && !OPEN.containsKey(path.getFileName())
                && Files.exists(path.resolve(CONTENT), NOFOLLOW_LINKS);
    }

    private static synchronized void removeIfFree(Path cover) {
        try (FileChannel lock = FileChannel.open(cover.resolve(LOCK), WRITE)) {
            if (lock.tryLock() != null) {
                remove(cover);
            }
        } catch (IOException _) {
            // It is another user's, or has just gone.
        }
    }

    private static void remove(Path path) {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            path.toFile().setWritable(true);
            try {
                PendingFolder.childrenOf(path).forEach(Draft::remove);
            } catch (IOException _) {
                // The failure that led here is the one to report.
            }
        }
        path.toFile().delete();
    }

    @Override
    public void close() {
        remove(path());
        try {
            lock.close();
        } catch (IOException _) {
            // Nothing was written to it.
        }
        remove(cover);
        OPEN.remove(cover.getFileName());
    }
}
