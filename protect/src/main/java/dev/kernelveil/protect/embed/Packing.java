package dev.kernelveil.protect.embed;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.keys.Blob;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** How a blob's image is compressed: with what its reader's language can inflate at least cost. */
public enum Packing {
    LZ4(1),
    ZLIB(2);

    private final int code;

    Packing(int code) {
        this.code = code;
    }

    public Blob.Payload pack(Bytes image, boolean holdsPtx, boolean best) {
        Bytes packed = this == LZ4
                ? Codec.LZ4.compress(image, best ? Codec.Effort.BEST : Codec.Effort.MEDIUM)
                : deflate(image, best);
        return new Blob.Payload(code, holdsPtx, image.size(), packed);
    }

    private static Bytes deflate(Bytes image, boolean best) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (Deflater deflater = new Deflater(best ? Deflater.BEST_COMPRESSION : Deflater.DEFAULT_COMPRESSION);
                OutputStream out = new DeflaterOutputStream(packed, deflater)) {
            out.write(image.array());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Bytes.of(packed.toByteArray());
    }

    public static Bytes unpack(Blob.Payload payload) {
        if (payload.codec() == LZ4.code) {
            return Codec.LZ4.decompress(payload.packed(), payload.imageSize());
        }
        try (InputStream in = new InflaterInputStream(payload.packed().stream())) {
            return Bytes.of(in.readNBytes(Bytes.arraySize(payload.imageSize())));
        } catch (IOException e) {
            throw new BadInputException("damaged: its compressed data cannot be read", e);
        }
    }
}
