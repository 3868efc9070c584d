package dev.kernelveil.launch.decode;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.minus;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static dev.kernelveil.launch.code.Exprs.times;
import static dev.kernelveil.launch.code.Exprs.xor;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.machine.Block;
import org.jspecify.annotations.Nullable;

/** The read-only registers that begin with a percent sign. The launch's extents are compiled in. */
final class SpecialRegisters {
    private SpecialRegisters() {}

    static @Nullable Expr read(String name, String selector, Linker linker) {
        Launch launch = linker.launch;
        int axis = selector.length() == 1 ? "xyz".indexOf(selector) : -1;
        Expr lane = and(Expr.Context.THREAD, Block.WARP - 1);
        if (axis >= 0) {
            return switch (name) {
                case "%tid" -> threadCoordinate(launch.block(), axis);
                case "%ntid" -> integer(launch.block().axis(axis));
                case "%ctaid" -> Exprs.steady(call(Block.class, "coordinate", Expr.Context.BLOCK, axis));
                case "%nctaid" -> integer(launch.grid().axis(axis));
                default -> unknown(name);
            };
        }
        return switch (name) {
            case "WARP_SZ" -> integer(Block.WARP);
            case "%laneid" -> lane;
            case "%warpid" -> shiftRight(Expr.Context.THREAD, 5, false);
            case "%nwarpid" -> integer(64);
            case "%smid" -> integer(0);
            case "%nsmid", "%gridid" -> integer(1);
            case "%lanemask_eq" -> shiftLeft(integer(1), lane);
            case "%lanemask_lt" -> xor(shiftLeft(integer(-1), lane), -1);
            case "%lanemask_le" -> xor(shiftLeft(integer(-2), lane), -1);
            case "%lanemask_ge" -> shiftLeft(integer(-1), lane);
            case "%lanemask_gt" -> shiftLeft(integer(-2), lane);
            case "%clock", "%clock64", "%globaltimer", "%globaltimer_lo" ->
                call(Block.class, "clock", Expr.Context.BLOCK);
            case "%clock_hi", "%globaltimer_hi" ->
                shiftRight(call(Block.class, "clock", Expr.Context.BLOCK), Integer.SIZE, false);
            case "%dynamic_smem_size" -> integer(launch.sharedBytes());
            case "%total_smem_size" ->
                new Expr.Late(() -> linker.variables.dynamicSharedStart() + launch.sharedBytes());
            case "%reserved_smem_offset_0", "%reserved_smem_offset_1" ->
                new Expr.Late(linker.variables.reservedShared().address());
            // Only a cooperative launch sets them.
            case "%envreg0", "%envreg1", "%envreg2" -> integer(0);
            default -> unknown(name);
        };
    }

    private static @Nullable Expr unknown(String name) {
        if (name.startsWith("%")) {
            throw new BadInputException(name + " is not declared, or is a special register that is not supported");
        }
        return null;
    }

    private static Expr threadCoordinate(Dim3 block, int axis) {
        Expr z = Exprs.quotient(Expr.Context.ROW, block.y());
        return block.axis(axis) == 1
                ? integer(0)
                : switch (axis) {
                    case 0 -> Expr.Context.COLUMN;
                    case 1 -> block.z() == 1 ? Expr.Context.ROW : minus(Expr.Context.ROW, times(z, block.y()));
                    default -> z;
                };
    }
}
