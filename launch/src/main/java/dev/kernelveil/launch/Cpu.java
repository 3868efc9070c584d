package dev.kernelveil.launch;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.decode.Linker;
import dev.kernelveil.launch.decode.Loaded;
import dev.kernelveil.launch.jit.Pieces;
import dev.kernelveil.launch.machine.Grid;
import dev.kernelveil.launch.machine.Observer;
import dev.kernelveil.ptx.PtxModule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Runs PTX kernels on the CPU, compiled to JVM bytecode. It needs no NVIDIA software. */
public final class Cpu {
    private Cpu() {}

    /**
     * Runs the launch on all cores.
     *
     * @throws BadInputException before anything runs, if the launch does not fit the kernel or the kernel uses
     *     something that is not supported
     * @throws KernelFault if the kernel fails
     */
    public static Result run(PtxModule module, Launch launch) {
        return run(module, launch, Runtime.getRuntime().availableProcessors());
    }

    /** With one core, even a kernel whose blocks race with each other gives the same result each time. */
    public static Result run(PtxModule module, Launch launch, int cores) {
        Loaded loaded = Linker.load(module, launch, false);
        return run(loaded, new Grid(loaded.program(), loaded.memory(), launch, new Pieces(loaded, false), cores, null));
    }

    /** Runs the launch one instruction at a time, under the observer that is made for it. */
    public static Result observe(PtxModule module, Launch launch, Function<Loaded, Observer> observer) {
        Loaded loaded = Linker.load(module, launch, true);
        return run(
                loaded,
                new Grid(
                        loaded.program(),
                        loaded.memory(),
                        launch,
                        new Pieces(loaded, true),
                        1,
                        observer.apply(loaded)));
    }

    /** Why the kernel would be refused, if it would. */
    public static Optional<String> refusal(PtxModule module, String kernel) {
        try {
            Linker.load(module, Inputs.placeholder(Kernels.definition(module, kernel)), false);
            return Optional.empty();
        } catch (BadInputException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static Result run(Loaded loaded, Grid grid) {
        List<Duration> times = new ArrayList<>();
        for (int i = 0; i < loaded.launch().repeats(); i++) {
            long start = System.nanoTime();
            grid.run();
            times.add(Duration.ofNanos(System.nanoTime() - start));
        }
        Map<String, Bytes> variables = loaded.variables().changed();
        for (String name : loaded.launch().dumps()) {
            variables.put(name, loaded.variables().content(name));
        }
        List<Bytes> buffers = loaded.buffers().stream()
                .map(buffer -> buffer.read(0, buffer.size()))
                .toList();
        return new Result(buffers, variables, loaded.memory().printed().toString(), times, "");
    }
}
