package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static dev.kernelveil.launch.code.Exprs.times;
import static dev.kernelveil.launch.code.Exprs.xor;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import dev.kernelveil.launch.decode.Location;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Memory;
import dev.kernelveil.launch.machine.Words;
import dev.kernelveil.ptx.Space;

/** Asynchronous copies, which here are done at once, and the barriers in shared memory that wait for them. */
public final class Asynchronous {
    // The state of an mbarrier is opaque. Here it holds the pending count, the expected count and the phase.
    private static final int COUNT_BITS = 21;
    private static final long COUNT_MASK = (1L << COUNT_BITS) - 1;
    private static final int PHASE_SHIFT = 2 * COUNT_BITS;

    private Asynchronous() {}

    static boolean decode(Decoding in) {
        if (in.opcode().equals("mbarrier")) {
            barrier(in);
        } else if (!in.opcode().equals("cp") || !in.has("async") || in.has("bulk")) {
            return false;
        } else if (in.has("wait_group")) {
            in.operand(0);
        } else if (in.has("mbarrier")) {
            in.required("arrive");
            in.type(Type.B64);
            update(in, in.address(0, in.space()), integer(in.has("noinc") ? 1 : 0), false);
        } else if (in.optional("commit_group", "wait_all").isEmpty()) {
            copy(in);
        }
        return true;
    }

    private static void copy(Decoding in) {
        int operands = Moves.ignoreHints(in);
        in.required("shared", "shared::cta");
        in.required("global");
        Expr size = in.read(2, Type.U32);
        Expr present = operands < 4
                ? size
                : in.isPredicate(3) ? select(in.read(3, Type.PRED), integer(0), size) : in.read(3, Type.U32);
        in.effect(call(
                Asynchronous.class,
                "copyPadded",
                in.address(0, Space.SHARED).generic(0),
                in.address(1, Space.GLOBAL).generic(0),
                size,
                present,
                Expr.Context.BLOCK,
                Expr.Context.THREAD));
    }

    public static void copyPadded(long to, long from, int size, int present, Block block, int thread) {
        Words.requireAligned(to, size);
        Words.requireAligned(present == 0 ? 0 : from, size);
        int unit = present % Integer.BYTES == 0 ? Integer.BYTES : 1;
        for (int done = 0; done < size; done += unit) {
            Memory.store(
                    block, thread, to + done, unit, done < present ? Memory.load(block, thread, from + done, unit) : 0);
        }
    }

    private static void barrier(Decoding in) {
        String operation =
                in.required("init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count");
        in.optional("release", "acquire", "relaxed");
        in.has("cta");
        Type type = in.type(Type.B64);
        Space space = in.space();
        switch (operation) {
            case "init" ->
                in.emit(in.address(0, space)
                        .store(0, Long.BYTES, times(in.readWide(1, Type.U32), 1L << COUNT_BITS | 1)));
            case "inval" -> in.operand(0);
            case "pending_count" -> in.write(0, Type.U32, and(in.read(1, type), COUNT_MASK));
            case "arrive", "arrive_drop" -> {
                in.has("noComplete");
                Expr count = in.operandCount() > 2 ? in.read(2, Type.U32) : integer(1);
                in.write(0, type, update(in, in.address(1, space), count, operation.equals("arrive_drop")));
            }
            default -> {
                in.emit(Step.Control.CONVERGE);
                Expr awaited =
                        in.has("parity") ? in.readWide(2, Type.U32) : shiftRight(in.read(2, type), PHASE_SHIFT, false);
                Expr phase = shiftRight(in.address(1, space).load(0, Long.BYTES), PHASE_SHIFT, false);
                in.operand(Math.min(3, in.operandCount() - 1));
                in.write(0, Type.PRED, and(xor(phase, awaited), 1));
            }
        }
    }

    /** Gives the state from before. */
    private static Expr update(Decoding in, Location location, Expr count, boolean drops) {
        Expr old = in.hold(location.load(0, Long.BYTES));
        in.emit(location.store(0, Long.BYTES, call(Asynchronous.class, "arrived", old, count, drops)));
        return old;
    }

    public static long arrived(long state, int count, boolean drops) {
        long next = state - count - (drops ? (long) count << COUNT_BITS : 0);
        return (next & COUNT_MASK) != 0 ? next : (next ^ 1L << PHASE_SHIFT) | (next >> COUNT_BITS & COUNT_MASK);
    }
}
