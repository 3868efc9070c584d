package dev.kernelveil.formats;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.function.Consumer;

/** Writes a file from its start to its end. */
public final class Output {
    private static final long LARGEST_WRITE = 8 << 20;
    private static final int STREAM_BUFFER = 1 << 18;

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

    /** For libraries that want a stream. Closing it leaves the file open. */
    public OutputStream stream() {
        OutputStream direct = new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int count) {
                Output.this.write(Bytes.of(bytes).slice(offset, count));
            }
        };
        return new BufferedOutputStream(direct, STREAM_BUFFER);
    }

    Bytes map(Arena arena) {
        try {
            return new Bytes(channel.map(FileChannel.MapMode.READ_ONLY, 0, position, arena));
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

    public void overwrite(long offset, Bytes bytes) {
        try {
            for (ByteBuffer buffer = bytes.buffer(); buffer.hasRemaining(); ) {
                channel.write(buffer, offset + buffer.position());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Shows what was written, in pieces of which all but the last are full. */
    public void readBack(Consumer<ByteBuffer> reader) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 18);
        try {
            for (long at = 0; at < position; at += buffer.limit()) {
                buffer.clear().limit((int) Math.min(buffer.capacity(), position - at));
                while (buffer.hasRemaining()) {
                    channel.read(buffer, at + buffer.position());
                }
                reader.accept(buffer.flip());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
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
