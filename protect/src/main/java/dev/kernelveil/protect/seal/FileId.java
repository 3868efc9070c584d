package dev.kernelveil.protect.seal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.KeyedHash;
import dev.kernelveil.keys.VendorSecret;
import java.util.HexFormat;

/** Tells builds apart, so that each gets keys of its own. It is keyed, so it confirms no guess at the input. */
public final class FileId {
    private static final int SIZE = 16;

    private FileId() {}

    public static String of(Bytes input, String options, VendorSecret secret) {
        byte[] id = new KeyedHash(secret.derive("file id", "")).of(input.sha256(), options.getBytes(UTF_8));
        return HexFormat.of().formatHex(id, 0, SIZE);
    }
}
