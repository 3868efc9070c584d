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
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Region;
import dev.kernelveil.launch.machine.Words;
import dev.kernelveil.ptx.Space;
import org.jspecify.annotations.Nullable;

/**
 * An address operand.
 *
 * @param space null for a generic address
 * @param parameters the kernel's, if they can be compiled in
 */
public record Location(
        @Nullable Space space,
        Expr base,
        long offset,
        @Nullable Region parameters) {
    /** The bits above {@code size} bytes are undefined. */
    public Expr load(int past, int size) {
        if (space == Space.PARAM && parameters != null && base instanceof Expr.Constant start) {
            long at = start.bits() + offset + past;
            if (at % size == 0 && at >= 0 && at <= parameters.size() - size) {
                return constant(LONG, parameters.load(at, size));
            }
        }
        return access(past, size, null);
    }

    public Step store(int past, int size, Expr value) {
        if (space == Space.CONST || space == Space.PARAM) {
            throw new BadInputException("constant memory and a kernel's parameters cannot be written");
        }
        return new Step.Effect(access(past, size, Exprs.as(size == Long.BYTES ? LONG : INT, value)));
    }

    private Expr access(int past, int size, @Nullable Expr stored) {
        Space where = space == null ? Space.GLOBAL : space;
        return new Expr.Access(where, Exprs.as(where == Space.GLOBAL ? LONG : INT, base), offset + past, size, stored);
    }

    /** For an access that is done in several parts. */
    public Step requireAligned(int size) {
        return new Step.Effect(call(Words.class, "requireAligned", plus(Exprs.as(LONG, base), offset), size));
    }

    public Expr generic(int past) {
        return plus(Exprs.as(LONG, base), offset + past + (space == null ? 0 : Memory.window(space)));
    }

    public Location withBase(Expr other) {
        return new Location(space, other, offset, parameters);
    }
}
