package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.Entity;
import dev.kernelveil.formats.demangle.Node.Phrase;
import dev.kernelveil.formats.demangle.Node.Text;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.HexFormat;

/** Reads literals, and the names of functions and variables that are used as values. */
final class Literals {
    private static final int FLOAT_HEX_DIGITS = 8;
    private static final int DOUBLE_HEX_DIGITS = 16;
    private static final int FLOAT_PRECISION = 6;
    private static final int DOUBLE_PRECISION = 15;
    private static final int SMALLEST_PLAIN_EXPONENT = -4;

    private Literals() {}

    static Node read(Cursor in) {
        in.expect('L');
        Node literal = in.take("_Z") ? externalName(in) : constant(in);
        in.expect('E');
        return literal;
    }

    private static Node externalName(Cursor in) {
        Node symbol = Symbols.encoding(in);
        return symbol instanceof Entity entity
                ? new Entity(null, entity.name(), null, entity.qualifiers(), entity.variant())
                : symbol;
    }

    private static Node constant(Cursor in) {
        if (in.at("DnE")) {
            in.nextCode();
            return new Text("nullptr");
        }
        boolean complex = in.peek() == 'C';
        char element = in.peek(complex ? 1 : 0);
        boolean floating = "fdeg".indexOf(element) >= 0 || in.at("DF") || in.at("Dh");
        Node type = Types.read(in);
        String value;
        if (in.peek() == 'E') {
            // The characters of a string are not mangled, only its type.
            value = "\"...\"";
        } else if (floating && complex) {
            String real = floating(in, element);
            in.expect('_');
            value = "(" + real + "+" + floating(in, element) + "i)";
        } else {
            value = floating ? floating(in, element) : in.signedDigits();
        }
        return new Phrase(new Text("("), type, new Text(")"), new Text(value));
    }

    private static String floating(Cursor in, char type) {
        int length = 0;
        while (Cursor.isDigit(in.peek(length)) || (in.peek(length) >= 'a' && in.peek(length) <= 'f')) {
            length++;
        }
        in.require(length > 0);
        String bits = in.next(length);
        if (type == 'f' && length == FLOAT_HEX_DIGITS) {
            return decimal(Float.intBitsToFloat(HexFormat.fromHexDigits(bits)), bits, FLOAT_PRECISION);
        }
        if (type == 'd' && length == DOUBLE_HEX_DIGITS) {
            return decimal(Double.longBitsToDouble(HexFormat.fromHexDigitsToLong(bits)), bits, DOUBLE_PRECISION);
        }
        // Other formats depend on the target, which the name does not give.
        return "[" + bits + "]";
    }

    /** As C's {@code %g}, with {@code .0} after a whole number. The sign comes from the bits, as NaN has one too. */
    private static String decimal(double value, String bits, int precision) {
        String sign = bits.charAt(0) >= '8' ? "-" : "";
        if (!Double.isFinite(value)) {
            return sign + (Double.isNaN(value) ? "nan" : "inf");
        }
        BigDecimal rounded = new BigDecimal(Math.abs(value))
                .round(new MathContext(precision, RoundingMode.HALF_EVEN))
                .stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (exponent >= SMALLEST_PLAIN_EXPONENT && exponent < precision) {
            return sign + rounded.toPlainString() + (rounded.scale() > 0 ? "" : ".0");
        }
        String mantissa = rounded.scaleByPowerOfTen(-exponent).toPlainString();
        int magnitude = Math.abs(exponent);
        return sign + mantissa + (exponent < 0 ? "e-" : "e+") + (magnitude < 10 ? "0" : "") + magnitude;
    }
}
