package dev.kernelveil.audit;

import dev.kernelveil.audit.image.Graph;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects the kernels of one file. */
final class KernelTable {
    private static final class Row {
        final List<GpuCode> images = new ArrayList<>(2);
        GpuCode best;
        long size;

        Row(GpuCode best, long size) {
            this.best = best;
            this.size = size;
        }
    }

    private final Map<String, Row> rows = new LinkedHashMap<>();

    void add(GpuCode image, Reading.Code kernel) {
        Row row = rows.computeIfAbsent(kernel.symbol(), _ -> new Row(image, kernel.size()));
        row.images.add(image);
        if (clarity(image) > clarity(row.best)) {
            row.best = image;
            row.size = kernel.size();
        }
    }

    /** PTX makes the best graph, and then the newest SASS. */
    private static int clarity(GpuCode image) {
        if (image.kind() == GpuCode.Kind.PTX) {
            return Integer.MAX_VALUE;
        }
        return switch (image) {
            case GpuCode.Cuda cuda -> cuda.image().arch().number();
            case GpuCode.Packed packed -> packed.carrier().arch().number();
            case GpuCode.Plain _ -> 0;
        };
    }

    int size() {
        return rows.size();
    }

    /** Reads each kernel's best image once more. */
    List<Kernel> withGraphs() {
        IdentityHashMap<GpuCode, List<String>> byImage = new IdentityHashMap<>();
        List<GpuCode> images = new ArrayList<>();
        rows.forEach((symbol, row) -> byImage.computeIfAbsent(row.best, image -> {
                    images.add(image);
                    return new ArrayList<>();
                })
                .add(symbol));
        Map<String, Graph> graphs = new HashMap<>();
        Parallel.stream(
                images, GpuCode::size, image -> draw(image, byImage.getOrDefault(image, List.of())), graphs::putAll);
        List<Kernel> kernels = new ArrayList<>();
        rows.forEach((symbol, row) -> kernels.add(new Kernel(
                symbol,
                row.images.stream().map(GpuCode::label).distinct().toList(),
                row.best.label(),
                row.size,
                graphs.get(symbol))));
        return kernels;
    }

    private static Map<String, Graph> draw(GpuCode image, List<String> symbols) {
        Map<String, Graph> graphs = new HashMap<>();
        Reading reading = Reading.of(image);
        for (String symbol : symbols) {
            try {
                reading.graph(symbol).ifPresent(graph -> graphs.put(symbol, graph));
            } catch (BadInputException e) {
                graphs.put(
                        symbol,
                        new Graph(List.of(new Graph.Node(
                                "does not parse", 0, List.of(String.valueOf(e.getMessage())), List.of()))));
            }
        }
        return graphs;
    }
}
