package dev.kernelveil.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Unsealed GPU code, which closing wipes. Each way to get one throws {@link WithheldException} if it cannot. */
public final class GpuImage implements AutoCloseable {
    private static final String DAMAGED = "the file is damaged";

    private static final int VERSION_AT = 8;
    private static final int HOLDS_PTX_AT = 10;
    private static final int SEAL_OFFSET_AT = 12;
    private static final int IMAGE_SIZE_AT = 16;
    private static final int KEY_AT = 24;
    private static final int KEY_SIZE = 32;
    private static final int TAG_SIZE = 16;
    private static final int NONCE_SIZE = 12;

    private final byte[] image;
    private boolean closed;

    private GpuImage(byte[] image) {
        this.image = image;
    }

    /** Opens a {@code .sealed} resource, found as {@link Class#getResourceAsStream} finds it. */
    public static GpuImage unseal(Class<?> owner, String resource) {
        try (InputStream in = owner.getResourceAsStream(resource)) {
            if (in == null) {
                throw new WithheldException("there is no resource " + resource + " for " + owner.getName());
            }
            return unseal(in.readAllBytes());
        } catch (IOException e) {
            throw new WithheldException("cannot read " + resource + ": " + e.getMessage());
        }
    }

    /** For generated classes, whose string constants are limited in length. */
    public static GpuImage unsealBase64(String... parts) {
        try {
            return unseal(Base64.getDecoder().decode(String.join("", parts)));
        } catch (IllegalArgumentException e) {
            throw new WithheldException(DAMAGED);
        }
    }

    /** Opens the content of a {@code .sealed} file. */
    public static GpuImage unseal(byte[] blob) {
        ByteBuffer fields = ByteBuffer.wrap(blob).order(ByteOrder.LITTLE_ENDIAN);
        try {
            if (fields.get(VERSION_AT) != 1) {
                throw new WithheldException(DAMAGED + ", or needs a newer kernelveil-runtime");
            }
            if (fields.get(HOLDS_PTX_AT) != 0) {
                refuseForcedJit();
            }
            return new GpuImage(inflate(decrypt(blob, fields.getInt(SEAL_OFFSET_AT)), fields.getInt(IMAGE_SIZE_AT)));
        } catch (AEADBadTagException
                | DataFormatException
                | BufferUnderflowException
                | IndexOutOfBoundsException
                | IllegalArgumentException e) {
            throw new WithheldException(DAMAGED);
        } catch (GeneralSecurityException e) {
            throw new WithheldException("this Java has no ChaCha20-Poly1305: " + e.getMessage());
        }
    }

    /** Any value but 0 counts, since the driver's own parsing is not documented. */
    private static void refuseForcedJit() {
        for (String variable : List.of("CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT")) {
            String value = System.getenv(variable);
            if (value != null && !value.isEmpty() && !value.equals("0")) {
                throw new WithheldException(variable + " is set, which would copy it into the driver's cache");
            }
        }
    }

    private static byte[] decrypt(byte[] blob, int sealOffset) throws GeneralSecurityException {
        ByteBuffer rest = ByteBuffer.wrap(blob).position(sealOffset);
        byte[] tag = new byte[TAG_SIZE];
        byte[] nonce = new byte[NONCE_SIZE];
        rest.get(tag).get(nonce);
        Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305");
        cipher.init(
                Cipher.DECRYPT_MODE, new SecretKeySpec(blob, KEY_AT, KEY_SIZE, "ChaCha20"), new IvParameterSpec(nonce));
        cipher.updateAAD(blob, 0, sealOffset);
        return cipher.doFinal(ByteBuffer.allocate(rest.remaining() + TAG_SIZE)
                .put(rest)
                .put(tag)
                .array());
    }

    private static byte[] inflate(byte[] packed, int size) throws DataFormatException {
        Inflater inflater = new Inflater();
        try {
            byte[] image = new byte[size];
            inflater.setInput(packed);
            if (inflater.inflate(image) != size) {
                throw new DataFormatException();
            }
            return image;
        } finally {
            inflater.end();
            Arrays.fill(packed, (byte) 0);
        }
    }

    /** The image itself, not a copy, for {@code cuModuleLoadData}. PTX ends in a NUL. */
    public byte[] bytes() {
        if (closed) {
            throw new IllegalStateException("the image is closed");
        }
        return image;
    }

    /** The image as text, for {@code clCreateProgramWithSource}. A string cannot be wiped. */
    public String source() {
        return new String(bytes(), UTF_8).replaceAll("\\A\uFEFF|\0+\\z", "");
    }

    @Override
    public void close() {
        closed = true;
        Arrays.fill(image, (byte) 0);
    }
}
