package dev.kernelveil.launch.code;

import static java.lang.classfile.TypeKind.FLOAT;
import static java.lang.classfile.TypeKind.INT;

import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.reflect.Method;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongSupplier;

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
        /** The block's shared memory. */
        SHARED;

        @Override
        public TypeKind kind() {
            return this == THREAD ? INT : TypeKind.REFERENCE;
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
    }

    /**
     * An access whose first argument is a generic address.
     *
     * @param near does the same, given first the words and the address of the region that is probably meant
     */
    record Access(Invoke anywhere, Method near) implements Expr {
        @Override
        public TypeKind kind() {
            return anywhere.kind();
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
            case Access access -> access.anywhere.arguments;
        };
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
