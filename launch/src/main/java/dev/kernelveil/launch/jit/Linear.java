package dev.kernelveil.launch.jit;

import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static java.lang.classfile.TypeKind.INT;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An address as a constant plus multiples of ints.
 *
 * @param terms in a 64-bit address, each int is extended with its sign unless it is marked as unsigned
 */
record Linear(long constant, List<Term> terms) {
    private static final int DEEPEST = 12;
    private static final long LOW_WORD = 0xffff_ffffL;

    record Term(Expr value, long factor, boolean unsigned) {}

    private static Linear term(Expr value, long factor, boolean unsigned) {
        return new Linear(0, List.of(new Term(value, factor, unsigned)));
    }

    /** The one term, if it counts words. */
    @Nullable
    Term wordIndex() {
        return terms.size() == 1 && terms.getFirst().factor == Integer.BYTES ? terms.getFirst() : null;
    }

    private Linear plus(Linear other) {
        List<Term> all = new ArrayList<>(terms);
        all.addAll(other.terms);
        return new Linear(constant + other.constant, all);
    }

    /** Of a 32-bit address, taken apart no further than is needed to count in words. Null if it cannot be. */
    static @Nullable Linear inWords(Expr address, Definitions definitions) {
        return new Expansion(definitions, false).of(address, 1, 0);
    }

    /** Of a 64-bit address, exactly. Null if it has another form. */
    static @Nullable Linear exact(Expr address, Definitions definitions) {
        return new Expansion(definitions, true).of(address, 1, 0);
    }

    private record Expansion(Definitions definitions, boolean exact) {
        @Nullable
        Linear of(Expr value, long factor, int depth) {
            Long known = constantOf(value, 0);
            if (known != null) {
                return new Linear(known * factor, List.of());
            }
            if (!exact && factor % Integer.BYTES == 0) {
                return definitions.isStable(value) ? term(Exprs.as(INT, value), factor, false) : null;
            }
            if (value instanceof Expr.Register register) {
                Expr definition = definitions.of(register);
                Linear expanded = definition == null || depth > DEEPEST ? null : of(definition, factor, depth + 1);
                return expanded != null || definition == null ? expanded : ofScaled(register, definition, factor);
            }
            if (!(value instanceof Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands))) {
                return null;
            }
            Expr left = operands.getFirst();
            Long right = operands.size() == 2 ? constantOf(operands.getLast(), 0) : null;
            return switch (opcode) {
                case IADD, LADD, ISUB, LSUB -> {
                    Linear first = of(left, factor, depth + 1);
                    Linear second = first == null
                            ? null
                            : of(
                                    operands.getLast(),
                                    opcode == Opcode.ISUB || opcode == Opcode.LSUB ? -factor : factor,
                                    depth + 1);
                    yield first == null || second == null ? null : first.plus(second);
                }
                case IMUL, LMUL -> right == null ? null : of(left, factor * right, depth + 1);
                case ISHL, LSHL ->
                    right == null ? null : of(left, factor << (right & (opcode == Opcode.ISHL ? 31 : 63)), depth + 1);
                case I2L, L2I ->
                    !exact
                            ? of(left, factor, depth + 1)
                            : definitions.isStable(left) ? term(left, factor, false) : null;
                case LAND -> {
                    Expr word = wordIn(value);
                    yield word == null
                            ? null
                            : !exact
                                    ? of(word, factor, depth + 1)
                                    : definitions.isStable(word) ? term(word, factor, true) : null;
                }
                default -> null;
            };
        }

        /** The int that the long is an extension of. */
        private static @Nullable Expr wordIn(Expr value) {
            Expr extended = value instanceof Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
                            && opcode == Opcode.LAND
                            && operands.getLast() instanceof Expr.Constant mask
                            && mask.bits() == LOW_WORD
                    ? operands.getFirst()
                    : value;
            return extended instanceof Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
                            && opcode == Opcode.I2L
                    ? operands.getFirst()
                    : null;
        }

        /** Four times an int that changes in a loop: the int is gone by the time of the access, but can be had back. */
        private @Nullable Linear ofScaled(Expr.Register register, Expr definition, long factor) {
            if (!exact
                    && definition instanceof Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
                    && opcode == Opcode.ISHL
                    && operands.getLast() instanceof Expr.Constant count
                    && count.bits() >= 2
                    && count.bits() < Integer.SIZE) {
                return term(shiftRight(register, 2, true), factor * Integer.BYTES, false);
            }
            if (definition instanceof Expr.Operation(TypeKind _, Opcode opcode, List<Expr> operands)
                    && opcode == Opcode.LMUL
                    && wordIn(operands.getFirst()) != null
                    && Objects.equals(constantOf(operands.getLast(), 0), (long) Integer.BYTES)) {
                return term(
                        Exprs.as(INT, shiftRight(register, 2, true)),
                        factor * Integer.BYTES,
                        ((Expr.Operation) operands.getFirst()).opcode() == Opcode.LAND);
            }
            return null;
        }

        private @Nullable Long constantOf(Expr value, int depth) {
            return switch (value) {
                case Expr.Constant constant -> Long.valueOf(constant.bits());
                case Expr.Late late -> Long.valueOf(late.value().getAsLong());
                case Expr.Register register
                when depth < DEEPEST -> {
                    Expr definition = definitions.of(register);
                    yield definition == null ? null : constantOf(definition, depth + 1);
                }
                case Expr.Operation operation
                when wordIn(operation) != null -> {
                    Long word = constantOf(Objects.requireNonNull(wordIn(operation)), depth + 1);
                    yield word == null || operation.opcode() == Opcode.I2L ? word : Long.valueOf(word & LOW_WORD);
                }
                default -> null;
            };
        }
    }
}
