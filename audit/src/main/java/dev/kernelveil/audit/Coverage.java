package dev.kernelveil.audit;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.keys.Label;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Stream;

/** For each GPU, how a file's CUDA modules would run on it. Empty for a file without CUDA kernels. */
public record Coverage(List<Gpu> gpus) {
    public enum Status {
        /** Every module has machine code for it. */
        SASS,
        /** Every module runs, but the driver has to compile some from PTX. */
        JIT,
        /** Only some modules run. */
        PARTIAL,
        NONE;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Counts modules. A sealed file does not tell how many it has, and counts as one. */
    public record Gpu(String name, int sass, int jit, int nothing) {
        public Status status() {
            if (nothing > 0) {
                return sass + jit > 0 ? Status.PARTIAL : Status.NONE;
            }
            return jit > 0 ? Status.JIT : Status.SASS;
        }

        public boolean isFuture() {
            return name.equals(NEWER);
        }

        /** A system on a chip, for which software is built apart. */
        public boolean isEmbedded() {
            return !isFuture() && Arch.isTegra(Integer.parseInt(name.substring("sm_".length())));
        }

        private Gpu plus(Gpu other) {
            return new Gpu(name, sass + other.sass, jit + other.jit, nothing + other.nothing);
        }
    }

    /** The name that a label, too, has for the GPUs after all known ones. */
    private static final String NEWER = "newer";

    private static final int NEWER_NUMBER = 990;

    /** Each fatbin is a module. Images outside fatbins count as one, since the program picks among them itself. */
    static Coverage of(Collection<Carrier> withKernels) {
        List<List<? extends Image>> modules = new ArrayList<>();
        List<Image> loose = new ArrayList<>();
        for (Carrier carrier : withKernels) {
            switch (carrier) {
                case Carrier.OfFatbin _ -> modules.add(carrier.images());
                case Carrier.OfImage bare -> loose.add(bare.image());
                case Carrier.Packed packed -> loose.add(new Image.Bare(ImageKind.CUBIN, packed.arch(), Bytes.EMPTY));
            }
        }
        if (!loose.isEmpty()) {
            modules.add(loose);
        }
        // Thousands of modules have a handful of different sets of targets.
        Map<Set<Target>, Integer> targets = new HashMap<>();
        SortedSet<Integer> numbers = new TreeSet<>(Arch.GPUS);
        numbers.add(NEWER_NUMBER);
        for (List<? extends Image> module : modules) {
            Set<Target> set = new HashSet<>();
            for (Image image : module) {
                set.add(new Target(image.kind(), image.arch()));
                numbers.add(image.arch().number());
            }
            targets.merge(set, 1, Integer::sum);
        }
        return new Coverage(
                modules.isEmpty()
                        ? List.of()
                        : numbers.stream().map(gpu -> tally(gpu, targets)).toList());
    }

    private record Target(ImageKind kind, Arch arch) {}

    private static Gpu tally(int gpu, Map<Set<Target>, Integer> modules) {
        int sass = 0;
        int jit = 0;
        int nothing = 0;
        for (Map.Entry<Set<Target>, Integer> module : modules.entrySet()) {
            Set<Target> targets = module.getKey();
            if (targets.stream().anyMatch(target -> target.kind == ImageKind.CUBIN && target.arch.sassRunsOn(gpu))) {
                sass += module.getValue();
            } else if (targets.stream()
                    .anyMatch(target -> target.kind == ImageKind.PTX && target.arch.ptxCompilesFor(gpu))) {
                jit += module.getValue();
            } else {
                nothing += module.getValue();
            }
        }
        return new Gpu(gpu == NEWER_NUMBER ? NEWER : "sm_" + gpu, sass, jit, nothing);
    }

    static Coverage of(Label label) {
        List<Gpu> gpus = new ArrayList<>();
        for (String name : Stream.concat(Arch.GPUS.stream().map(gpu -> "sm_" + gpu), Stream.of(NEWER))
                .toList()) {
            boolean sass = label.sass().contains(name);
            boolean jit = !sass && label.jit().contains(name);
            gpus.add(new Gpu(name, sass ? 1 : 0, jit ? 1 : 0, sass || jit ? 0 : 1));
        }
        return new Coverage(gpus);
    }

    /** The GPUs with one of these statuses, in runs such as "sm_35-sm_72, sm_87"; empty if there are none. */
    public String describe(Status... statuses) {
        List<Status> wanted = List.of(statuses);
        StringJoiner runs = new StringJoiner(", ");
        int first = 0;
        for (int i = 0; i < gpus.size(); i++) {
            if (!wanted.contains(gpus.get(i).status())) {
                first = i + 1;
            } else if (i + 1 == gpus.size() || !wanted.contains(gpus.get(i + 1).status())) {
                String last = gpus.get(i).name;
                runs.add(first == i ? last : gpus.get(first).name + (last.equals(NEWER) ? " and " : "-") + last);
            }
        }
        return runs.toString();
    }

    /** Where a launch could fail for want of code. */
    public String gaps() {
        return describe(Status.PARTIAL, Status.NONE);
    }

    /** Such as "only JIT: sm_100 and newer", for each of these statuses that some GPU has. */
    public List<String> summary(Status... statuses) {
        List<String> lines = new ArrayList<>();
        for (Status status : statuses) {
            String what =
                    switch (status) {
                        case SASS -> "SASS";
                        case JIT -> "only JIT";
                        case PARTIAL -> "only some modules";
                        case NONE -> "nothing";
                    };
            if (!describe(status).isEmpty()) {
                lines.add(what + ": " + describe(status));
            }
        }
        return lines;
    }

    /** As if the modules of several files were those of one. */
    public static Coverage sum(List<Coverage> files) {
        Map<String, Gpu> sums = new LinkedHashMap<>();
        files.forEach(file -> file.gpus.forEach(gpu -> sums.merge(gpu.name, gpu, Gpu::plus)));
        return new Coverage(sums.values().stream()
                .sorted(Comparator.comparing(Gpu::isFuture))
                .toList());
    }
}
