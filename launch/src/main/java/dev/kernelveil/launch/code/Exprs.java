package dev.kernelveil.launch.code;

import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Builds expressions. Where an operand may be a number, it takes the kind of the other one. */
public final class Exprs {
    private static final ClassValue<Map<String, Method>> METHODS = new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> owner) {
            Map<String, Method> methods = new HashMap<>();
            for (Method method : owner.getDeclaredMethods()) {
                if (Modifier.isPublic(method.getModifiers()) && Modifier.isStatic(method.getModifiers())) {
                    methods.put(method.getName(), method);
                }
            }
            return methods;
        }
    };

    private Exprs() {}

    public static Expr integer(int value) {
        return new Expr.Constant(INT, value);
    }

    public static Expr constant(TypeKind kind, long bits) {
        return new Expr.Constant(kind, kind.slotSize() == 1 ? (int) bits : bits);
    }

    public static Method method(Class<?> owner, String name) {
        return Objects.requireNonNull(METHODS.get(owner).get(name), name);
    }

    /** Arguments are expressions, which are fitted to the parameters by {@link #as}, or constants. */
    public static Expr.Invoke call(Class<?> owner, String name, Object... arguments) {
        Method method = method(owner, name);
        Class<?>[] parameters = method.getParameterTypes();
        List<Expr> fitted = new ArrayList<>(parameters.length);
        for (int i = 0; i < parameters.length; i++) {
            fitted.add(as(TypeKind.from(parameters[i]).asLoadable(), arguments[i]));
        }
        return new Expr.Invoke(method, fitted, false);
    }

    public static Expr steady(Expr.Invoke call) {
        return new Expr.Invoke(call.method(), call.arguments(), true);
    }

    /** The same bits as another kind: cut to the low half, or extended with the sign. */
    public static Expr as(TypeKind kind, Object operand) {
        if (!(operand instanceof Expr value)) {
            return switch (operand) {
                case Number number -> constant(kind, number.longValue());
                case Boolean flag -> integer(flag ? 1 : 0);
                default -> new Expr.Known(operand);
            };
        }
        if (value.kind() == kind) {
            return value;
        }
        if (value instanceof Expr.Constant constant) {
            return constant(kind, constant.bits());
        }
        if (value.kind().slotSize() == kind.slotSize()) {
            return value instanceof Expr.Reinterpreted cast ? cast.value() : new Expr.Reinterpreted(kind, value);
        }
        return kind.slotSize() == 1
                ? as(kind, convert(INT, Opcode.L2I, as(LONG, value)))
                : as(kind, convert(LONG, Opcode.I2L, as(INT, value)));
    }

    public static Expr convert(TypeKind kind, Opcode opcode, Expr value) {
        return new Expr.Operation(kind, opcode, List.of(value));
    }

    /** The value cut to the type, and extended as the type says. */
    public static Expr narrow(Type type, Expr value) {
        Expr fitted = as(type.kind(), value);
        return switch (type.bits()) {
            case Byte.SIZE -> type.isSigned() ? convert(INT, Opcode.I2B, fitted) : and(fitted, 0xff);
            case Short.SIZE -> convert(INT, type.isSigned() ? Opcode.I2S : Opcode.I2C, fitted);
            default -> fitted;
        };
    }

    /** A value that {@link #narrow} gave, as a long. */
    public static Expr widen(Type type, Expr value) {
        Expr wide = as(LONG, value);
        return type.bits() == Integer.SIZE && !type.isSigned() ? and(wide, 0xffff_ffffL) : wide;
    }

    public static Expr plus(Expr left, Object right) {
        return right instanceof Number number && number.longValue() == 0 ? left : binary("ADD", left, right);
    }

    public static Expr minus(Expr left, Object right) {
        return binary("SUB", left, right);
    }

    public static Expr times(Expr left, Object right) {
        return binary("MUL", left, right);
    }

    /** Of a value that is not negative. */
    public static Expr quotient(Expr value, int divisor) {
        return Integer.bitCount(divisor) == 1
                ? shiftRight(value, Integer.numberOfTrailingZeros(divisor), false)
                : binary("DIV", value, divisor);
    }

    public static Expr and(Expr left, Object right) {
        return binary("AND", left, right);
    }

    public static Expr or(Expr left, Object right) {
        return binary("OR", left, right);
    }

    public static Expr xor(Expr left, Object right) {
        return binary("XOR", left, right);
    }

    /** The JVM's instruction of this name for the kind of the left operand. */
    public static Expr binary(String name, Expr left, Object right) {
        return new Expr.Operation(left.kind(), opcode(left, name), List.of(left, as(left.kind(), right)));
    }

    public static Expr shiftLeft(Expr value, Object count) {
        return new Expr.Operation(value.kind(), opcode(value, "SHL"), List.of(value, as(INT, count)));
    }

    public static Expr shiftRight(Expr value, Object count, boolean signed) {
        return new Expr.Operation(value.kind(), opcode(value, signed ? "SHR" : "USHR"), List.of(value, as(INT, count)));
    }

    private static Opcode opcode(Expr operand, String name) {
        return Opcode.valueOf(operand.kind().name().substring(0, 1).concat(name));
    }

    public static Expr test(Expr left, Expr.Relation relation, Object right) {
        return new Expr.Test(relation, left, as(left.kind(), right), false);
    }

    public static Expr not(Expr predicate) {
        return test(predicate, Expr.Relation.EQ, 0);
    }

    public static Expr select(Expr condition, Expr whenTrue, Object whenFalse) {
        return new Expr.Select(condition, whenTrue, as(whenTrue.kind(), whenFalse));
    }
}
