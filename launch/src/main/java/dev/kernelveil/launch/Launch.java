package dev.kernelveil.launch;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.text.Display;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One launch of a kernel, for either device.
 *
 * @param kernel its name as it stands in the image
 * @param sharedBytes the dynamic shared memory
 * @param patches what to write at the start of device variables before the launch
 * @param dumps the device variables to read after it
 * @param repeats how often to launch, on the same memory
 */
public record Launch(
        String kernel,
        Dim3 grid,
        Dim3 block,
        List<Argument> arguments,
        int sharedBytes,
        Map<String, Bytes> patches,
        List<String> dumps,
        Duration timeout,
        int repeats) {
    public static final int MOST_THREADS = 1024;
    public static final int MOST_SHARED_BYTES = 227 << 10;
    private static final Dim3 LARGEST_GRID = new Dim3(Integer.MAX_VALUE, 65535, 65535);
    private static final Dim3 LARGEST_BLOCK = new Dim3(MOST_THREADS, MOST_THREADS, 64);

    public Launch {
        requireWithin("grid", grid, LARGEST_GRID);
        requireWithin("block", block, LARGEST_BLOCK);
        if (block.count() > MOST_THREADS) {
            throw new BadInputException("the block " + block + " has more than " + MOST_THREADS + " threads");
        }
        if (sharedBytes < 0 || sharedBytes > MOST_SHARED_BYTES) {
            throw new BadInputException("dynamic shared memory must be 0 to " + MOST_SHARED_BYTES + " bytes");
        }
        if (repeats < 1 || !timeout.isPositive()) {
            throw new BadInputException("the number of launches and the timeout must be positive");
        }
        arguments = List.copyOf(arguments);
        dumps = List.copyOf(dumps);
    }

    private static void requireWithin(String what, Dim3 extent, Dim3 largest) {
        for (int axis = 0; axis < 3; axis++) {
            if (extent.axis(axis) < 1 || extent.axis(axis) > largest.axis(axis)) {
                throw new BadInputException("the " + what + " " + extent + " is not between (1,1,1) and " + largest);
            }
        }
    }

    public static Launch of(String kernel, Dim3 grid, Dim3 block, List<Argument> arguments) {
        return new Launch(kernel, grid, block, arguments, 0, Map.of(), List.of(), Duration.ofMinutes(1), 1);
    }

    public Launch withKernel(String name) {
        return new Launch(name, grid, block, arguments, sharedBytes, patches, dumps, timeout, repeats);
    }

    public Launch withSharedBytes(int bytes) {
        return new Launch(kernel, grid, block, arguments, bytes, patches, dumps, timeout, repeats);
    }

    public Launch withVariables(Map<String, Bytes> newPatches, List<String> newDumps) {
        return new Launch(kernel, grid, block, arguments, sharedBytes, newPatches, newDumps, timeout, repeats);
    }

    public Launch withTimeout(Duration limit) {
        return new Launch(kernel, grid, block, arguments, sharedBytes, patches, dumps, limit, repeats);
    }

    public Launch withRepeats(int count) {
        return new Launch(kernel, grid, block, arguments, sharedBytes, patches, dumps, timeout, count);
    }

    /** Refuses arguments that do not fit parameters of these sizes. */
    public void requireParameters(List<Long> sizes) {
        if (sizes.size() != arguments.size()) {
            throw new BadInputException(Demangler.demangle(kernel) + " takes " + Display.count(sizes.size(), "argument")
                    + ", of " + sizes + " bytes, but got " + arguments.size());
        }
        for (int i = 0; i < sizes.size(); i++) {
            Argument argument = arguments.get(i);
            if (argument.value().size() != sizes.get(i)) {
                throw new BadInputException("argument " + (i + 1) + " of " + Demangler.demangle(kernel) + " must have "
                        + sizes.get(i) + " bytes, but has " + argument.value().size()
                        + (argument.buffers().isEmpty() ? "" : " (a pointer)"));
            }
        }
    }

    public String timedOut() {
        return "timeout: still running after " + timeout.toMillis() / 1000.0 + " s";
    }

    /** The patch for a variable of this size. */
    public Bytes patchFor(String variable, long size) {
        Bytes patch = Objects.requireNonNull(patches.get(variable));
        if (patch.size() > size) {
            throw new BadInputException(variable + " has " + size + " bytes, too few for " + patch.size());
        }
        return patch;
    }
}
