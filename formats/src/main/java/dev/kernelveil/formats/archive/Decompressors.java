package dev.kernelveil.formats.archive;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.kernelveil.formats.Bytes;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import net.jpountz.lz4.LZ4FrameInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.tukaani.xz.XZInputStream;

/** Opens compressed streams. A class of its own, so that the libraries load only when there is such a stream. */
final class Decompressors {
    private static final int BUFFER_BYTES = 1 << 16;
    private static final int XZ_MEMORY_LIMIT_KB = 512 << 10;

    private Decompressors() {}

    static InputStream open(Packaging packaging, Bytes bytes) throws IOException {
        InputStream stored = new BufferedInputStream(bytes.stream(), BUFFER_BYTES);
        return switch (packaging) {
            case GZIP ->
                GzipCompressorInputStream.builder()
                        .setInputStream(stored)
                        .setDecompressConcatenated(true)
                        .get();
            case BZIP2 -> new BZip2CompressorInputStream(stored, true);
            case XZ -> new XZInputStream(stored, XZ_MEMORY_LIMIT_KB);
            case ZSTD -> new ZstdInputStreamNoFinalizer(stored);
            case LZ4 -> new LZ4FrameInputStream(stored);
            default -> throw new IllegalArgumentException(packaging + " is no compression");
        };
    }
}
