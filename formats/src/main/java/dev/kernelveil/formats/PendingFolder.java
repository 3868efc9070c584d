package dev.kernelveil.formats;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/** A folder that appears whole or not at all. Until then it stands inside another, which only its owner can enter. */
public final class PendingFolder implements AutoCloseable {
    private final Path target;
    private final Path cover;
    private final Thread onExit = new Thread(this::remove);

    private PendingFolder(Path target, Path cover) {
        this.target = target;
        this.cover = cover;
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    /** Never replaces a folder that holds anything: one wrong word would cost the user a whole tree. */
    public static PendingFolder create(Path target) {
        try {
            if (Files.exists(target, NOFOLLOW_LINKS)
                    && !(Files.isDirectory(target, NOFOLLOW_LINKS)
                            && childrenOf(target).isEmpty())) {
                throw new BadInputException(target + ": cannot write: it exists, and is not an empty folder");
            }
            Path parent =
                    Files.createDirectories(target.toAbsolutePath().normalize().resolveSibling(""));
            return new PendingFolder(target, Files.createTempDirectory(parent, ".kernelveil-"));
        } catch (IOException e) {
            throw BadInputException.cannot("write", target, e);
        }
    }

    /** In the order of their names. */
    public static List<Path> childrenOf(Path folder) throws IOException {
        try (Stream<Path> children = Files.list(folder)) {
            return children.sorted().toList();
        }
    }

    /** Where to make the folder. */
    public Path draft() {
        return cover.resolve("draft");
    }

    public void commit() throws IOException {
        Path place = target.toAbsolutePath().normalize();
        Files.deleteIfExists(place);
        Files.move(draft(), place, StandardCopyOption.ATOMIC_MOVE);
    }

    private void remove() {
        remove(cover);
    }

    private static void remove(Path path) {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            path.toFile().setWritable(true);
            try {
                childrenOf(path).forEach(PendingFolder::remove);
            } catch (IOException _) {
                // The failure that led here is the one to report.
            }
        }
        path.toFile().delete();
    }

    @Override
    public void close() {
        remove();
        Runtime.getRuntime().removeShutdownHook(onExit);
    }
}
