package dev.kernelveil.launch.machine;

import dev.kernelveil.launch.KernelFault;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.code.Program;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Hands the blocks of a launch to the cores, in order. */
public final class Grid {
    private static final int LARGEST_BATCH = 64;

    private record Failure(long block, Throwable cause) {}

    private final Program program;
    private final Memory memory;
    private final Launch launch;
    private final Code code;
    private final @Nullable Observer observer;
    private final List<Scheduler> cores = new ArrayList<>();
    private final AtomicLong next = new AtomicLong();
    private final long batch;
    private volatile @Nullable Failure failure;

    public Grid(Program program, Memory memory, Launch launch, Code code, int mostCores, @Nullable Observer observer) {
        this.program = program;
        this.memory = memory;
        this.launch = launch;
        this.code = code;
        this.observer = observer;
        long blocks = launch.grid().count();
        for (int i = 0; i < Math.min(mostCores, blocks); i++) {
            cores.add(new Scheduler(
                    program,
                    code,
                    new Block(this, program, memory, (int) launch.block().count()),
                    observer));
        }
        batch = program.ordered() ? 1 : Math.clamp(blocks / (16L * cores.size()), 1, LARGEST_BATCH);
    }

    public void run() {
        next.set(0);
        cores.forEach(core -> core.block().progress = 0);
        List<Thread> threads = cores.stream()
                .map(core -> Thread.ofPlatform().daemon().start(() -> work(core)))
                .toList();
        try {
            long deadline = System.nanoTime() + launch.timeout().toNanos();
            for (Thread thread : threads) {
                if (!thread.join(Duration.ofNanos(deadline - System.nanoTime()))) {
                    interruptAfter(-1, launch.timedOut());
                    thread.join();
                }
            }
        } catch (InterruptedException _) {
            interruptAfter(-1, "interrupted");
            Thread.currentThread().interrupt();
            throw new KernelFault("interrupted", "");
        }
        switch (failure == null ? null : failure.cause) {
            case null -> {
                if (observer != null) {
                    observer.finish();
                }
            }
            case Error error -> throw error;
            case Throwable other -> throw (RuntimeException) other;
        }
    }

    private void work(Scheduler core) {
        Block block = core.block();
        long blocks = launch.grid().count();
        try {
            for (long first; failure == null && (first = next.getAndAdd(batch)) < blocks; ) {
                block.progress = first;
                for (long index = first; index < Math.min(first + batch, blocks); index++) {
                    block.begin(index, launch.grid(), program.routines().size() > 1);
                    core.run();
                }
            }
        } catch (Fault fault) {
            fail(block, located(core, fault));
        } catch (RuntimeException | Error e) {
            fail(block, e);
        } finally {
            block.progress = Long.MAX_VALUE;
        }
    }

    private RuntimeException located(Scheduler core, Fault fault) {
        int step = fault.step == Fault.UNKNOWN ? code.stepOf(fault) : fault.step;
        String message = "line " + program.lineOf(step) + ": block "
                + core.block().place() + " thread " + launch.block().placeOf(fault.thread) + ": " + fault.getMessage();
        if (observer != null) {
            core.block().at[fault.thread] = step;
            try {
                observer.failed(core, fault.thread, message);
            } catch (RuntimeException e) {
                return e;
            }
        }
        return new KernelFault(message, memory.printed().toString());
    }

    /** Earlier blocks run on, so that the fault that is reported is always that of the first block to have one. */
    private synchronized void fail(Block block, Throwable cause) {
        if (failure == null || block.index() < failure.block) {
            failure = new Failure(block.index(), cause);
        }
        interruptAfter(block.index(), "an earlier block failed");
    }

    private void interruptAfter(long index, String reason) {
        for (Scheduler core : cores) {
            if (core.block().progress > index) {
                core.block().interruption = reason;
            }
        }
    }

    void awaitTurn(Block block) {
        for (Scheduler core : cores) {
            for (int spins = 0; core.block().progress < block.progress; spins++) {
                Block.poll(block);
                if (spins < 1000) {
                    Thread.onSpinWait();
                } else {
                    LockSupport.parkNanos(20_000);
                }
            }
        }
        Failure failed = failure;
        if (failed != null && failed.block < block.index()) {
            throw new Fault("an earlier block failed");
        }
    }
}
