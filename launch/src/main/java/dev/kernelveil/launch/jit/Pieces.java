package dev.kernelveil.launch.jit;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Routine;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.launch.decode.Loaded;
import dev.kernelveil.launch.machine.Code;
import dev.kernelveil.launch.machine.Fault;
import dev.kernelveil.launch.machine.Memory;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Compiles a program piece by piece, as threads first come to each. */
public final class Pieces implements Code {
    /** The JVM only interprets a method that is longer. */
    private static final int LONGEST_METHOD = 8000;

    private static final int MOST_STEPS = 1024;

    /** What the pieces of one routine share. */
    final class Unit {
        final Routine routine;
        final Liveness liveness;
        final Facts facts;
        private final Map<Integer, Integer> rowOfRegister = new HashMap<>();
        private volatile int[] rowsSoFar = {};

        Unit(Routine routine) {
            this.routine = routine;
            liveness = new Liveness(program.steps(), routine);
            facts = new Facts(program.steps(), routine, memory);
        }

        int rowOf(int register) {
            synchronized (Pieces.this) {
                return rowOfRegister.computeIfAbsent(register, _ -> {
                    int[] longer = Arrays.copyOf(rowsSoFar, rowsSoFar.length + 1);
                    int row = rows.getAndIncrement();
                    longer[rowsSoFar.length] = row;
                    rowsSoFar = longer;
                    return row;
                });
            }
        }
    }

    private final Program program;
    private final Memory memory;
    private final int threads;
    private final boolean stepwise;
    private final PieceLoader loader = new PieceLoader();
    private final AtomicReferenceArray<Piece> pieces;
    private final Map<Integer, Unit> units = new ConcurrentHashMap<>();
    private final Map<String, int[]> stepsOfClass = new ConcurrentHashMap<>();
    private final AtomicInteger rows = new AtomicInteger();

    /** With {@code stepwise}, each piece is one instruction, and every register is saved after it. */
    public Pieces(Loaded loaded, boolean stepwise) {
        program = loaded.program();
        memory = loaded.memory();
        threads = (int) loaded.launch().block().count();
        this.stepwise = stepwise;
        pieces = new AtomicReferenceArray<>(program.steps().size());
    }

    @Override
    public Piece pieceAt(int step) {
        Piece piece = pieces.get(step);
        return piece != null ? piece : compile(step);
    }

    @Override
    public int rows() {
        return rows.get();
    }

    @Override
    public int[] rowsOf(Routine routine) {
        return unit(routine).rowsSoFar;
    }

    @Override
    public int rowOf(Routine routine, Expr.Register register) {
        return unit(routine).rowOf(register.id());
    }

    private Unit unit(Routine routine) {
        return units.computeIfAbsent(routine.first(), _ -> new Unit(routine));
    }

    @Override
    public int stepOf(Fault fault) {
        for (StackTraceElement frame : fault.getStackTrace()) {
            int[] steps = stepsOfClass.get(frame.getClassName());
            if (steps != null) {
                return steps[Math.max(0, frame.getLineNumber())];
            }
        }
        throw new IllegalStateException("a fault outside compiled code", fault);
    }

    /** Windows are aligned, so that pieces that start at different steps end at the same ones and stay few. */
    private synchronized Piece compile(int entry) {
        Unit unit = unit(program.routineOf(entry));
        int first = unit.routine.first();
        for (int window = Integer.highestOneBit(unit.routine.end() - first) * 2;
                pieces.get(entry) == null;
                window /= 2) {
            int start = first + (entry - first) / window * window;
            int[] steps = stepwise ? reach(entry, entry, endOfInstruction(entry)) : reach(entry, start, start + window);
            if (steps.length <= MOST_STEPS || stepwise) {
                PieceWriter writer = new PieceWriter(program, unit, entry, steps, threads, stepwise);
                byte[] bytes = writer.write(stepwise || window == 1 ? Integer.MAX_VALUE : LONGEST_METHOD, loader);
                if (bytes != null) {
                    stepsOfClass.put(writer.className(), steps);
                    pieces.set(entry, loader.instantiate(bytes));
                }
            }
        }
        return pieces.get(entry);
    }

    private int endOfInstruction(int step) {
        int end = step + 1;
        while (end < program.steps().size() && program.sources().get(end).begins() == null) {
            end++;
        }
        return end;
    }

    /** The steps in the window that a thread can come to without stopping, in order. */
    private int[] reach(int entry, int start, int end) {
        BitSet reached = new BitSet();
        Deque<Integer> open = new ArrayDeque<>(List.of(entry));
        while (!open.isEmpty()) {
            int step = open.pop();
            if (step >= start
                    && step < end
                    && !reached.get(step - start)
                    && !(program.steps().get(step) instanceof Step.Stop)) {
                reached.set(step - start);
                for (int next : program.steps().get(step).successors(step)) {
                    open.push(next);
                }
            }
        }
        int[] steps = new int[reached.cardinality()];
        for (int i = 0, at = -1; i < steps.length; i++) {
            at = reached.nextSetBit(at + 1);
            steps[i] = start + at;
        }
        return steps;
    }
}
