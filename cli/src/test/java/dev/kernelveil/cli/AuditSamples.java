package dev.kernelveil.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The inputs of the tests of list, extract and audit. Those in src/test/audit are compiled on first use. */
final class AuditSamples {
    private static final String FOLDER = "cli/target/audit-samples";

    private AuditSamples() {}

    static Path get(String name) {
        Tools.once("cli/src/test/audit/build " + FOLDER);
        return Tools.ROOT.resolve(FOLDER).resolve(name);
    }

    static byte[] bytes(String name) throws IOException {
        return Files.readAllBytes(get(name));
    }

    static Path zip(Path file, Map<String, byte[]> members) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
            for (Map.Entry<String, byte[]> member : new TreeMap<>(members).entrySet()) {
                zip.putNextEntry(new ZipEntry(member.getKey()));
                zip.write(member.getValue());
            }
        }
        return file;
    }

    /** A module with these kernels, each of which has a loop. */
    static String ptx(String target, List<String> kernels) {
        StringBuilder text = new StringBuilder(".version 8.0\n.target " + target + "\n.address_size 64\n");
        for (String kernel : kernels) {
            text.append(".visible .entry ").append(kernel).append("""
                    ()
                    {
                    .reg .b32 %r<2>;
                    .reg .pred %p<2>;
                    mov.u32 %r1, %tid.x;
                    AGAIN:
                    shr.u32 %r1, %r1, 1;
                    setp.ne.u32 %p1, %r1, 0;
                    @%p1 bra AGAIN;
                    ret;
                    }
                    """);
        }
        return text.toString();
    }
}
