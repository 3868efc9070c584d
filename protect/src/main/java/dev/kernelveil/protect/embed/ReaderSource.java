package dev.kernelveil.protect.embed;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** The files of runtime/embed, which generated source carries along. */
final class ReaderSource {
    private ReaderSource() {}

    static String of(String name) {
        try (InputStream in = Objects.requireNonNull(ReaderSource.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), US_ASCII).replace("\r\n", "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
