package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.not;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static dev.kernelveil.launch.code.Exprs.test;
import static dev.kernelveil.launch.code.Exprs.xor;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** Logic, shifts and bit fields. Methods take operands that are extended to 64 bits as their types say. */
public final class Bits {
    private static final Set<Type> LOGIC = EnumSet.of(Type.PRED, Type.B16, Type.B32, Type.B64);
    private static final Set<Type> SHIFTED =
            EnumSet.of(Type.B16, Type.B32, Type.B64, Type.U16, Type.U32, Type.U64, Type.S16, Type.S32, Type.S64);
    private static final Set<Type> WORDS = EnumSet.of(Type.B32, Type.B64);
    private static final Set<Type> NUMBERS = EnumSet.of(Type.U32, Type.U64, Type.S32, Type.S64);

    /** The modes of prmt. Each has four selectors, of which the third operand's two low bits pick one. */
    public enum Permutation {
        F4E(0x6543_5432_4321_3210L),
        B4E(0x0123_7012_6701_5670L),
        RC8(0x3333_2222_1111_0000L),
        ECL(0x3333_3222_3211_3210L),
        ECR(0x3210_2210_1110_0000L),
        RC16(0x3232_1010_3232_1010L);

        private final long selectors;

        Permutation(long selectors) {
            this.selectors = selectors;
        }
    }

    private Bits() {}

    static boolean decode(Decoding in) {
        switch (in.opcode()) {
            case "and", "or", "xor" -> {
                Type type = in.type(LOGIC);
                in.write(0, type, logic(in.opcode(), in.read(1, type), in.read(2, type)));
            }
            case "not" -> {
                Type type = in.type(LOGIC);
                in.write(0, type, xor(in.read(1, type), type == Type.PRED ? 1 : -1));
            }
            case "cnot" -> {
                Type type = in.type(Type.B16, Type.B32, Type.B64);
                in.write(0, type, not(in.read(1, type)));
            }
            case "lop3" -> lookUp(in);
            case "shl", "shr" -> shift(in);
            case "shf" ->
                in.write(
                        0,
                        in.type(Type.B32),
                        call(
                                Bits.class,
                                "funnel",
                                word(in, 1),
                                word(in, 2),
                                count(in, 3),
                                in.required("l", "r").equals("l")));
            case "popc", "clz" -> {
                Type type = in.type(WORDS);
                in.write(0, Type.U32, call(Bits.class, in.opcode(), in.readWide(1, type), type.bits()));
            }
            case "brev" -> {
                Type type = in.type(WORDS);
                in.write(0, type, call(Bits.class, "reverse", in.readWide(1, type), type.bits()));
            }
            case "bfind" -> {
                Type type = in.type(NUMBERS);
                in.write(
                        0,
                        Type.U32,
                        call(
                                Bits.class,
                                "find",
                                in.readWide(1, type),
                                type.bits(),
                                type.isSigned(),
                                in.has("shiftamt")));
            }
            case "fns" ->
                in.write(0, in.type(Type.B32), call(Bits.class, "findNth", word(in, 1), word(in, 2), word(in, 3)));
            case "bfe" -> {
                Type type = in.type(NUMBERS);
                in.write(
                        0,
                        type,
                        call(
                                Bits.class,
                                "extract",
                                in.readWide(1, type),
                                word(in, 2),
                                word(in, 3),
                                type.bits(),
                                type.isSigned()));
            }
            case "bfi" -> {
                Type type = in.type(WORDS);
                in.write(
                        0,
                        type,
                        call(
                                Bits.class,
                                "insert",
                                in.read(1, type),
                                in.read(2, type),
                                word(in, 3),
                                word(in, 4),
                                type.bits()));
            }
            case "szext" -> {
                Type type = in.type(Type.U32, Type.S32);
                in.write(0, type, call(Bits.class, "extend", in.read(1, type), count(in, 2), type.isSigned()));
            }
            case "bmsk" -> {
                boolean wraps = in.required("clamp", "wrap").equals("wrap");
                in.write(
                        0,
                        in.type(Type.B32),
                        call(Bits.class, "mask", count(word(in, 1), wraps), count(word(in, 2), wraps)));
            }
            case "prmt" -> {
                Permutation mode = in.optional(Permutation.class);
                Expr selector = mode == null
                        ? word(in, 3)
                        : shiftRight(constant(LONG, mode.selectors), shiftLeft(word(in, 3), 4), false);
                in.write(0, in.type(Type.B32), call(Bits.class, "permute", word(in, 1), word(in, 2), selector));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    static Expr logic(String operation, Expr a, Expr b) {
        return Exprs.binary(operation.toUpperCase(Locale.ROOT), a, b);
    }

    private static Expr word(Decoding in, int index) {
        return in.read(index, Type.U32);
    }

    static Expr count(Decoding in, int index) {
        return count(word(in, index), in.required("clamp", "wrap").equals("wrap"));
    }

    static Expr count(Expr value, boolean wraps) {
        return wraps
                ? and(value, Integer.SIZE - 1)
                : IntegerArithmetic.extreme("min", Type.U32, value, integer(Integer.SIZE));
    }

    /** Unlike the JVM, PTX does not wrap the count. */
    private static void shift(Decoding in) {
        Type type = in.type(SHIFTED);
        Expr value = in.read(1, type);
        Expr count = word(in, 2);
        int width = type.kind() == LONG ? Long.SIZE : Integer.SIZE;
        boolean left = in.opcode().equals("shl");
        Expr shifted = left ? shiftLeft(value, count) : shiftRight(value, count, type.isSigned());
        Expr beyond = type.isSigned() && !left ? shiftRight(value, width - 1, true) : constant(type.kind(), 0);
        in.write(
                0,
                type,
                count instanceof Expr.Constant known
                        ? (known.bits() & -width) == 0 ? shifted : beyond
                        : select(not(and(count, -width)), shifted, beyond));
    }

    private static void lookUp(Decoding in) {
        Expr result = in.hold(call(Bits.class, "lookUp3", word(in, 1), word(in, 2), word(in, 3), word(in, 4)));
        String operation = in.optional("and", "or");
        Expr nonZero = test(result, Expr.Relation.NE, 0);
        in.writeBoth(
                in.type(Type.B32),
                result,
                operation.isEmpty() ? nonZero : logic(operation, nonZero, in.read(5, Type.PRED)));
    }

    public static int lookUp3(int a, int b, int c, int table) {
        return (a & lookUp2(b, c, table >> 4)) | (~a & lookUp2(b, c, table));
    }

    private static int lookUp2(int b, int c, int table) {
        return (-(table & 1) & ~b & ~c)
                | (-(table >> 1 & 1) & ~b & c)
                | (-(table >> 2 & 1) & b & ~c)
                | (-(table >> 3 & 1) & b & c);
    }

    private static long joined(int low, int high) {
        return (long) high << Integer.SIZE | Integer.toUnsignedLong(low);
    }

    public static int funnel(int low, int high, int count, boolean left) {
        return (int) (joined(low, high) >>> (left ? Integer.SIZE - count : count));
    }

    public static int popc(long value, int bits) {
        return Long.bitCount(value << (Long.SIZE - bits));
    }

    public static int clz(long value, int bits) {
        return Long.numberOfLeadingZeros(value) - (Long.SIZE - bits);
    }

    public static long reverse(long value, int bits) {
        return Long.reverse(value) >>> (Long.SIZE - bits);
    }

    public static int find(long value, int bits, boolean signed, boolean asShift) {
        int position = Long.SIZE - 1 - Long.numberOfLeadingZeros(signed && value < 0 ? ~value : value);
        return asShift && position >= 0 ? bits - 1 - position : position;
    }

    public static int findNth(int mask, int base, int offset) {
        if (offset == 0) {
            return (mask >>> base & 1) != 0 ? base : -1;
        }
        long left = Math.abs((long) offset);
        for (int position = base; position >= 0 && position < Integer.SIZE; position += Integer.signum(offset)) {
            if ((mask >>> position & 1) != 0 && --left == 0) {
                return position;
            }
        }
        return -1;
    }

    /** The low bits of the value, extended. */
    public static long extend(long value, int bits, boolean signed) {
        return bits == 0 ? 0 : signed ? value << -bits >> -bits : value << -bits >>> -bits;
    }

    public static long extract(long value, int position, int length, int bits, boolean signed) {
        int start = position & 0xff;
        long moved =
                start >= bits ? (signed ? value >> (Long.SIZE - 1) : 0) : signed ? value >> start : value >>> start;
        return extend(moved, Math.min(length & 0xff, Long.SIZE), signed);
    }

    public static long insert(long field, long target, int position, int length, int bits) {
        long mask = (position & 0xff) >= bits ? 0 : mask(position & 0xff, Math.min(length & 0xff, Long.SIZE));
        return (target & ~mask) | (field << position & mask);
    }

    public static long mask(int position, int length) {
        return extend(-1, length, false) << position;
    }

    public static int permute(int a, int b, int selector) {
        long bytes = joined(a, b);
        return pick(bytes, selector)
                | pick(bytes, selector >> 4) << 8
                | pick(bytes, selector >> 8) << 16
                | pick(bytes, selector >> 12) << 24;
    }

    private static int pick(long bytes, int selector) {
        byte chosen = (byte) (bytes >> (Byte.SIZE * (selector & 7)));
        return ((selector & 8) == 0 ? chosen : chosen >> 7) & 0xff;
    }
}
