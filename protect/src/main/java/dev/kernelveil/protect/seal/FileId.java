package dev.kernelveil.protect.seal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.KeyedHash;
import dev.kernelveil.keys.VendorSecret;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Tells builds apart, so that each gets keys of its own. It is keyed, so it confirms no guess at the input. */
public final class FileId {
    private static final int CHUNK = 1 << 16;
    private static final int SIZE = 16;

    private FileId() {}

    public static String of(Bytes input, String options, VendorSecret secret) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            byte[] chunk = new byte[CHUNK];
            for (long at = 0; at < input.size(); at += CHUNK) {
                int count = (int) Math.min(CHUNK, input.size() - at);
                input.copyTo(at, chunk, count);
                digest.update(chunk, 0, count);
            }
            byte[] id = new KeyedHash(secret.derive("file id", "")).of(digest.digest(), options.getBytes(UTF_8));
            return HexFormat.of().formatHex(id, 0, SIZE);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
