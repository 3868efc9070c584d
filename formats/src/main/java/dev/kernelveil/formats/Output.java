package dev.kernelveil.formats;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Writes a file from its start to its end. */
public final class Output {
    private static final long LARGEST_WRITE = 8 << 20;

    private final FileChannel channel;
    private long position;

    public Output(FileChannel channel) {
        this.channel = channel;
    }

    public long position() {
        return position;
    }

    public void write(Bytes bytes) {
        try {
            for (long at = 0; at < bytes.size(); at += LARGEST_WRITE) {
                ByteBuffer buffer = bytes.slice(at, Math.min(LARGEST_WRITE, bytes.size() - at))
                        .buffer();
                while (buffer.hasRemaining()) {
                    position += channel.write(buffer);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void padTo(long offset) {
        if (offset < position) {
            throw new IllegalStateException("offset " + offset + " was already written");
        }
        while (position < offset) {
            write(Bytes.zeros(Math.min(LARGEST_WRITE, offset - position)));
        }
    }

    /** Appends all that was written to {@code other}, without bringing it into memory. */
    public void append(Output other) {
        try {
            for (long at = 0; at < other.position; ) {
                at += other.channel.transferTo(at, other.position - at, channel);
            }
            position += other.position;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
