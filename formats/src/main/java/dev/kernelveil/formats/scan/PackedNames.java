package dev.kernelveil.formats.scan;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.host.Identifiers;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Lists the names in a packed cubin, decompressing no more than the string tables that it starts with. */
public final class PackedNames {
    private static final int CHUNK = 1 << 15;

    private PackedNames() {}

    public static Set<String> of(Bytes frame) {
        ByteSink tables = new ByteSink();
        try (InputStream cubin = new ZstdInputStreamNoFinalizer(frame.stream())) {
            cubin.skipNBytes(ElfFile.HEADER_BYTES);
            for (int count = CHUNK; count == CHUNK; ) {
                byte[] chunk = cubin.readNBytes(CHUNK);
                count = 0;
                while (count < chunk.length && (chunk[count] == 0 || chunk[count] >= ' ')) {
                    count++;
                }
                tables.add(Bytes.of(chunk).slice(0, count));
            }
        } catch (IOException e) {
            throw new BadInputException("damaged: its compressed data cannot be read (" + e.getMessage() + ")", e);
        }
        String text = tables.bytes().text(0, tables.size());
        Set<String> names =
                new HashSet<>(List.of(text.substring(0, text.lastIndexOf(0) + 1).split("\0", -1)));
        names.removeIf(name -> name.isEmpty() || name.startsWith("$") || !Identifiers.isWhole(name));
        return names;
    }
}
