package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.MappedFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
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
        spend(0);
        try (InputStream clear = compressed.open()) {
            byte[] head = clear.readNBytes(LARGEST_IN_MEMORY);
            spend(head.length);
            if (head.length < LARGEST_IN_MEMORY) {
                reader.accept(Bytes.of(head));
                return;
            }
            Path temporary = Files.createTempFile("kernelveil-", ".member");
            temporary.toFile().deleteOnExit();
            try {
                spill(head, clear, temporary);
                try (MappedFile file = MappedFile.open(temporary)) {
                    reader.accept(file.bytes());
                }
            } finally {
                Files.deleteIfExists(temporary);
            }
        }
    }

    private void spill(byte[] head, InputStream rest, Path target) throws IOException {
        try (OutputStream out = Files.newOutputStream(target)) {
            out.write(head);
            byte[] buffer = new byte[BUFFER_BYTES];
            for (int count; (count = rest.readNBytes(buffer, 0, buffer.length)) > 0; ) {
                spend(count);
                out.write(buffer, 0, count);
            }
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
