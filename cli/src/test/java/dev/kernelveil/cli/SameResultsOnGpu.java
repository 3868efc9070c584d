package dev.kernelveil.cli;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.launch.Cpu;
import dev.kernelveil.launch.Launch;
import dev.kernelveil.launch.Result;
import dev.kernelveil.launch.gpu.Gpu;
import dev.kernelveil.protect.image.Ptxas;
import dev.kernelveil.protect.obfuscate.Assembled;
import dev.kernelveil.protect.obfuscate.CheckedBuild;
import dev.kernelveil.protect.obfuscate.Level;
import dev.kernelveil.protect.obfuscate.Obfuscated;
import dev.kernelveil.protect.obfuscate.Obfuscator;
import dev.kernelveil.ptx.PtxModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Runs the launcher's test kernels and random programs on a GPU, plain and at each level, with ptxas free to fuse.
 * Arguments: ptxas, a folder with the kernels' PTX, the number of random programs, and cpu to rehearse without a GPU.
 */
public final class SameResultsOnGpu {
    private record Builds(String name, List<Launch> launches, Bytes plain, Map<Level, Obfuscated> levels) {}

    private SameResultsOnGpu() {}

    public static void main(String[] arguments) throws IOException {
        Ptxas ptxas = new Ptxas(Path.of(arguments[0]));
        Gpu gpu = arguments.length > 3 ? null : Gpu.open();
        Arch arch = new Arch(gpu == null ? 90 : gpu.capability(), "");
        List<Supplier<Builds>> jobs = new ArrayList<>();
        for (String source : Workload.SOURCES) {
            String ptx = Files.readString(Path.of(arguments[1], source + ".ptx"));
            List<Launch> launches = Workload.launchesIn(Files.readString(Workload.KERNELS.resolve(source)));
            jobs.add(() -> build(source, ptx, launches, ptxas, arch));
        }
        IntStream.range(0, Integer.parseInt(arguments[2])).forEach(seed -> {
            Workload random = Workload.random(seed);
            jobs.add(() -> build("seed " + seed, random.ptx(), List.of(random.launch()), ptxas, arch));
        });
        Map<String, Integer> counts = new TreeMap<>();
        for (Builds builds : jobs.parallelStream().map(Supplier::get).toList()) {
            for (Launch launch : builds.launches) {
                Bytes expected = (gpu == null
                                ? Cpu.run(PtxModule.parse(builds.plain.array()), launch)
                                : gpu.run(ptxas.assemble(builds.plain, "", arch), launch))
                        .buffers()
                        .getLast();
                builds.levels.forEach((level, built) -> {
                    Result result = gpu == null
                            ? Cpu.run(PtxModule.parse(built.ptx().array()), launch)
                            : gpu.run(built.cubins().getFirst().cubin(), launch);
                    boolean same = result.buffers().getLast().sameAs(expected);
                    boolean held = built.report().functions().stream()
                            .anyMatch(row -> row.name().equals(launch.kernel())
                                    && !row.shortfall().isEmpty());
                    counts.merge(
                            level
                                    + (launch.kernel().equals("random") ? " random" : " kernels")
                                    + (same ? " same" : " DIFFERENT")
                                    + (held ? ", held back" : ""),
                            1,
                            Integer::sum);
                    if (!same) {
                        System.out.println("differs: " + builds.name + " " + launch.kernel() + " " + level);
                    }
                });
            }
        }
        counts.forEach((what, count) -> System.out.println(what + ": " + count));
        System.exit(counts.keySet().stream().anyMatch(what -> what.contains("DIFFERENT")) ? 1 : 0);
    }

    private static Builds build(String name, String text, List<Launch> launches, Ptxas ptxas, Arch arch) {
        Bytes ptx = Bytes.of(text);
        Function<Bytes, Assembled> assembler = code -> ptxas.assembleWith(code, "", arch, List.of("-v"));
        Assembled plain = assembler.apply(ptx);
        Map<Level, Obfuscated> levels = new TreeMap<>();
        for (Level level : List.of(Level.LIGHT, Level.STRONG, Level.VM)) {
            Obfuscator obfuscator = new Obfuscator(
                    ptx.array(), Workload.planFor(level), Obfuscator.Host.UNKNOWN, VendorSecret.parse("5e".repeat(32)));
            try {
                levels.put(
                        level, CheckedBuild.run(obfuscator, List.of(new CheckedBuild.Target(assembler, () -> plain))));
            } catch (BadInputException e) {
                System.out.println("refused: " + name + " " + level + ": " + e.getMessage());
            }
        }
        return new Builds(name, launches, ptx, levels);
    }
}
