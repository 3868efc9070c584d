package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.formats.Scratch;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;

/** Decompresses what one file on disk holds, up to a total that no real package reaches and every bomb does. */
final class Expansion {
    private static final long FREE_BYTES = 256L << 20;
    private static final int LARGEST_RATIO = 200;
    private static final int LARGEST_IN_MEMORY = 8 << 20;
    private static final int BUFFER_BYTES = 1 << 18;

    private long left;

    Expansion(long fileSize) {
        left = FREE_BYTES + LARGEST_RATIO * fileSize;
    }

    /** The bytes last only as long as {@code reader} runs. */
    void expand(Members.Compressed compressed, Consumer<Bytes> reader) throws IOException {
        try (Scratch scratch = Scratch.inTemporaryFolder()) {
            reader.accept(expand(compressed, LARGEST_IN_MEMORY, scratch));
        }
    }

    Bytes expand(Members.Compressed compressed, int largestInMemory, Scratch scratch) throws IOException {
        spend(0);
        try (InputStream clear = compressed.open()) {
            byte[] head = clear.readNBytes(largestInMemory);
            spend(head.length);
            return head.length < largestInMemory ? Bytes.of(head) : scratch.make(file -> spill(head, clear, file));
        } catch (Damaged e) {
            throw e.cause;
        }
    }

    /** Tells a stream that cannot be read from a disk that cannot be written. */
    private static final class Damaged extends RuntimeException {
        private final IOException cause;

        Damaged(IOException cause) {
            this.cause = cause;
        }
    }

    private void spill(byte[] head, InputStream rest, PendingFile file) {
        file.output().write(Bytes.of(head));
        byte[] buffer = new byte[BUFFER_BYTES];
        try {
            for (int count; (count = rest.readNBytes(buffer, 0, buffer.length)) > 0; ) {
                spend(count);
                file.output().write(Bytes.of(buffer).slice(0, count));
            }
        } catch (IOException e) {
            throw new Damaged(e);
        }
    }

    private void spend(long count) {
        left -= count;
        if (left < 0) {
            throw new BadInputException("over the limit: a file may expand to %d MB plus %d times its size"
                    .formatted(FREE_BYTES >> 20, LARGEST_RATIO));
        }
    }
}
