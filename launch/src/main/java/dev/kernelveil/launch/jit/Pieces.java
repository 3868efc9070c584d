package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.decode.Loaded;
import dev.kernelveil.launch.machine.Block;
import dev.kernelveil.launch.machine.Code;
import dev.kernelveil.launch.machine.Fault;
import dev.kernelveil.launch.machine.Memory;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Compiles a program piece by piece, as threads first come to each. */
public final class Pieces implements Code {
    static final Piece NOTHING = new Piece() {
        @Override
        public int run(Block block, int from, int to) {
            return 0;
        }
    };

    /** The JVM only interprets a method that is longer. */
    private static final int LONGEST_METHOD = 8000;

    private static final int MOST_STEPS = 1024;

    /**
     * One piece.
     *
     * @param piece null if it was to keep all threads together, and cannot
     * @param uniformAtExits if it does, it returns the index of one of these
     */
    record Compiled(@Nullable Piece piece, SortedMap<Integer, BitSet> uniformAtExits) {}

    private final Program program;
    private final List<Step> steps;
    private final Memory memory;
    private final Dim3 block;
    private final boolean stepwise;
    private final PieceLoader loader = new PieceLoader();
    private final AtomicReferenceArray<Piece> pieces;
    private final AtomicReferenceArray<Together> plainStages;
    private final Map<List<Object>, Together> stages = new ConcurrentHashMap<>();
    private final Map<Integer, Unit> units = new ConcurrentHashMap<>();
    private final Map<String, int[]> stepsOfClass = new ConcurrentHashMap<>();
    private final AtomicInteger rows = new AtomicInteger();

    /** With {@code stepwise}, each piece is one instruction, and every register is saved after it. */
    public Pieces(Loaded loaded, boolean stepwise) {
        program = loaded.program();
        steps = Arrays.asList(program.steps().toArray(new Step[0]));
        memory = loaded.memory();
        block = loaded.launch().block();
        this.stepwise = stepwise;
        pieces = new AtomicReferenceArray<>(steps.size());
        plainStages = new AtomicReferenceArray<>(steps.size());
    }

    @Override
    public Piece pieceAt(int step) {
        if (pieces.get(step) == null) {
            synchronized (this) {
                if (pieces.get(step) == null) {
                    pieces.set(step, compile(step, null).piece);
                }
            }
        }
        return pieces.get(step);
    }

    @Override
    public Stage stageAt(int step) {
        if (plainStages.get(step) == null) {
            plainStages.set(step, stage(step, new BitSet()));
        }
        return plainStages.get(step);
    }

    Together stage(int step, BitSet uniform) {
        return stages.computeIfAbsent(List.of(step, uniform), _ -> new Together(this, step, uniform));
    }

    @Override
    public int rows() {
        return rows.get();
    }

    @Override
    public int[] rowsOf(Routine routine) {
        return unitAt(routine.first()).rows();
    }

    @Override
    public int rowOf(Routine routine, Expr.Register register) {
        return unitAt(routine.first()).rowOf(register.id());
    }

    Unit unitAt(int step) {
        Routine routine = program.routineOf(step);
        return units.computeIfAbsent(routine.first(), _ -> new Unit(steps, routine, memory, rows, stepwise));
    }

    @Override
    public int stepOf(Fault fault) {
        for (StackTraceElement frame : fault.getStackTrace()) {
            int[] numbers = stepsOfClass.get(frame.getClassName());
            if (numbers != null) {
                return numbers[Math.max(0, frame.getLineNumber())];
            }
        }
        throw new IllegalStateException("a fault outside compiled code", fault);
    }

    /**
     * Takes the largest window that fits a method. Windows are aligned, so that pieces that start at different steps end
     * at the same ones and stay few.
     *
     * @param uniform null for a piece that takes any threads; else the registers that are the same in all
     */
    synchronized Compiled compile(int entry, @Nullable BitSet uniform) {
        Unit unit = unitAt(entry);
        int first = unit.routine.first();
        for (int window = Integer.highestOneBit(unit.routine.end() - first) * 2; ; window /= 2) {
            int start = first + (entry - first) / window * window;
            // No piece ends inside an instruction, or an atomic one would not be atomic.
            Reach reach = new Reach(
                    unit, entry, stepwise ? entry : start, endOfInstruction(stepwise ? entry : start + window - 1));
            if (reach.steps.length > MOST_STEPS && !stepwise) {
                continue;
            }
            Uniformity uniformity = uniform == null ? null : new Uniformity(reach, uniform);
            if (uniformity != null && uniformity.splits()) {
                return new Compiled(null, new TreeMap<>());
            }
            String name = "Piece".concat(Integer.toString(stepsOfClass.size()));
            PieceWriter writer = new PieceWriter(reach, block, uniformity);
            byte[] bytes = writer.write(name, stepwise || window == 1 ? Integer.MAX_VALUE : LONGEST_METHOD, loader);
            if (bytes != null) {
                stepsOfClass.put(name, reach.steps);
                return new Compiled(loader.instantiate(bytes), writer.uniformAtExits());
            }
        }
    }

    private int endOfInstruction(int step) {
        int end = step + 1;
        while (end < steps.size() && program.sources().get(end).begins() == null) {
            end++;
        }
        return end;
    }
}
