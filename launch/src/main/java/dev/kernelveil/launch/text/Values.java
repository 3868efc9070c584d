package dev.kernelveil.launch.text;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.isa.Bits;
import dev.kernelveil.launch.isa.Format;
import dev.kernelveil.launch.isa.Rounding;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Typed numbers as people write them, such as {@code u32:7}, {@code f32:0.5,1.5} and {@code hex:00ff}. */
public final class Values {
    private static final Set<Type> TYPES = EnumSet.of(
            Type.U8, Type.U16, Type.U32, Type.U64, Type.S8, Type.S16, Type.S32, Type.S64, Type.B8, Type.B16, Type.B32,
            Type.B64, Type.F16, Type.BF16, Type.F32, Type.F64);

    private Values() {}

    /** {@code i32} is another name for {@code s32}. */
    public static @Nullable Type type(String name) {
        Type type = Type.named(name.startsWith("i") ? "s" + name.substring(1) : name);
        return TYPES.contains(type) ? type : null;
    }

    public static Bytes parse(String text) {
        String[] parts = text.split(":", 2);
        Type type = type(parts[0]);
        if (parts.length == 2 && parts[0].equals("hex")) {
            try {
                return Bytes.of(HexFormat.of().parseHex(parts[1]));
            } catch (IllegalArgumentException e) {
                throw new BadInputException("'" + parts[1] + "' is not pairs of hex digits", e);
            }
        }
        if (parts.length < 2 || type == null) {
            throw new BadInputException("'" + text + "' is not a value such as u32:7, f32:0.5 or hex:00ff");
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (String number : parts[1].split(",", -1)) {
            bytes.writeBytes(
                    Argument.scalar(bits(type, number), type.bytes()).value().array());
        }
        return Bytes.of(bytes.toByteArray());
    }

    public static long bits(Type type, String number) {
        try {
            if (type.isFloat()) {
                String spelled =
                        number.replaceFirst("(?i)^([-+]?)inf$", "$1Infinity").replaceFirst("(?i)^nan$", "NaN");
                return switch (type) {
                    case F64 -> Double.doubleToRawLongBits(Double.parseDouble(spelled));
                    case F32 -> Float.floatToRawIntBits(Float.parseFloat(spelled));
                    default -> Format.encode(Double.parseDouble(spelled), Format.of(type), Rounding.RN, false);
                };
            }
            boolean hex = number.matches("-?0[xX].*");
            BigInteger value = new BigInteger(number.replaceFirst("^(-?)0[xX]", "$1"), hex ? 16 : 10);
            boolean needsSignBit = value.signum() < 0 || (type.isSigned() && !hex);
            if ((value.signum() < 0 && type.name().startsWith("U"))
                    || value.bitLength() + (needsSignBit ? 1 : 0) > type.bits()) {
                throw new BadInputException(number + " does not fit " + type.label());
            }
            return value.longValue();
        } catch (NumberFormatException e) {
            throw new BadInputException("'" + number + "' is not a number of type " + type.label(), e);
        }
    }

    /** Untyped bits are shown in hex. */
    public static String show(Type type, long bits) {
        long value = Bits.extend(bits, type.bits(), type.isSigned());
        return switch (type) {
            case PRED -> Boolean.toString(value != 0);
            case F64 -> Double.toString(Double.longBitsToDouble(bits));
            case F32, F16, BF16 -> Float.toString((float) Format.decode((int) bits, Format.of(type)));
            case S8, S16, S32, S64 -> Long.toString(value);
            case U8, U16, U32, U64 -> Long.toUnsignedString(value);
            default -> "0x" + HexFormat.of().toHexDigits(value, type.bits() / 4);
        };
    }
}
