package dev.kernelveil.launch.isa;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** C's formatting, as the host does it for a kernel. */
final class Printf {
    private static final Pattern CONVERSION =
            Pattern.compile("%([-+ #0]*)(\\*|\\d{0,5})(?:\\.(\\*|\\d{0,5}))?(hh|h|ll|l|z|j|t)?([%cdiouxXpeEfFgGaAs])");
    private static final int WIDEST = 99_999;
    private static final int NONE = -1;

    private Printf() {}

    /** Takes the arguments one by one, each by its size. */
    static String format(String format, IntToLongFunction next, LongFunction<String> strings) {
        return CONVERSION.matcher(format).replaceAll(match -> {
            char kind = match.group(5).charAt(0);
            if (kind == '%') {
                return "%";
            }
            int width = number(match.group(2), next);
            int precision = match.group(3) == null ? NONE : Math.max(NONE, number(match.group(3), next));
            String flags = match.group(1) + (width < 0 ? "-" : "");
            String length = Objects.requireNonNullElse(match.group(4), "");
            int bits =
                    switch (length) {
                        case "hh" -> Byte.SIZE;
                        case "h" -> Short.SIZE;
                        case "" -> "cdiouxX".indexOf(kind) >= 0 ? Integer.SIZE : Long.SIZE;
                        default -> Long.SIZE;
                    };
            long value = next.applyAsLong(bits == Long.SIZE ? Long.BYTES : Integer.BYTES);
            String text =
                    switch (kind) {
                        case 'c' -> padded("", String.valueOf((char) (value & 0xff)), flags, width, false);
                        case 's' -> {
                            String whole = strings.apply(value);
                            yield padded(
                                    "",
                                    precision == NONE ? whole : whole.substring(0, Math.min(precision, whole.length())),
                                    flags,
                                    width,
                                    false);
                        }
                        case 'p' ->
                            padded("", value == 0 ? "(nil)" : "0x" + Long.toHexString(value), flags, width, false);
                        case 'd', 'i', 'o', 'u', 'x', 'X' ->
                            whole(Bits.extend(value, bits, kind == 'd' || kind == 'i'), kind, flags, width, precision);
                        default ->
                            real(Double.longBitsToDouble(value), Character.toLowerCase(kind), flags, width, precision);
                    };
            return Matcher.quoteReplacement(Character.isUpperCase(kind) ? text.toUpperCase(Locale.ROOT) : text);
        });
    }

    private static int number(String digits, IntToLongFunction next) {
        return digits.equals("*")
                ? Math.clamp(Bits.extend(next.applyAsLong(Integer.BYTES), Integer.SIZE, true), -WIDEST, WIDEST)
                : Integer.parseInt("0" + digits);
    }

    private static String padded(String prefix, String digits, String flags, int width, boolean allowsZeros) {
        int missing = Math.max(0, Math.abs(width) - prefix.length() - digits.length());
        return flags.contains("-")
                ? prefix + digits + " ".repeat(missing)
                : allowsZeros && flags.contains("0")
                        ? prefix + "0".repeat(missing) + digits
                        : " ".repeat(missing) + prefix + digits;
    }

    private static String sign(boolean negative, String flags) {
        return negative ? "-" : flags.contains("+") ? "+" : flags.contains(" ") ? " " : "";
    }

    private static String whole(long value, char kind, String flags, int width, int precision) {
        boolean signed = kind == 'd' || kind == 'i';
        int radix = kind == 'o' ? 8 : signed || kind == 'u' ? 10 : 16;
        String digits =
                value == 0 && precision == 0 ? "" : Long.toUnsignedString(signed && value < 0 ? -value : value, radix);
        digits = "0".repeat(Math.max(0, precision - digits.length())) + digits;
        String prefix = signed
                ? sign(value < 0, flags)
                : !flags.contains("#")
                        ? ""
                        : radix == 16 && value != 0 ? "0x" : radix == 8 && !digits.startsWith("0") ? "0" : "";
        return padded(prefix, digits, flags, width, precision == NONE);
    }

    private static String real(double value, char kind, String flags, int width, int precision) {
        String sign = sign(Double.doubleToRawLongBits(value) < 0, flags);
        if (!Double.isFinite(value)) {
            return padded(sign, Double.isNaN(value) ? "nan" : "inf", flags, width, false);
        }
        BigDecimal magnitude = new BigDecimal(Math.abs(value));
        int places = precision == NONE ? 6 : precision;
        String digits =
                switch (kind) {
                    case 'f' -> fixed(magnitude, places);
                    case 'e' -> scientific(magnitude, places);
                    case 'g' -> shortest(magnitude, Math.max(1, places), flags.contains("#"));
                    default -> hexadecimal(Math.abs(value), precision);
                };
        if (flags.contains("#") && !digits.contains(".")) {
            digits = digits.replaceFirst("^\\d+", "$0.");
        }
        return padded(kind == 'a' ? sign + "0x" : sign, digits, flags, width, true);
    }

    private static String fixed(BigDecimal value, int places) {
        return value.setScale(places, RoundingMode.HALF_EVEN).toPlainString();
    }

    private static int exponent(BigDecimal value, int digits) {
        BigDecimal rounded = value.round(new MathContext(digits, RoundingMode.HALF_EVEN));
        return value.signum() == 0 ? 0 : rounded.precision() - rounded.scale() - 1;
    }

    private static String scientific(BigDecimal value, int places) {
        int exponent = exponent(value, places + 1);
        return fixed(value.scaleByPowerOfTen(-exponent), places) + String.format(Locale.ROOT, "e%+03d", exponent);
    }

    private static String shortest(BigDecimal value, int digits, boolean keepsZeros) {
        int exponent = exponent(value, digits);
        String text = exponent < -4 || exponent >= digits
                ? scientific(value, digits - 1)
                : fixed(value, digits - 1 - exponent);
        return keepsZeros || !text.contains(".") ? text : text.replaceFirst("\\.?0*(e.*|)$", "$1");
    }

    private static String hexadecimal(double value, int precision) {
        String text = precision == NONE
                ? Double.toHexString(value).replace(".0p", "p")
                : String.format(Locale.ROOT, "%." + Math.max(1, precision) + "a", value);
        return text.substring("0x".length()).replaceFirst("p(\\d)", "p+$1");
    }
}
