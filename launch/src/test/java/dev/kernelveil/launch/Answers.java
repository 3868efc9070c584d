package dev.kernelveil.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.launch.debug.Commands;
import dev.kernelveil.launch.debug.Debugger;
import dev.kernelveil.launch.gpu.Gpu;
import dev.kernelveil.ptx.PtxModule;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * What a GPU answered to the instruction table and the sample kernels. Each line of {@code answers.txt.gz} has a question,
 * a tab, and a digest of the output, or for an approximate question the output itself.
 */
final class Answers {
    static final Path FILE = Resources.FOLDER.resolve("answers.txt.gz");
    static final int APPROXIMATE_CASES = 512;

    static final Device CPU = (ptx, launch) -> Cpu.run(PtxModule.parse(ptx.getBytes(UTF_8)), launch);
    static final Device STEPWISE = (ptx, launch) -> {
        PrintWriter out = new PrintWriter(OutputStream.nullOutputStream(), false, UTF_8);
        Commands none = new Commands(new BufferedReader(new StringReader("")), out, "nothing");
        return Cpu.observe(
                PtxModule.parse(ptx.getBytes(UTF_8)), launch, loaded -> new Debugger(loaded, ptx, none, out));
    };

    interface Device {
        Result run(String ptx, Launch launch);
    }

    private Answers() {}

    /** Records them anew on this machine's GPU. */
    static void main() throws IOException {
        Gpu gpu = Gpu.open();
        Device device = (ptx, launch) -> gpu.run(Bytes.of(ptx), launch);
        Map<String, String> answers = new LinkedHashMap<>(Map.of("GPU", gpu.name()));
        Row.all().forEach(row -> answers.putAll(of(row, device)));
        Sample.all().forEach(sample -> answers.put(sample.toString(), of(sample, device)));
        try (PrintWriter out = new PrintWriter(new GZIPOutputStream(Files.newOutputStream(FILE)), false, UTF_8)) {
            answers.forEach((question, answer) -> out.println(question + "\t" + answer));
        }
    }

    static Map<String, String> recorded() throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(FILE))) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> line.split("\t", 2))
                    .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));
        }
    }

    static Map<String, String> of(Row row, Device device) {
        Bytes output = device.run(row.ptx(), row.launch()).buffers().get(1);
        Map<String, String> answers = new LinkedHashMap<>();
        for (int i = 0; i < row.forms().size(); i++) {
            Bytes results = Row.resultsOf(output, i);
            answers.put(
                    row.forms().get(i).toString(),
                    row.bounds().isEmpty()
                            ? Resources.digest(results)
                            : spelled(APPROXIMATE_CASES, at -> results.u64((long) Long.BYTES * at)));
        }
        return answers;
    }

    static String of(Sample sample, Device device) {
        Bytes output = device.run(sample.ptx(), sample.launch()).buffers().getLast();
        return sample.approximate()
                ? spelled(Sample.APPROXIMATE_FLOATS, at -> Integer.toUnsignedLong(output.i32((long) Float.BYTES * at)))
                : Resources.digest(output);
    }

    private static String spelled(int count, IntFunction<Long> bits) {
        return IntStream.range(0, count)
                .mapToObj(at -> Long.toHexString(bits.apply(at)))
                .collect(Collectors.joining(" "));
    }

    static long[] values(String answer) {
        return Arrays.stream(answer.split(" "))
                .mapToLong(HexFormat::fromHexDigitsToLong)
                .toArray();
    }
}
