package dev.kernelveil.launch;

import dev.kernelveil.formats.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** A kernel of {@code kernels/*.cu}, compiled with some options. */
record Sample(String source, String options, String kernel, boolean approximate, String shape) {
    static final int APPROXIMATE_FLOATS = 256;
    private static final int ELEMENTS = 16384;
    private static final Pattern DECLARATION = Pattern.compile("(KERNEL|APPROXIMATE)\\((\\w+), [^,]+, \"(.+?)\"\\)");

    /** With -G nothing is inlined and every address is generic, so it makes quite other PTX of the same source. */
    static List<Sample> all() {
        List<Sample> samples = new ArrayList<>();
        for (String build : List.of(
                "numeric.cu -O3",
                "cooperative.cu -O3",
                "calls.cu -O3",
                "libraries.cu -O3",
                "numeric.cu -G",
                "calls.cu -G",
                "libraries.cu -G")) {
            String[] words = build.split(" ", 2);
            DECLARATION
                    .matcher(Resources.text("kernels/" + words[0]))
                    .results()
                    .forEach(match -> samples.add(new Sample(
                            words[0], words[1], match.group(2), match.group(1).equals("APPROXIMATE"), match.group(3))));
        }
        return samples;
    }

    String ptx() {
        return Resources.ptxOf(source, options);
    }

    Launch launch() {
        Random random = new Random(2);
        ByteBuffer floats = ByteBuffer.allocate(ELEMENTS * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        while (floats.hasRemaining()) {
            floats.putFloat(8 * random.nextFloat() - 4);
        }
        byte[] words = new byte[ELEMENTS * Integer.BYTES];
        random.nextBytes(words);
        String[] parts = shape.split(" ", -1);
        return Launch.of(
                        kernel,
                        Dim3.parse(parts[0], 1),
                        Dim3.parse(parts[1], 1),
                        List.of(
                                Argument.buffer(Bytes.of(floats.array())),
                                Argument.buffer(Bytes.of(words)),
                                Argument.buffer(Bytes.zeros(ELEMENTS))))
                .withSharedBytes(Integer.parseInt(parts[2]));
    }

    @Override
    public String toString() {
        return kernel + " " + options;
    }
}
