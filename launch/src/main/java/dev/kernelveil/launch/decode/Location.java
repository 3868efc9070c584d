package dev.kernelveil.launch.decode;

import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.constant;
import static dev.kernelveil.launch.code.Exprs.plus;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.LONG;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Words;
import dev.kernelveil.ptx.Space;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An address operand.
 *
 * @param space null for a generic address
 * @param parametersAreConstant whether they can be compiled in
 */
public record Location(@Nullable Space space, Expr base, long offset, Memory memory, boolean parametersAreConstant) {
    /** The bits above {@code size} bytes are undefined. */
    public Expr load(int past, int size) {
        long at = offset + past;
        if (isGeneric()) {
            return access("load", generic(past), size, Expr.Context.BLOCK, Expr.Context.THREAD);
        }
        if (space == Space.PARAM
                && parametersAreConstant
                && base instanceof Expr.Constant start
                && (start.bits() + at) % size == 0
                && start.bits() + at >= 0
                && start.bits() + at <= memory.parameters().size() - size) {
            return constant(LONG, memory.parameters().load(start.bits() + at, size));
        }
        return size == Integer.BYTES && at % size == 0
                ? call(Words.class, "load32", words(), base, at, name())
                : call(Words.class, "load", words(), plus(Exprs.as(INT, base), at), size, name());
    }

    public Step store(int past, int size, Expr value) {
        long at = offset + past;
        if (space == Space.CONST || space == Space.PARAM) {
            throw new BadInputException(name() + " cannot be written");
        }
        if (isGeneric()) {
            Expr.Access store = access("store", generic(past), size, value, Expr.Context.BLOCK, Expr.Context.THREAD);
            return new Step.Effect(size < Integer.BYTES ? store.anywhere() : store);
        }
        return new Step.Effect(
                size == Integer.BYTES && at % size == 0
                        ? call(Words.class, "store32", words(), base, at, value, name())
                        : call(Words.class, "store", words(), plus(Exprs.as(INT, base), at), size, value, name()));
    }

    /** For an access that is done in several parts. */
    public Step requireAligned(int size) {
        return new Step.Effect(call(Words.class, "requireAligned", plus(Exprs.as(LONG, base), offset), size));
    }

    public Expr generic(int past) {
        return plus(Exprs.as(LONG, base), offset + past + (space == null ? 0 : Memory.window(space)));
    }

    public Location withBase(Expr other) {
        return new Location(space, other, offset, memory, parametersAreConstant);
    }

    private boolean isGeneric() {
        return space == null || space == Space.GLOBAL;
    }

    private static Expr.Access access(String method, Object... arguments) {
        return new Expr.Access(
                call(Memory.class, method, arguments), Exprs.method(Memory.class, method.concat("Near")));
    }

    private Object words() {
        return switch (Objects.requireNonNull(space)) {
            case SHARED -> Expr.Context.SHARED;
            case LOCAL -> call(Block.class, "local", Expr.Context.BLOCK, Expr.Context.THREAD);
            case CONST -> memory.constants().words();
            default -> memory.parameters().words();
        };
    }

    private String name() {
        return switch (Objects.requireNonNull(space)) {
            case SHARED -> "shared memory";
            case LOCAL -> "local memory";
            case CONST -> memory.constants().name();
            default -> memory.parameters().name();
        };
    }
}
