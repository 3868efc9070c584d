package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Identifiers;
import java.util.Set;
import java.util.function.ObjLongConsumer;

/** Looks through raw bytes for names that should be gone, whatever structure the bytes belong to. */
final class LeakSearch {
    private static final int LONGEST_KEYWORD = 12;

    private final Set<String> names;
    private final LongMap hashes = new LongMap();

    LeakSearch(Set<String> names) {
        this.names = names;
        names.forEach(name -> hashes.put(Identifiers.hash(name), 0));
    }

    void in(Bytes bytes, Span span, ObjLongConsumer<String> found) {
        Identifiers.scan(bytes, span, (offset, length, hash) -> {
            if (hashes.contains(hash)
                    && !isKeyword(bytes, offset, length)
                    && names.contains(bytes.text(offset, length))) {
                found.accept(bytes.text(offset, length), offset);
            }
        });
    }

    /** A variable may be called barrier or global, like a part of an opcode or of a section's name. */
    private static boolean isKeyword(Bytes bytes, long offset, int length) {
        boolean dotBefore = offset > 0 && (bytes.u8(offset - 1) == '.' || bytes.u8(offset - 1) == '%');
        boolean dotAfter = bytes.has(offset + length, 1) && bytes.u8(offset + length) == '.';
        return length <= LONGEST_KEYWORD && (dotBefore || dotAfter);
    }
}
