package dev.kernelveil.formats.archive;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Span;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import net.jpountz.lz4.LZ4FrameOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

/** Compresses new content in the format of an existing file. */
final class Compressors {
    private static final int ZSTD_LEVEL = 9;
    private static final int BEST_ZSTD_LEVEL = 19;

    private static final Layout GZIP_HEADER = new Layout();
    static final Field GZIP_MAGIC = GZIP_HEADER.bytes(3);
    private static final Field GZIP_FLAGS = GZIP_HEADER.u8();
    static final Field GZIP_TIME_AND_SYSTEM = GZIP_HEADER.bytes(6);
    private static final int HAS_EXTRA = 4;
    private static final int HAS_NAME = 8;

    private static final Layout GZIP_TRAILER = new Layout();
    private static final Field CHECKSUM = GZIP_TRAILER.u32();
    private static final Field SIZE = GZIP_TRAILER.u32();

    private Compressors() {}

    static void write(Bytes original, Bytes clear, boolean best, Output output) {
        Packaging packaging = Packaging.of(original).orElseThrow();
        if (packaging == Packaging.GZIP) {
            writeGzip(original, clear, best, output);
            return;
        }
        try (OutputStream out = open(packaging, best, output.stream())) {
            clear.stream().transferTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static OutputStream open(Packaging packaging, boolean best, OutputStream out) throws IOException {
        return switch (packaging) {
            case BZIP2 -> new BZip2CompressorOutputStream(out);
            case XZ ->
                new XZOutputStream(out, new LZMA2Options(best ? LZMA2Options.PRESET_MAX : LZMA2Options.PRESET_DEFAULT));
            // With one worker or more, zstd's bytes do not depend on their number.
            case ZSTD ->
                new ZstdOutputStreamNoFinalizer(out, best ? BEST_ZSTD_LEVEL : ZSTD_LEVEL)
                        .setChecksum(true)
                        .setWorkers(Runtime.getRuntime().availableProcessors());
            case LZ4 -> new LZ4FrameOutputStream(out);
            default -> throw new IllegalArgumentException(packaging + " is no compression");
        };
    }

    /** The name and time stay. An extra field goes, since it describes the old stream's blocks. */
    private static void writeGzip(Bytes original, Bytes clear, boolean best, Output output) {
        long flags = original.get(GZIP_FLAGS);
        output.write(original.slice(0, GZIP_HEADER.size()).copy().set(GZIP_FLAGS, flags & HAS_NAME));
        if ((flags & HAS_NAME) != 0) {
            long name = (long) GZIP_HEADER.size()
                    + ((flags & HAS_EXTRA) == 0 ? 0 : Short.BYTES + original.u16(GZIP_HEADER.size()));
            output.write(original.slice(new Span(name, original.endOfString(name) + 1)));
        }
        Deflate.write(clear, best, output::write);
        output.write(
                Bytes.zeros(GZIP_TRAILER.size()).set(CHECKSUM, clear.crc32()).set(SIZE, Integer.toUnsignedLong((int)
                        clear.size())));
    }
}
