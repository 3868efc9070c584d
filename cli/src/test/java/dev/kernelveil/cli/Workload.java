package dev.kernelveil.cli;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.Argument;
import dev.kernelveil.launch.Dim3;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.protect.obfuscate.Level;
import dev.kernelveil.protect.obfuscate.Plan;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A kernel that takes random floats, random words and room for its output, as the launcher's own test kernels do. */
record Workload(String ptx, Launch launch) {
    static final Path KERNELS = Path.of("launch/src/test/resources/dev/kernelveil/launch/kernels");
    static final List<String> SOURCES = List.of("numeric.cu", "cooperative.cu", "calls.cu", "libraries.cu");
    private static final Pattern SHAPE = Pattern.compile("(?m)^[A-Z]+\\((\\w+), [^,]+, \"(\\S+) (\\S+) (\\d+)\"\\)");
    private static final int WORDS = 16384;

    static Workload random(long seed) {
        return new Workload(RandomProgram.of(seed), launch("random", "2", "64"));
    }

    /** The interpreter refuses jump tables and alloca. */
    static Plan planFor(Level level) {
        List<Plan.Rule> exceptions = Stream.of("jump_table", "on_the_stack", "stack_allocation")
                .map(name -> new Plan.Rule(name, Level.LIGHT))
                .toList();
        return new Plan(level, exceptions, List.of("*"));
    }

    static List<Launch> launchesIn(String source) {
        return SHAPE.matcher(source)
                .results()
                .map(shape -> launch(shape.group(1), shape.group(2), shape.group(3))
                        .withSharedBytes(Integer.parseInt(shape.group(4))))
                .toList();
    }

    private static Launch launch(String kernel, String grid, String block) {
        Random random = new Random(6);
        ByteBuffer floats = ByteBuffer.allocate(4 * WORDS).order(ByteOrder.LITTLE_ENDIAN);
        ByteBuffer words = ByteBuffer.allocate(4 * WORDS);
        for (int i = 0; i < WORDS; i++) {
            floats.putFloat(random.nextFloat(-4, 4));
            words.putInt(random.nextInt());
        }
        List<Argument> arguments = Stream.of(floats.array(), words.array(), new byte[WORDS])
                .map(Bytes::of)
                .map(Argument::buffer)
                .toList();
        return Launch.of(kernel, Dim3.parse(grid, 1), Dim3.parse(block, 1), arguments);
    }
}
