package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.Deflater;

/** Writes one deflate stream on all cores. The bytes do not depend on their number. */
final class Deflate {
    private static final int CHUNK = 256 << 10;
    private static final int WINDOW = 32 << 10;

    /** Cipher text scores 255 give or take 23, and anything that deflate could shrink scores thousands. */
    private static final int CHI_SQUARE_OF_NOISE = 400;

    private Deflate() {}

    static void write(Bytes clear, boolean best, Consumer<Bytes> out) {
        List<Span> chunks = new ArrayList<>();
        for (long at = 0; at == 0 || at < clear.size(); at += CHUNK) {
            chunks.add(new Span(at, Math.min(clear.size(), at + CHUNK)));
        }
        int level = best ? Deflater.BEST_COMPRESSION : Deflater.DEFAULT_COMPRESSION;
        Parallel.stream(chunks, Span::size, chunk -> compress(clear, chunk, level), out);
    }

    private static Bytes compress(Bytes clear, Span chunk, int level) {
        byte[] input = clear.slice(chunk).array();
        boolean last = chunk.end() == clear.size();
        try (Deflater deflater = new Deflater(isNoise(input) ? Deflater.NO_COMPRESSION : level, true)) {
            if (chunk.start() > 0) {
                deflater.setDictionary(
                        clear.slice(chunk.start() - WINDOW, WINDOW).array());
            }
            deflater.setInput(input);
            if (last) {
                deflater.finish();
            }
            byte[] output = new byte[input.length + input.length / 8 + 64];
            int size = deflater.deflate(output, 0, output.length, last ? Deflater.NO_FLUSH : Deflater.SYNC_FLUSH);
            if (size == output.length || !deflater.needsInput() || deflater.finished() != last) {
                throw new IllegalStateException("deflate needs more room than zlib promises");
            }
            return Bytes.of(output).slice(0, size);
        }
    }

    /** Most of a protected library is sealed, and searching that for repeats would take most of the time. */
    private static boolean isNoise(byte[] bytes) {
        int[] counts = new int[256];
        for (byte value : bytes) {
            counts[value & 0xff]++;
        }
        double expected = (double) bytes.length / counts.length;
        double chiSquare = 0;
        for (int count : counts) {
            chiSquare += (count - expected) * (count - expected) / expected;
        }
        return bytes.length == CHUNK && chiSquare < CHI_SQUARE_OF_NOISE;
    }
}
