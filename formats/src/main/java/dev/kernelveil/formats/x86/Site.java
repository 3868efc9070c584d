package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;

/** Four bytes of machine code, at {@code address}, that name another address by its distance from {@code base}. */
public record Site(long address, long base) {
    public static final int BYTES = 4;

    public Bytes pointingAt(long target) {
        long distance = target - base;
        if (distance != (int) distance) {
            throw new BadInputException("its code and data span more than 2 GB, so the new names are out of reach");
        }
        return Bytes.zeros(BYTES).set(new Field(0, BYTES), Integer.toUnsignedLong((int) distance));
    }
}
