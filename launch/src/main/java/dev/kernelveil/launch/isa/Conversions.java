package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static java.lang.classfile.TypeKind.DOUBLE;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import java.lang.classfile.Opcode;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** All forms of cvt. */
public final class Conversions {
    private static final Set<Type> TYPES = EnumSet.of(
            Type.U8,
            Type.U16,
            Type.U32,
            Type.U64,
            Type.S8,
            Type.S16,
            Type.S32,
            Type.S64,
            Type.F16,
            Type.F16X2,
            Type.BF16,
            Type.BF16X2,
            Type.TF32,
            Type.F32,
            Type.F64,
            Type.E4M3X2,
            Type.E5M2X2);

    private Conversions() {}

    static boolean decode(Decoding in) {
        if (!in.opcode().equals("cvt")) {
            return false;
        }
        if (in.has("pack")) {
            pack(in);
            return true;
        }
        Type to = in.type(TYPES);
        Type from = in.type(TYPES);
        in.write(
                0,
                to,
                from.isFloat()
                        ? to.isFloat() ? betweenFloats(in, to, from) : toInteger(in, to, from)
                        : to.isFloat() ? fromInteger(in, to, from) : betweenIntegers(in, to, from));
        return true;
    }

    private static Expr betweenIntegers(Decoding in, Type to, Type from) {
        if (!in.has("sat") || to == from) {
            return to.kind() == LONG ? in.readWide(1, from) : in.read(1, from);
        }
        Expr value = in.readWide(1, from);
        return IntegerArithmetic.saturated(
                to,
                from == Type.U64
                        ? IntegerArithmetic.extreme("min", from, value, constant(LONG, Long.MAX_VALUE))
                        : value);
    }

    private static @Nullable Rounding toWhole(Decoding in) {
        String mode = in.optional("rni", "rzi", "rmi", "rpi");
        return mode.isEmpty() ? null : Rounding.valueOf(mode.substring(0, 2).toUpperCase(Locale.ROOT));
    }

    private static Expr toInteger(Decoding in, Type to, Type from) {
        Rounding mode = toWhole(in);
        if (mode == null || from.isPair()) {
            throw in.unsupported();
        }
        in.has("sat");
        Expr value = FloatArithmetic.value(from, in.read(1, from), in.has("ftz") && from == Type.F32);
        long forNan = from == Type.F64 || to.bits() == Long.SIZE ? 1L << (to.bits() - 1) : 0;
        return call(
                Conversions.class,
                "clamp",
                mode == Rounding.RZ ? value : call(Rounding.class, "toWhole", value, mode),
                to.bits(),
                to.isSigned(),
                forNan);
    }

    public static long clamp(double value, int bits, boolean signed, long forNan) {
        if (Double.isNaN(value)) {
            return forNan;
        }
        return !signed && bits == Long.SIZE && value >= 0x1p63
                ? (long) (value - 0x1p63) | Long.MIN_VALUE
                : IntegerArithmetic.saturate((long) value, bits, signed);
    }

    private static Expr fromInteger(Decoding in, Type to, Type from) {
        Rounding mode = in.required(Rounding.class);
        in.has("ftz");
        if (to.isPair() || to == Type.TF32) {
            throw in.unsupported();
        }
        Expr value = in.readWide(1, from);
        Expr exact = Exprs.convert(DOUBLE, Opcode.L2D, value);
        if (to == Type.F64) {
            return saturatedDouble(
                    in,
                    from.bits() < Long.SIZE
                            ? exact
                            : call(Unrounded.class, "roundInteger", value, from.isSigned(), mode));
        }
        Expr unrounded = from.bits() < Long.SIZE ? exact : call(Unrounded.class, "ofInteger", value, from.isSigned());
        return FloatArithmetic.finishing(in, to, false).apply(FloatArithmetic.encoded(to, unrounded, mode, false));
    }

    private static Expr saturatedDouble(Decoding in, Expr value) {
        return in.has("sat") ? call(Doubles.class, "saturate", value) : value;
    }

    private static Expr betweenFloats(Decoding in, Type to, Type from) {
        Rounding whole = toWhole(in);
        Rounding mode = Objects.requireNonNullElse(in.optional(Rounding.class), Rounding.RN);
        boolean flushes = in.has("ftz");
        Expr source = in.read(1, from);
        if (to == Type.F32 && (from == Type.F32 || from == Type.BF16) && whole == null && !flushes) {
            // A GPU only moves the bits, so even a NaN stays as it is.
            return FloatArithmetic.finishing(in, to, false)
                    .apply(from == Type.F32 ? source : shiftLeft(source, Short.SIZE));
        }
        if (to == Type.F64) {
            Expr bits = flushes && from == Type.F32 ? new Expr.Canonical(FloatArithmetic.single(source, true)) : source;
            Expr value = from == Type.F64 ? source : call(Conversions.class, "widen", bits, Format.of(from));
            return saturatedDouble(in, whole == null ? value : call(Doubles.class, "toWhole", value, whole));
        }
        boolean keepFinite = in.has("satfinite");
        if (to == Type.TF32 && in.has("rna")) {
            return call(Conversions.class, "awayToTf32", source, keepFinite);
        }
        UnaryOperator<Expr> finish = FloatArithmetic.finishing(in, to, flushes && to == Type.F32);
        UnaryOperator<Expr> convert = operand -> {
            Expr value = FloatArithmetic.value(from, operand, flushes && from == Type.F32 && to != Type.F16);
            return finish.apply(
                    from == Type.F64
                            ? call(Conversions.class, "shorten", value, Format.of(to), mode, flushes && to == Type.F32)
                            : FloatArithmetic.encoded(
                                    to,
                                    whole == null ? value : call(Rounding.class, "toWhole", value, whole),
                                    mode,
                                    keepFinite));
        };
        if (to.isPair()) {
            return from.isPair()
                    ? Pairs.pack(
                            convert.apply(source),
                            convert.apply(shiftRight(source, from.bits() / 2, false)),
                            to.bits() / 2)
                    : Pairs.pack(convert.apply(in.read(2, from)), convert.apply(source), to.bits() / 2);
        }
        if (from.isPair() || from == Type.TF32) {
            throw in.unsupported();
        }
        return to == Type.TF32
                ? shiftLeft(convert.apply(source), Integer.SIZE - Format.TF32.bits())
                : convert.apply(source);
    }

    /** In integer arithmetic, as on a GPU, which gives a NaN no special care. */
    public static int awayToTf32(int bits, boolean keepFinite) {
        int unit = 1 << (Integer.SIZE - Format.TF32.bits());
        int rounded = (Float.isFinite(Float.intBitsToFloat(bits)) ? bits + unit / 2 : bits) & -unit;
        return keepFinite && !Float.isFinite(Float.intBitsToFloat(rounded)) ? rounded - unit : rounded;
    }

    // To and from a double, a NaN keeps its sign and the top of its payload.

    public static double widen(int bits, Format format) {
        if (!Format.isNan(bits, format)) {
            return Format.decode(bits, format);
        }
        long payload = (long) bits << (Long.SIZE - format.fractionBits()) >>> 12;
        return Double.longBitsToDouble(
                ((bits & format.sign()) == 0 ? 0 : Long.MIN_VALUE) | Double.doubleToRawLongBits(Double.NaN) | payload);
    }

    public static int shorten(double value, Format format, Rounding mode, boolean flushes) {
        if (!Double.isNaN(value)) {
            return flushes ? Format.encodeFlushing(value, format, mode) : Format.encode(value, format, mode, false);
        }
        long bits = Double.doubleToRawLongBits(value);
        int quietNan = format.nan() & -(1 << (format.fractionBits() - 1));
        return (bits < 0 ? format.sign() : 0) | quietNan | (int) (bits << 12 >>> (Long.SIZE - format.fractionBits()));
    }

    private static void pack(Decoding in) {
        in.required("sat");
        String type = in.required("u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2");
        int width = Integer.parseInt(type.substring(1));
        in.type(Type.S32);
        Expr packed = width < Short.SIZE ? in.read(3, in.type(Type.B32)) : integer(0);
        for (int i = 1; i <= 2; i++) {
            packed = Pairs.pack(
                    Exprs.as(
                            INT,
                            call(
                                    IntegerArithmetic.class,
                                    "saturate",
                                    in.readWide(i, Type.S32),
                                    width,
                                    type.startsWith("s"))),
                    packed,
                    width);
        }
        in.write(0, Type.U32, packed);
    }
}
