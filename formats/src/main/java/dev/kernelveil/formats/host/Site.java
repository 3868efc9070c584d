package dev.kernelveil.formats.host;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.arm.ArmWord;
import java.util.List;
import java.util.Map;

/** The place in the code where an address is loaded, and can be rewritten. */
public sealed interface Site {
    int BYTES = 4;

    /** x86: four bytes that name an address by its distance from {@code base}. */
    record Distance(long address, long base) implements Site {}

    /** AArch64: one instruction loads the page into {@code pageRegister}, and a later one adds the rest. */
    record PageAndOffset(long pageAt, int pageRegister, long addAt, int register) implements Site {
        public boolean isComplete() {
            return pageAt != addAt;
        }
    }

    /** The addresses of its four-byte words. */
    default List<Long> words() {
        return switch (this) {
            case Distance site -> List.of(site.address);
            case PageAndOffset site -> List.of(site.pageAt, site.addAt);
        };
    }

    default Map<Long, Bytes> pointingAt(long target) {
        return switch (this) {
            case Distance site -> Map.of(site.address, word(reachable(target - site.base)));
            case PageAndOffset site ->
                Map.of(
                        site.pageAt,
                                word(ArmWord.loadPage(
                                        site.pageRegister,
                                        reachable(ArmWord.pageOf(target) - ArmWord.pageOf(site.pageAt)))),
                        site.addAt,
                                word(ArmWord.add(
                                        site.register, site.pageRegister, (int) (target - ArmWord.pageOf(target)))));
        };
    }

    private static int reachable(long distance) {
        if (distance != (int) distance) {
            throw new BadInputException("its code and data span more than 2 GB, so the new names are out of reach");
        }
        return (int) distance;
    }

    private static Bytes word(int bits) {
        return Bytes.zeros(BYTES).set(new Field(0, BYTES), Integer.toUnsignedLong(bits));
    }
}
