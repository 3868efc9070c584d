package dev.kernelveil.cli;

import dev.kernelveil.formats.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Seeded damage to whole files, without guidance. Arguments: the {@link Damage}, a folder for the files that show a fault,
 * the first and the last seed, and then any further files to start from.
 */
public final class Mutations {
    private static final Duration HANG = Duration.ofSeconds(10);
    private static final ScheduledExecutorService WATCHER = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());

    record Fault(Throwable cause, Bytes input) {}

    private record Start(Parser parser, List<byte[]> seeds) {}

    private final List<Start> starts = new ArrayList<>();

    Mutations(List<byte[]> more) {
        Arrays.stream(Parser.values()).forEach(parser -> starts.add(new Start(parser, parser.seeds())));
        if (!more.isEmpty()) {
            starts.add(new Start(Parser.ELF, more));
        }
    }

    public static void main(String[] arguments) throws IOException {
        Path folder = Files.createDirectories(Path.of(arguments[1]));
        int first = Integer.parseInt(arguments[2]);
        int last = Integer.parseInt(arguments[3]);
        List<byte[]> more =
                Arrays.stream(arguments).skip(4).map(Path::of).map(Tools::bytes).toList();
        Map<String, Fault> faults =
                new Mutations(more).run(Damage.valueOf(arguments[0].toUpperCase(Locale.ROOT)), first, last);
        for (Map.Entry<String, Fault> fault : faults.entrySet()) {
            Path file = Files.write(
                    Files.createTempFile(folder, "fault-", ""),
                    fault.getValue().input.array());
            System.out.println(file + ": " + fault.getKey());
            fault.getValue().cause.printStackTrace(System.out);
        }
        System.out.println(last - first + 1 + " " + arguments[0] + ", " + faults.size() + " kinds of fault");
        System.exit(faults.isEmpty() ? 0 : 1);
    }

    /** The first fault of each kind. */
    Map<String, Fault> run(Damage damage, int first, int last) {
        Map<String, Fault> faults = new TreeMap<>();
        for (int seed = first; seed <= last; seed++) {
            Random random = new Random(seed * 0x9e3779b97f4a7c15L);
            Start start = starts.get(seed % starts.size());
            byte[] whole = start.seeds.get(random.nextInt(start.seeds.size()));
            byte[] damaged = damage.apply(whole, random);
            try {
                requireQuick(() -> start.parser.exercise(damaged));
                Exercise.requireFound(whole, damaged);
            } catch (RuntimeException | Error e) {
                faults.putIfAbsent(
                        start.parser.name().toLowerCase(Locale.ROOT) + " " + kindOf(e),
                        new Fault(e, Bytes.of(damaged)));
            }
        }
        return faults;
    }

    /** The failure has the stack of a thread that was busy when the time ran out. */
    private static void requireQuick(Runnable work) {
        Duration deadline = processorTime().plus(HANG);
        var busy = new AtomicReference<StackTraceElement[]>();
        Future<?> watch = WATCHER.scheduleWithFixedDelay(
                () -> {
                    if (processorTime().compareTo(deadline) > 0) {
                        Thread.getAllStackTraces().forEach((thread, stack) -> {
                            if (thread.getState() == Thread.State.RUNNABLE
                                    && !thread.equals(Thread.currentThread())
                                    && Arrays.toString(stack).contains("dev.kernelveil")) {
                                busy.compareAndSet(null, stack);
                            }
                        });
                    }
                },
                1,
                1,
                TimeUnit.SECONDS);
        try {
            work.run();
        } finally {
            watch.cancel(false);
        }
        if (busy.get() != null) {
            AssertionError slow = new AssertionError("it took longer than " + HANG);
            slow.setStackTrace(busy.get());
            throw slow;
        }
    }

    /** Unlike the clock, it does not depend on what else the machine is doing. */
    private static Duration processorTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    static String kindOf(Throwable fault) {
        String place = Arrays.stream(fault.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("dev.kernelveil"))
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .findFirst()
                .orElse("");
        String message = String.valueOf(fault.getMessage()).replaceAll("\\s+", " ");
        String words = fault instanceof AssertionError ? message.replaceAll("\\S*[\\d_/]\\S*", "") : "";
        return fault.getClass().getSimpleName() + " at " + place + " "
                + words.substring(0, Math.min(140, words.length()));
    }
}
