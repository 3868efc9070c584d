package dev.kernelveil.launch.isa;

import static dev.kernelveil.launch.code.Exprs.call;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.decode.Decoding;
import dev.kernelveil.launch.decode.Location;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Fault;
import dev.kernelveil.launch.machine.Memory;
import java.util.List;

/** The functions that the driver supplies. */
public final class SystemCalls {
    private static final int LONGEST_STRING = 1 << 20;

    private SystemCalls() {}

    /** Takes the places of the result, if there is one, and of the arguments. False if the function is none of these. */
    public static boolean decode(Decoding in, String name, List<Location> slots) {
        Expr block = Expr.Context.BLOCK;
        Expr thread = Expr.Context.THREAD;
        Step step =
                switch (name + "/" + slots.size()) {
                    case "vprintf/3" ->
                        slots.get(0)
                                .store(
                                        0,
                                        Integer.BYTES,
                                        call(
                                                SystemCalls.class,
                                                "printf",
                                                pointer(slots, 1),
                                                pointer(slots, 2),
                                                block,
                                                thread));
                    case "malloc/2" ->
                        slots.get(0).store(0, Long.BYTES, call(SystemCalls.class, "malloc", pointer(slots, 1), block));
                    case "free/1" -> new Step.Effect(call(SystemCalls.class, "free", pointer(slots, 0), block));
                    case "__assertfail/5" ->
                        new Step.Effect(call(
                                SystemCalls.class,
                                "assertFail",
                                pointer(slots, 0),
                                pointer(slots, 1),
                                slots.get(2).load(0, Integer.BYTES),
                                pointer(slots, 3),
                                block,
                                thread));
                    default -> null;
                };
        if (step != null) {
            if (!name.equals("__assertfail")) {
                in.awaitTurn(null);
            }
            in.emit(step);
        }
        return step != null;
    }

    private static Expr pointer(List<Location> slots, int index) {
        return slots.get(index).load(0, Long.BYTES);
    }

    public static int printf(long format, long arguments, Block block, int thread) {
        if (format == 0) {
            return -1;
        }
        long[] next = {arguments};
        int[] count = {0};
        block.memory()
                .print(Printf.format(
                        string(format, block, thread),
                        size -> {
                            long address = (next[0] + size - 1) & -size;
                            next[0] = address + size;
                            count[0]++;
                            return Memory.load(block, thread, address, size);
                        },
                        address -> string(address, block, thread)));
        return count[0];
    }

    public static long malloc(long size, Block block) {
        return block.memory().malloc(size);
    }

    public static void free(long address, Block block) {
        block.memory().free(address);
    }

    public static void assertFail(long condition, long file, int line, long function, Block block, int thread) {
        throw new Fault("assertion `" + string(condition, block, thread) + "` failed in "
                + string(function, block, thread) + " at " + string(file, block, thread) + ":" + line);
    }

    /** One char for each byte. */
    private static String string(long address, Block block, int thread) {
        if (address == 0) {
            return "(null)";
        }
        StringBuilder text = new StringBuilder();
        for (int next;
                text.length() < LONGEST_STRING
                        && (next = (int) Memory.load(block, thread, address + text.length(), 1) & 0xff) != 0; ) {
            text.append((char) next);
        }
        return text.toString();
    }
}
