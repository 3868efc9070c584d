package dev.kernelveil.keys;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Optional;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * ChaCha20-Poly1305 under a key that serves one file. The nonce is a keyed hash of the message, so sealing gives the
 * same bytes twice, yet no two messages share a nonce.
 */
public final class SealKey {
    private static final Layout SEAL = new Layout();
    private static final Field TAG = SEAL.bytes(16);
    private static final Field NONCE = SEAL.bytes(12);
    public static final int SEAL_BYTES = SEAL.size();

    /** The text is as long as the message. The seal holds the tag and the nonce. */
    public record Sealed(Bytes text, Bytes seal) {}

    private final byte[] key;
    private final KeyedHash nonces;

    private SealKey(VendorSecret secret, String purpose, String fileId) {
        key = secret.derive(purpose + " key", fileId);
        nonces = new KeyedHash(secret.derive(purpose + " nonce", fileId));
    }

    /** The key that the loader needs, and so the file carries. */
    public static SealKey forImages(VendorSecret secret, String fileId) {
        return new SealKey(secret, "images", fileId);
    }

    /** A key that no file carries. */
    public static SealKey forVendor(VendorSecret secret, String fileId) {
        return new SealKey(secret, "vendor", fileId);
    }

    public Bytes bytes() {
        return Bytes.of(key.clone());
    }

    public Sealed seal(Bytes message, Bytes associated) {
        byte[] clear = message.array();
        byte[] extra = associated.array();
        byte[] boundary = ByteBuffer.allocate(Long.BYTES).putLong(extra.length).array();
        Bytes nonce = Bytes.of(nonces.of(boundary, extra, clear)).slice(0, NONCE.size());
        try {
            Bytes output = Bytes.of(cipher(Cipher.ENCRYPT_MODE, nonce, extra).doFinal(clear));
            Bytes seal =
                    Bytes.zeros(SEAL_BYTES).set(TAG, output.from(clear.length)).set(NONCE, nonce);
            return new Sealed(output.slice(0, clear.length), seal);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Empty if anything was changed, or the key is another. */
    public Optional<Bytes> open(Sealed sealed, Bytes associated) {
        int size = Bytes.arraySize(sealed.text.size());
        byte[] input = Arrays.copyOf(sealed.text.array(), size + TAG.size());
        Bytes.of(input).put(size, sealed.seal.slice(TAG));
        try {
            return Optional.of(Bytes.of(cipher(Cipher.DECRYPT_MODE, sealed.seal.slice(NONCE), associated.array())
                    .doFinal(input)));
        } catch (AEADBadTagException _) {
            return Optional.empty();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private Cipher cipher(int mode, Bytes nonce, byte[] associated) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305");
        cipher.init(mode, new SecretKeySpec(key, "ChaCha20"), new IvParameterSpec(nonce.array()));
        cipher.updateAAD(associated);
        return cipher;
    }
}
