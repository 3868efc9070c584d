package dev.kernelveil.launch.text;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.code.Type;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A NumPy array file. The kernel gets its elements as they lie.
 *
 * @param header all before the elements
 */
record Npy(Bytes header, Bytes elements) {
    private static final Bytes MAGIC = Bytes.of("\223NUMPY");
    private static final int VERSION = 6;
    private static final int HEADER_LENGTH = 8;
    private static final int ALIGNMENT = 64;
    private static final Pattern ELEMENT = Pattern.compile("'descr': *'[<|][biufc](\\d{1,2})'");
    private static final Pattern SHAPE = Pattern.compile("'shape': *\\(([\\d, ]*)\\)");

    static boolean isNamed(String file) {
        return file.toLowerCase(Locale.ROOT).endsWith(".npy");
    }

    static Npy read(Bytes file) {
        if (!file.holdsAt(0, MAGIC) || !file.has(HEADER_LENGTH, Integer.BYTES)) {
            throw new BadInputException("is not a NumPy array file");
        }
        boolean first = file.u8(VERSION) == 1;
        long end = HEADER_LENGTH
                + (first
                        ? Short.BYTES + file.u16(HEADER_LENGTH)
                        : Integer.BYTES + Integer.toUnsignedLong(file.i32(HEADER_LENGTH)));
        String header = file.text(0, end);
        Matcher element = ELEMENT.matcher(header);
        Matcher shape = SHAPE.matcher(header);
        if (!element.find() || !shape.find() || header.contains("True")) {
            throw new BadInputException("only arrays of little-endian numbers in C order can be read");
        }
        BigInteger size = new BigInteger(element.group(1));
        for (String extent : shape.group(1).split("[, ]+", -1)) {
            size = extent.isEmpty() ? size : size.multiply(new BigInteger(extent));
        }
        if (!size.equals(BigInteger.valueOf(file.size() - end))) {
            throw new BadInputException("its shape needs " + size + " bytes, but it has " + (file.size() - end));
        }
        return new Npy(file.slice(0, end), file.from(end));
    }

    static Bytes header(Type type, List<Long> shape) {
        if (type == Type.BF16) {
            throw new BadInputException("NumPy has no bf16; use u16");
        }
        String text =
                "{'descr': '" + (type.bytes() == 1 ? "|" : "<") + (type.isFloat() ? "f" : type.isSigned() ? "i" : "u")
                        + type.bytes() + "', 'fortran_order': False, 'shape': ("
                        + shape.stream().map(extent -> extent + ",").collect(Collectors.joining(" ")) + "), }";
        text += " ".repeat(Math.floorMod(-(HEADER_LENGTH + Short.BYTES + text.length() + 1), ALIGNMENT)) + "\n";
        return Bytes.of(MAGIC.text(0, MAGIC.size()) + "\1\0" + (char) (text.length() & 0xff)
                + (char) (text.length() >> Byte.SIZE) + text);
    }
}
