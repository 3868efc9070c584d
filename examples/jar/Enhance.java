import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Unpacks the CUDA library from its own jar, enhances an image with it, and prints a digest of the result. */
public final class Enhance {
    private static final int SIDE = 512;

    public static void main(String[] arguments) throws Throwable {
        Path library = Files.createTempFile("libsdk", ".so");
        try (InputStream packed = Enhance.class.getResourceAsStream("/native/linux-x86_64/libsdk.so")) {
            Files.copy(packed, library, StandardCopyOption.REPLACE_EXISTING);
            System.load(library.toString());
        } finally {
            Files.delete(library);
        }
        MethodHandle enhance = Linker.nativeLinker()
                .downcallHandle(
                        SymbolLookup.loaderLookup().findOrThrow("sdk_enhance"),
                        FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, JAVA_INT));

        MemorySegment input = Arena.global().allocate(JAVA_FLOAT, SIDE * SIDE);
        MemorySegment output = Arena.global().allocate(SIDE * SIDE);
        for (int i = 0; i < SIDE * SIDE; i++) {
            input.setAtIndex(JAVA_FLOAT, i, i * 7919 % 1000 / 1000f);
        }
        int status = (int) enhance.invokeExact(input, output, SIDE, SIDE);
        if (status != 0) {
            System.out.println("CUDA error " + status);
            System.exit(1);
        }
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(output.toArray(JAVA_BYTE));
        System.out.println("digest " + HexFormat.of().formatHex(digest));
    }
}
