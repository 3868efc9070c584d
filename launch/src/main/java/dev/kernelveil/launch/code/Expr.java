package dev.kernelveil.launch.code;

import static java.lang.classfile.TypeKind.FLOAT;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.ptx.Space;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A value that one thread computes. Instructions are decoded into these, and these are compiled. */
public sealed interface Expr {
    TypeKind kind();

    record Constant(TypeKind kind, long bits) implements Expr {}

    /** An int that is known only once the whole program is decoded, such as the size of a frame. */
    record Late(LongSupplier value) implements Expr {
        @Override
        public TypeKind kind() {
            return INT;
        }
    }

    /** An object that compiled code may take for a constant. */
    record Known(Object value) implements Expr {
        @Override
        public TypeKind kind() {
            return TypeKind.REFERENCE;
        }
    }

    /** Bits above those of the type are undefined; whoever reads the register extends it. */
    record Register(int id, Type type) implements Expr {
        @Override
        public TypeKind kind() {
            return type.kind();
        }
    }

    enum Context implements Expr {
        BLOCK,
        /** The thread's number in its block. */
        THREAD,
        /** {@code %tid.x}. */
        COLUMN,
        /** The rest of the thread's number: {@code %tid.y} and {@code %tid.z} together. */
        ROW,
        /** The block's shared memory. */
        SHARED;

        @Override
        public TypeKind kind() {
            return this == BLOCK || this == SHARED ? TypeKind.REFERENCE : INT;
        }
    }

    /** One JVM instruction that takes its operands from the stack. */
    record Operation(TypeKind kind, Opcode opcode, List<Expr> operands) implements Expr {}

    /** The same bits as another kind. */
    record Reinterpreted(TypeKind kind, Expr value) implements Expr {}

    /** A float that, if it is a NaN, becomes the one NaN that a GPU's arithmetic gives. */
    record Canonical(Expr value) implements Expr {
        @Override
        public TypeKind kind() {
            return FLOAT;
        }
    }

    enum Relation {
        EQ,
        NE,
        LT,
        GE,
        GT,
        LE;

        public Relation opposite() {
            return switch (this) {
                case EQ -> NE;
                case NE -> EQ;
                case LT -> GE;
                case GE -> LT;
                case GT -> LE;
                case LE -> GT;
            };
        }
    }

    /** 1 or 0. Integers compare as signed; with a NaN, EQ is 0, NE is 1 and the others are {@code whenUnordered}. */
    record Test(Relation relation, Expr left, Expr right, boolean whenUnordered) implements Expr {
        @Override
        public TypeKind kind() {
            return INT;
        }
    }

    /** Evaluates only the side that it takes. */
    record Select(Expr condition, Expr whenTrue, Expr whenFalse) implements Expr {
        @Override
        public TypeKind kind() {
            return whenTrue.kind();
        }
    }

    /**
     * A call of a public static method. One that takes a float must treat all NaNs alike.
     *
     * @param steady whether it gives the same value throughout one activation of a function, and does nothing else
     */
    record Invoke(Method method, List<Expr> arguments, boolean steady) implements Expr {
        @Override
        public TypeKind kind() {
            return TypeKind.from(method.getReturnType()).asLoadable();
        }

        /** Whether it is given anything that can change. */
        public boolean usesMemory() {
            for (Class<?> type : method.getParameterTypes()) {
                if (type.isArray() || type == Block.class || type == Region.class) {
                    return true;
                }
            }
            return false;
        }
    }

    /**
     * A load, whose bits above {@code size} bytes are undefined, or a store.
     *
     * @param space global for any generic address
     */
    record Access(
            Space space,
            Expr base,
            long offset,
            int size,
            @Nullable Expr stored) implements Expr {
        @Override
        public TypeKind kind() {
            return stored != null ? TypeKind.VOID : size == Long.BYTES ? LONG : INT;
        }
    }

    default List<Expr> children() {
        return switch (this) {
            case Register _, Constant _, Late _, Known _, Context _ -> List.of();
            case Operation operation -> operation.operands;
            case Reinterpreted cast -> List.of(cast.value);
            case Canonical canonical -> List.of(canonical.value);
            case Test test -> List.of(test.left, test.right);
            case Select select -> List.of(select.condition, select.whenTrue, select.whenFalse);
            case Invoke invoke -> invoke.arguments;
            case Access access -> access.stored == null ? List.of(access.base) : List.of(access.base, access.stored);
        };
    }

    default Expr mapChildren(UnaryOperator<Expr> map) {
        List<Expr> parts = new ArrayList<>(children());
        parts.replaceAll(map);
        return switch (this) {
            case Register _, Constant _, Late _, Known _, Context _ -> this;
            case Operation operation -> new Operation(operation.kind, operation.opcode, parts);
            case Reinterpreted cast -> new Reinterpreted(cast.kind, parts.getFirst());
            case Canonical _ -> new Canonical(parts.getFirst());
            case Test test -> new Test(test.relation, parts.get(0), parts.get(1), test.whenUnordered);
            case Select _ -> new Select(parts.get(0), parts.get(1), parts.get(2));
            case Invoke invoke -> new Invoke(invoke.method, parts, invoke.steady);
            case Access access ->
                new Access(
                        access.space,
                        parts.getFirst(),
                        access.offset,
                        access.size,
                        access.stored == null ? null : parts.getLast());
        };
    }

    /** Whether leaving it out changes nothing. */
    default boolean isPure() {
        boolean pure = !(this instanceof Access) && !(this instanceof Invoke invoke && !invoke.steady);
        for (Expr child : children()) {
            pure = pure && child.isPure();
        }
        return pure;
    }

    default void addRegistersTo(BitSet registers) {
        if (this instanceof Register register) {
            registers.set(register.id);
        } else {
            for (Expr child : children()) {
                child.addRegistersTo(registers);
            }
        }
    }
}
