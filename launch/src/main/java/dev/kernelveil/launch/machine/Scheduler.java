package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.code.Program;
import dev.kernelveil.launch.code.Step;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Runs the threads of one block. Each goes on alone until it comes to a stop, and no stop lets a thread go while another
 * thread of its warp can still run. Neighbours that are at the same step go through one call of the compiled code.
 */
public final class Scheduler {
    private final Program program;
    private final Step.@Nullable Stop[] stops;
    private final Code code;
    private final Block block;
    private final int[] at;
    private final @Nullable Observer observer;
    private final Calls calls;
    private final Warps warps;
    private final Barriers barriers;

    Scheduler(Program program, Code code, Block block, @Nullable Observer observer) {
        this.program = program;
        this.code = code;
        this.block = block;
        this.observer = observer;
        at = block.at;
        stops = new Step.Stop[program.steps().size()];
        Arrays.setAll(stops, step -> program.steps().get(step) instanceof Step.Stop stop ? stop : null);
        calls = new Calls(program, code, block);
        warps = new Warps(stops, block, calls);
        barriers = new Barriers(stops, block);
    }

    public Block block() {
        return block;
    }

    public Code code() {
        return code;
    }

    /** The steps of the calls that the thread is in, the innermost first. */
    public List<Integer> callers(int thread) {
        return calls.callers(thread);
    }

    void run() {
        int entry = program.routines().getFirst().first();
        calls.reset();
        warps.reset();
        barriers.reset();
        if (observer != null) {
            Arrays.fill(block.saved, 0);
            Arrays.fill(at, entry);
        } else if (runTogether(entry)) {
            return;
        }
        while (observer != null || endOfRun(0, at.length) < at.length || !runTogether(at[0])) {
            advance(0, at.length);
            boolean moved = false;
            for (int first = 0; first < at.length; first += Block.WARP) {
                while (warps.meet(first)) {
                    moved = true;
                    advance(first, Math.min(first + Block.WARP, at.length));
                }
                moved |= warps.converge(first);
            }
            if (!barriers.release() && !moved) {
                requireAllExited();
                return;
            }
        }
    }

    /** The fast way, for as long as all threads are at one step. True once they have all exited. */
    private boolean runTogether(int start) {
        Code.Stage stage = code.stageAt(start);
        while (stage != null && passTogether(stops[stage.step()])) {
            poll(0, stage.step());
            stage = stage.run(block);
            if (stage == null && endOfRun(0, at.length) == at.length) {
                stage = code.stageAt(at[0]);
            }
        }
        boolean exited = stage != null && stops[stage.step()] == Step.Control.EXIT;
        if (stage != null && !exited) {
            stage.dissolve(block);
        }
        return exited;
    }

    /** Does what the stop asks, if that takes no look at each thread. */
    private boolean passTogether(Step.@Nullable Stop stop) {
        if (stop instanceof Step.Meet meet && at.length % Block.WARP == 0) {
            block.exchangeInAllWarps(meet.exchange());
            return true;
        }
        return stop == null
                || (stop instanceof Step.Barrier barrier
                        && barrier.id() != Step.Barrier.POSTED
                        && !barrier.counts()
                        && barriers.isIdle());
    }

    private void poll(int thread, int step) {
        String reason = block.interruption;
        if (reason != null) {
            throw new Fault(reason).at(thread, step);
        }
    }

    private int endOfRun(int from, int to) {
        int differing = Arrays.mismatch(at, from, to - 1, at, from + 1, to);
        return differing < 0 ? to : from + differing + 1;
    }

    /** Runs these threads until each waits or has exited. */
    private void advance(int from, int to) {
        for (boolean moved = true; moved; ) {
            moved = false;
            for (int thread = from, end; thread < to; thread = end) {
                end = observer == null ? endOfRun(thread, to) : thread + 1;
                moved |= move(thread, end);
            }
        }
    }

    private boolean move(int from, int to) {
        int step = at[from];
        Step.Stop stop = stops[step];
        if (stop == null) {
            if (observer != null && program.sources().get(step).begins() != null) {
                observer.before(this, from);
            }
            execute(step, from, to);
        } else if (stop == Step.Control.CALL) {
            for (int thread = from; thread < to; thread++) {
                calls.enter(thread);
            }
        } else if (stop == Step.Control.RETURN) {
            for (int thread = from; thread < to; thread++) {
                calls.leave(thread);
            }
        } else {
            return false;
        }
        return true;
    }

    private void execute(int step, int from, int to) {
        poll(from, step);
        Code.Piece piece = code.pieceAt(step);
        block.reserveRows(code.rows());
        piece.run(block, from, to);
    }

    private void requireAllExited() {
        Map<Integer, Integer> waiting = new TreeMap<>();
        int first = -1;
        for (int thread = 0; thread < at.length; thread++) {
            if (stops[at[thread]] != Step.Control.EXIT) {
                first = first < 0 ? thread : first;
                waiting.merge(program.lineOf(at[thread]), 1, Integer::sum);
            }
        }
        if (first >= 0) {
            StringJoiner places = new StringJoiner(", ", "deadlock: threads wait for others that never come: ", "");
            waiting.forEach((line, count) -> places.add(count + " at line " + line));
            throw new Fault(places.toString()).at(first, at[first]);
        }
    }
}
