package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import java.io.IOException;
import java.io.InputStream;

/** Receives the members of an archive, in order. */
interface Members {
    interface Compressed {
        InputStream open() throws IOException;
    }

    /** Comes before the content that the entry describes, and alone for a folder, link or empty file. */
    default void listed(Entry entry) {}

    void stored(String name, Bytes content);

    void compressed(String name, Compressed content);

    void unread(String name, String reason);
}
