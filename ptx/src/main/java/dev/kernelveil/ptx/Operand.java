package dev.kernelveil.ptx;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An operand of an instruction, or a value in an initialiser. Constant expressions are kept as written. */
public sealed interface Operand {
    /** A register, variable, function or label, or the sink {@code _}. */
    record Name(String name) implements Operand {}

    record Int(long value, boolean unsigned) implements Operand {}

    /** A {@code 0f} literal. Bits, so that a NaN keeps its payload. */
    record Float32(int bits) implements Operand {}

    /** A {@code 0d} or decimal literal. */
    record Float64(long bits) implements Operand {}

    /** {@code [base+offset]}, or {@code [offset]} with no base. */
    record Address(@Nullable String base, long offset) implements Operand {}

    /** Any other operand in square brackets, such as a texture with its coordinates. */
    record Bracketed(List<Operand> parts) implements Operand {
        public Bracketed {
            parts = List.copyOf(parts);
        }
    }

    /** {@code {a, b}}. */
    record Vector(List<Operand> elements) implements Operand {
        public Vector {
            elements = List.copyOf(elements);
        }
    }

    /** Round brackets: the arguments or results of a call, or one nested expression. */
    record Group(List<Operand> members) implements Operand {
        public Group {
            members = List.copyOf(members);
        }
    }

    /** Two destinations, {@code d|p}. */
    record Pair(Operand first, Operand second) implements Operand {}

    /** {@code %tid.x} or {@code r.b0}. The selector has no dot. */
    record Selected(Operand whole, String selector) implements Operand {}

    /** {@code array[index]}. */
    record Element(Operand array, Operand index) implements Operand {}

    /** {@code generic(address)}. */
    record Generic(Operand address) implements Operand {}

    /** {@code 0xff00(value)}: one byte of a value. */
    record Masked(long mask, Operand value) implements Operand {}

    /** {@code (.u64) value}. The type has no dot. */
    record Cast(String type, Operand value) implements Operand {}

    record Unary(String operator, Operand value) implements Operand {}

    record Binary(String operator, Operand left, Operand right) implements Operand {}

    record Conditional(Operand condition, Operand whenTrue, Operand whenFalse) implements Operand {}

    /** The value of an integer literal with or without a minus sign. */
    default Optional<Long> integer() {
        return switch (this) {
            case Int number -> Optional.of(number.value);
            case Unary(String operator, Int number) when operator.equals("-") -> Optional.of(-number.value);
            default -> Optional.empty();
        };
    }

    /** Reports every name in this operand, left to right. */
    default void forEachName(Consumer<String> action) {
        if (this instanceof Name(String name)) {
            action.accept(name);
        } else if (this instanceof Address address && address.base != null) {
            action.accept(address.base);
        } else {
            for (Operand child : children()) {
                child.forEachName(action);
            }
        }
    }

    /** The operands directly inside this one. */
    default List<Operand> children() {
        return switch (this) {
            case Name _, Int _, Float32 _, Float64 _, Address _ -> List.of();
            case Bracketed bracketed -> bracketed.parts;
            case Vector vector -> vector.elements;
            case Group group -> group.members;
            case Pair pair -> List.of(pair.first, pair.second);
            case Selected selected -> List.of(selected.whole);
            case Element element -> List.of(element.array, element.index);
            case Generic generic -> List.of(generic.address);
            case Masked masked -> List.of(masked.value);
            case Cast cast -> List.of(cast.value);
            case Unary unary -> List.of(unary.value);
            case Binary binary -> List.of(binary.left, binary.right);
            case Conditional choice -> List.of(choice.condition, choice.whenTrue, choice.whenFalse);
        };
    }
}
