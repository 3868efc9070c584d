package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.and;
import static dev.kernelveil.launch.code.Exprs.call;
import static dev.kernelveil.launch.code.Exprs.integer;
import static dev.kernelveil.launch.code.Exprs.not;
import static dev.kernelveil.launch.code.Exprs.or;
import static dev.kernelveil.launch.code.Exprs.select;
import static dev.kernelveil.launch.code.Exprs.shiftLeft;
import static dev.kernelveil.launch.code.Exprs.shiftRight;
import static dev.kernelveil.launch.code.Exprs.test;
import static java.lang.classfile.TypeKind.INT;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Exprs;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.code.Type;
import dev.kernelveil.launch.decode.Decoding;
import dev.kernelveil.launch.machine.Block;
import java.util.function.IntConsumer;

/** What the threads of a warp or a block do together. */
public final class Collectives {
    private static final Expr LANE = and(Expr.Context.THREAD, Block.WARP - 1);

    public enum Direction {
        UP,
        DOWN,
        BFLY,
        IDX
    }

    /** A lane that takes no part in an exchange adds nothing to it. */
    private enum Exchanges implements Step.Exchange {
        NOTHING {
            @Override
            public void apply(long[] values, int[] masks, long[] replies, int first, int lanes) {}
        },
        /** Leaves each value where the other lanes can read it while its own lane goes on to post the next. */
        PUBLISH {
            @Override
            public void apply(long[] values, int[] masks, long[] replies, int first, int lanes) {
                forEach(first, lanes, thread -> replies[thread] = values[thread]);
            }
        },
        /** Gives the lanes that voted 1, and above them all the lanes that voted. */
        BALLOT {
            @Override
            public void apply(long[] values, int[] masks, long[] replies, int first, int lanes) {
                int ayes = lanesWith(1, values, first);
                forEach(first, lanes, thread -> replies[thread] = ballot(ayes, lanes & masks[thread]));
            }
        },
        /** The same, with the lanes whose value is the lane's own. */
        MATCH {
            @Override
            public void apply(long[] values, int[] masks, long[] replies, int first, int lanes) {
                forEach(
                        first,
                        lanes,
                        thread -> replies[thread] =
                                ballot(lanesWith(values[thread], values, first), lanes & masks[thread]));
            }
        };

        @Override
        public boolean onlyPublishes() {
            return this == NOTHING || this == PUBLISH;
        }
    }

    private record Reduction(String operation) implements Step.Exchange {
        @Override
        public void apply(long[] values, int[] masks, long[] replies, int first, int lanes) {
            int group = 0;
            long total = 0;
            for (int rest = lanes; rest != 0; rest &= rest - 1) {
                int thread = first + Integer.numberOfTrailingZeros(rest);
                if (group != (lanes & masks[thread])) {
                    group = lanes & masks[thread];
                    total = values[thread];
                    for (int others = group & ~Integer.lowestOneBit(rest); others != 0; others &= others - 1) {
                        total = combine(total, values[first + Integer.numberOfTrailingZeros(others)]);
                    }
                }
                replies[thread] = total;
            }
        }

        private long combine(long a, long b) {
            return switch (operation) {
                case "add" -> a + b;
                case "min" -> Math.min(a, b);
                case "max" -> Math.max(a, b);
                case "and" -> a & b;
                case "or" -> a | b;
                default -> a ^ b;
            };
        }
    }

    private Collectives() {}

    static boolean decode(Decoding in) {
        switch (in.opcode()) {
            case "bar", "barrier" -> barrier(in);
            case "shfl" -> shuffle(in);
            case "vote" -> vote(in);
            case "match" -> match(in);
            case "redux" -> {
                Reduction reduction = new Reduction(in.required("add", "min", "max", "and", "or", "xor"));
                Type type = in.type(Type.U32, Type.S32, Type.B32);
                in.write(0, type, exchange(in, reduction, in.readWide(1, type), 2));
            }
            case "activemask" -> in.write(0, in.type(Type.B32), in.stop(Step.Control.CONVERGE, null, null));
            case "elect" -> {
                Expr voters = in.hold(Exprs.as(INT, exchange(in, Exchanges.BALLOT, integer(1), 1)));
                Expr leader = call(Integer.class, "numberOfTrailingZeros", voters);
                in.writeBoth(Type.U32, leader, test(leader, Expr.Relation.EQ, LANE));
            }
            case "nanosleep" -> {
                in.read(0, in.type(Type.U32));
                in.emit(Step.Control.CONVERGE);
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private static void forEach(int first, int lanes, IntConsumer action) {
        for (int rest = lanes; rest != 0; rest &= rest - 1) {
            action.accept(first + Integer.numberOfTrailingZeros(rest));
        }
    }

    private static int lanesWith(long value, long[] values, int first) {
        int lanes = 0;
        for (int lane = 0; lane < Block.WARP; lane++) {
            lanes |= (values[first + lane] == value ? 1 : 0) << lane;
        }
        return lanes;
    }

    private static long ballot(int ayes, int voters) {
        return (long) voters << Integer.SIZE | Integer.toUnsignedLong(ayes & voters);
    }

    /** Without {@code .sync}, as before sm_70, the lanes that happen to be together take part. */
    private static Expr exchange(Decoding in, Step.Exchange exchange, Expr value, int maskOperand) {
        Expr mask = in.has("sync") ? in.read(maskOperand, Type.B32) : in.stop(Step.Control.CONVERGE, null, null);
        return in.stop(new Step.Meet(exchange), value, mask);
    }

    private static void shuffle(Decoding in) {
        Type type = in.type(Type.B32);
        Direction direction = in.required(Direction.class);
        exchange(in, Exchanges.PUBLISH, in.read(1, type), 4);
        Expr source =
                in.hold(call(Collectives.class, "sourceLane", LANE, direction, in.read(2, type), in.read(3, type)));
        in.writeBoth(
                type,
                call(Collectives.class, "valueOf", source, Expr.Context.BLOCK, Expr.Context.THREAD),
                test(source, Expr.Relation.GE, 0));
    }

    /** -1 if it lies outside the lane's segment. */
    public static int sourceLane(int lane, Direction direction, int operand, int control) {
        int offset = operand & (Block.WARP - 1);
        int segment = control >> Byte.SIZE & (Block.WARP - 1);
        if (direction == Direction.BFLY && (offset & segment) == 0 && (~control & (Block.WARP - 1)) == 0) {
            // The usual case, in a form that the JIT reduces to one instruction.
            return lane ^ offset;
        }
        int limit = (lane & segment) | (control & (Block.WARP - 1) & ~segment);
        int source = direction == Direction.UP
                ? lane - offset
                : direction == Direction.DOWN
                        ? lane + offset
                        : direction == Direction.BFLY ? lane ^ offset : (lane & segment) | (offset & ~segment);
        return (direction == Direction.UP ? source >= limit : source <= limit) ? source : -1;
    }

    public static long valueOf(int lane, Block block, int thread) {
        return Block.reply(block, lane < 0 ? thread : (thread & -Block.WARP) | lane);
    }

    private static void vote(Decoding in) {
        String mode = in.required("all", "any", "uni", "ballot");
        Expr reply = exchange(in, Exchanges.BALLOT, in.read(1, Type.PRED), 2);
        Expr ayes = Exprs.as(INT, reply);
        in.write(
                0,
                in.type(mode.equals("ballot") ? Type.B32 : Type.PRED),
                switch (mode) {
                    case "all" -> unanimous(reply);
                    case "any" -> test(ayes, Expr.Relation.NE, 0);
                    case "uni" -> or(unanimous(reply), not(ayes));
                    default -> ayes;
                });
    }

    private static Expr unanimous(Expr reply) {
        return test(Exprs.as(INT, reply), Expr.Relation.EQ, shiftRight(reply, Integer.SIZE, false));
    }

    private static void match(Decoding in) {
        boolean all = in.required("any", "all").equals("all");
        Expr reply = exchange(in, Exchanges.MATCH, in.readWide(1, in.type(Type.B32, Type.B64)), 2);
        in.writeBoth(Type.B32, all ? select(unanimous(reply), reply, 0) : reply, unanimous(reply));
    }

    private static void barrier(Decoding in) {
        if (in.has("warp")) {
            in.required("sync");
            in.stop(new Step.Meet(Exchanges.NOTHING), null, in.read(0, Type.B32));
            return;
        }
        in.has("cta");
        in.has("aligned");
        String mode = in.required("sync", "arrive", "red");
        boolean counts = mode.equals("red");
        Expr id = in.read(counts ? 1 : 0, Type.U32);
        Expr threads = in.operandCount() == (counts ? 4 : 2) ? in.read(counts ? 2 : 1, Type.U32) : null;
        int lastId = (1 << Step.Barrier.ID_BITS) - 1;
        int fixed = threads == null && !mode.equals("arrive") && id instanceof Expr.Constant known
                ? (int) known.bits() & lastId
                : Step.Barrier.POSTED;
        Expr request = or(and(id, lastId), threads == null ? 0 : shiftLeft(threads, Step.Barrier.ID_BITS));
        Expr reply = in.stop(
                new Step.Barrier(fixed, !mode.equals("arrive"), counts),
                counts ? in.read(in.operandCount() - 1, Type.PRED) : null,
                fixed == Step.Barrier.POSTED ? request : null);
        if (counts) {
            String operation = in.required("popc", "and", "or");
            in.write(
                    0,
                    in.type(operation.equals("popc") ? Type.U32 : Type.PRED),
                    switch (operation) {
                        case "and" -> not(shiftRight(reply, Integer.SIZE, false));
                        case "or" -> test(Exprs.as(INT, reply), Expr.Relation.NE, 0);
                        default -> reply;
                    });
        }
    }
}
