package dev.kernelveil.ptx;

import java.util.HexFormat;

/** The values of number tokens. */
final class Literals {
    private Literals() {}

    /** The value of the number at the lexer, which stays where it is. */
    static Operand read(Lexer lexer) {
        try {
            return parse(lexer.text());
        } catch (IllegalArgumentException e) {
            throw lexer.error(Lexer.quote(lexer.text()) + " is not a number of at most 64 bits");
        }
    }

    static Operand parse(String text) {
        char prefix = text.length() > 2 && text.charAt(0) == '0' ? Character.toLowerCase(text.charAt(1)) : '0';
        if (prefix == 'f' && text.length() == 10) {
            return new Operand.Float32(HexFormat.fromHexDigits(text, 2, 10));
        }
        if (prefix == 'd' && text.length() == 18) {
            return new Operand.Float64(HexFormat.fromHexDigitsToLong(text, 2, 18));
        }
        if (prefix != 'x' && (text.contains(".") || text.contains("e") || text.contains("E"))) {
            return new Operand.Float64(Double.doubleToRawLongBits(Double.parseDouble(text)));
        }
        boolean unsigned = text.endsWith("U");
        int end = text.length() - (unsigned ? 1 : 0);
        long value =
                switch (prefix) {
                    case 'x' -> Long.parseUnsignedLong(text, 2, end, 16);
                    case 'b' -> Long.parseUnsignedLong(text, 2, end, 2);
                    default -> Long.parseUnsignedLong(text, 0, end, text.charAt(0) == '0' ? 8 : 10);
                };
        return new Operand.Int(value, unsigned || value < 0);
    }
}
