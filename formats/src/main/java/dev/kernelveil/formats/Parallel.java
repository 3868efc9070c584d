package dev.kernelveil.formats;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Spreads work over the cores, while results and the first failure still come in the order of the input. */
public final class Parallel {
    /** Each thread keeps buffers for its largest image, and more threads than this finish no sooner. */
    private static final int MOST_THREADS = 8;

    private static final ForkJoinPool POOL =
            new ForkJoinPool(Math.min(MOST_THREADS, Runtime.getRuntime().availableProcessors()));

    /** Bounds the memory that finished results take while they wait for an earlier one. */
    private static final long BYTES_AHEAD = (16L * POOL.getParallelism()) << 20;

    /** Work that has been started. */
    public static final class Job<R> {
        private final ForkJoinTask<?> task;
        private @Nullable R result;

        // Carried by hand: the pool would rethrow a copy, with the class name put into its message.
        private @Nullable RuntimeException failure;

        private Job(Supplier<R> work) {
            task = POOL.submit(() -> {
                try {
                    result = work.get();
                } catch (RuntimeException e) {
                    failure = e;
                }
            });
        }

        /** Waits for the result, and hands it over once. */
        public R result() {
            task.join();
            if (failure != null) {
                throw failure;
            }
            // A job that waited long is in the old generation, from where it would keep its result alive for good.
            R taken = Objects.requireNonNull(result);
            result = null;
            return taken;
        }
    }

    private Parallel() {}

    public static <R> Job<R> start(Supplier<R> work) {
        return new Job<>(work);
    }

    public static <T, R> List<R> map(List<T> items, Function<T, R> work) {
        if (items.size() == 1) {
            return List.of(work.apply(items.getFirst()));
        }
        List<R> results = new ArrayList<>(items.size());
        stream(items, _ -> 0, work, results::add);
        return results;
    }

    /** Hands each result to {@code consumer} on the calling thread. */
    public static <T, R> void stream(List<T> items, ToLongFunction<T> size, Function<T, R> work, Consumer<R> consumer) {
        Deque<Job<R>> running = new ArrayDeque<>();
        long ahead = 0;
        int started = 0;
        try {
            for (T oldest : items) {
                while (started < items.size() && (running.size() < POOL.getParallelism() || ahead < BYTES_AHEAD)) {
                    T item = items.get(started++);
                    ahead += size.applyAsLong(item);
                    running.add(start(() -> work.apply(item)));
                }
                consumer.accept(running.remove().result());
                ahead -= size.applyAsLong(oldest);
            }
        } finally {
            for (Job<R> job : running) {
                job.task.cancel(false);
            }
        }
    }
}
