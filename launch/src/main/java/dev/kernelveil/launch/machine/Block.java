package dev.kernelveil.launch.machine;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.ptx.Space;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The state of the block that one core is running. Compiled code uses the public fields and the static methods. */
public final class Block {
    public static final int WARP = 32;
    private static final int MOST_STACK_BYTES = 512 << 10;

    /** For each thread, the step that it does next. */
    public final int[] at;

    public final int[] shared;

    /** Registers between two pieces of compiled code: a row of {@link #stride} for each, a column for each thread. */
    public long[] saved = new long[0];

    final Memory memory;
    final Region sharedRegion;
    final int[][] locals;
    final int[] frames;

    // The mailbox.
    long[] values;
    final int[] masks;
    long[] replies;

    /** No block before this one is left to this core. */
    volatile long progress;

    volatile @Nullable String interruption;

    private final Grid grid;
    private final int frameWords;
    private Dim3 place = new Dim3(0, 0, 0);
    private long index;
    private long ticks;
    private boolean hasTurn;

    Block(Grid grid, Program program, Memory memory, int threads) {
        this.grid = grid;
        this.memory = memory;
        at = new int[threads];
        shared = new int[Math.ceilDiv(program.sharedBytes(), 4)];
        sharedRegion = Region.over(Memory.SHARED_NAME, Memory.window(Space.SHARED), shared);
        frameWords = Math.ceilDiv(program.frameBytes(), 4);
        locals = new int[threads][frameWords];
        frames = new int[threads];
        int lanes = Math.ceilDiv(threads, WARP) * WARP;
        values = new long[lanes];
        masks = new int[lanes];
        replies = new long[lanes];
    }

    /** Padded, so that the rows do not all fall into the same cache sets. */
    public static int stride(int threads) {
        return threads + 8;
    }

    /** Memory starts as zeros, so that nothing depends on which block this core ran before. */
    void begin(long number, Dim3 extent, boolean hasCalls) {
        index = number;
        place = extent.count() == extent.x() ? new Dim3((int) number, 0, 0) : extent.placeOf(number);
        ticks = 0;
        hasTurn = false;
        Arrays.fill(shared, 0);
        if (frameWords > 0 || hasCalls) {
            Arrays.fill(frames, 0);
            for (int thread = 0; thread < locals.length; thread++) {
                if (locals[thread].length == frameWords) {
                    Arrays.fill(locals[thread], 0);
                } else {
                    locals[thread] = new int[frameWords];
                }
            }
        }
    }

    void exchangeInAllWarps(Step.Exchange exchange) {
        if (exchange.onlyPublishes()) {
            long[] posted = values;
            values = replies;
            replies = posted;
        } else {
            for (int first = 0; first < at.length; first += WARP) {
                exchange.apply(values, masks, replies, first, -1);
            }
        }
    }

    public Dim3 place() {
        return place;
    }

    public long index() {
        return index;
    }

    public Memory memory() {
        return memory;
    }

    public void reserveRows(int rows) {
        long needed = (long) rows * stride(at.length);
        if (saved.length < needed) {
            saved = Arrays.copyOf(saved, Bytes.arraySize(needed + needed / 2));
        }
    }

    public static int coordinate(Block block, int axis) {
        return block.place.axis(axis);
    }

    public static int[] local(Block block, int thread) {
        return block.locals[thread];
    }

    public static int frame(Block block, int thread) {
        return block.frames[thread];
    }

    public static void reserveStack(Block block, int thread, int end) {
        if (end > MOST_STACK_BYTES) {
            throw new Fault("stack overflow: the thread needs more than " + (MOST_STACK_BYTES >> 10) + " KB");
        }
        int words = Math.ceilDiv(end, 4);
        if (block.locals[thread].length < words) {
            block.locals[thread] = Arrays.copyOf(block.locals[thread], words + words / 2);
        }
    }

    public static void postValue(Block block, int thread, long value) {
        block.values[thread] = value;
    }

    public static void postMask(Block block, int thread, int mask) {
        block.masks[thread] = mask;
    }

    public static long reply(Block block, int thread) {
        return block.replies[thread];
    }

    /** Time that passes only when it is read, so that it is the same in every run. */
    public static long clock(Block block) {
        return block.ticks += 1000;
    }

    public static void poll(Block block) {
        String reason = block.interruption;
        if (reason != null) {
            throw new Fault(reason);
        }
    }

    /** Waits until all earlier blocks have ended. What a block does from then on happens in one order in every run. */
    public static void awaitTurn(Block block) {
        if (!block.hasTurn) {
            block.grid.awaitTurn(block);
            block.hasTurn = true;
        }
    }

    public static void awaitTurnFor(long address, Block block) {
        if (!block.hasTurn && Memory.isIn(address, Space.GLOBAL)) {
            awaitTurn(block);
        }
    }
}
