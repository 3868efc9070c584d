package dev.kernelveil.audit;

import dev.kernelveil.audit.image.OpaqueReading;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.audit.rules.UnreadRule;
import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Trail;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.keys.Label;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Shows each file and image to each rule, and keeps what they find. */
final class Auditor implements Walker.Visitor {
    /** What is left of an image once its bytes are let go: for each rule, its evidence. */
    private record Inspection(
            GpuCode image, List<Reading.Code> functions, List<List<Evidence>> evidence, Set<String> damage) {}

    private final boolean withKernels;
    private final List<FileReport> files = new ArrayList<>();
    private final List<Finding> findings = new ArrayList<>();
    private final Map<Place, Set<String>> unread = new LinkedHashMap<>();
    private long filesRead;

    Auditor(boolean withKernels) {
        this.withKernels = withKernels;
    }

    @Override
    public void unread(Place place, String reason) {
        unread.computeIfAbsent(place, _ -> new LinkedHashSet<>()).add(reason);
    }

    @Override
    public void file(Place place, Bytes bytes, Inventory inventory) {
        filesRead++;
        List<Map<String, Evidence>> evidence = new ArrayList<>();
        Rules.ALL.forEach(_ -> evidence.add(new LinkedHashMap<>()));
        KernelTable kernels = new KernelTable();
        Map<Long, Carrier> withCode = new LinkedHashMap<>();
        Map<GpuCode.Kind, Integer> images = new EnumMap<>(GpuCode.Kind.class);
        Trail trail = new Trail(bytes);
        // Results are small, so no core has to wait while one large image holds up the order.
        Parallel.stream(inventory.code(), _ -> 0, Auditor::inspect, inspection -> {
            GpuCode image = inspection.image;
            trail.passed(image.offset());
            images.merge(image.kind(), 1, Integer::sum);
            inspection.damage.forEach(reason -> unread(place, image.describe() + ": " + reason));
            for (int rule = 0; rule < evidence.size(); rule++) {
                for (Evidence found : inspection.evidence.get(rule)) {
                    add(evidence.get(rule), found);
                }
            }
            for (Reading.Code function : inspection.functions) {
                if (function.isKernel()) {
                    kernels.add(image, function);
                    image.cudaCarrier().ifPresent(carrier -> withCode.putIfAbsent(image.offset(), carrier));
                }
            }
        });

        Label label = labelOf(place, bytes);
        Coverage coverage = label != null && label.isSealed() ? Coverage.of(label) : Coverage.of(withCode.values());
        ShippedFile file = new ShippedFile(place, bytes, inventory, label, coverage);
        for (int rule = 0; rule < evidence.size(); rule++) {
            conclude(Rules.ALL.get(rule), file, evidence.get(rule));
        }
        if (!images.isEmpty() || label != null) {
            List<Kernel> listed = withKernels ? kernels.withGraphs() : List.of();
            files.add(new FileReport(place, bytes.size(), images, label, coverage, kernels.size(), listed));
        }
    }

    private static void add(Map<String, Evidence> bySubject, Evidence evidence) {
        bySubject.merge(evidence.subject(), evidence, Evidence::merge);
    }

    private static Inspection inspect(GpuCode image) {
        List<List<Evidence>> evidence = new ArrayList<>();
        Set<String> damage = new LinkedHashSet<>();
        List<Reading.Code> functions = List.of();
        Reading reading;
        try {
            reading = Reading.of(image);
            functions = reading.functions();
        } catch (BadInputException e) {
            damage.add(String.valueOf(e.getMessage()));
            reading = new OpaqueReading(image);
        }
        for (Rule rule : Rules.ALL) {
            List<Evidence> found = new ArrayList<>();
            evidence.add(found);
            try {
                rule.inspect(reading, found::add);
            } catch (BadInputException e) {
                damage.add(String.valueOf(e.getMessage()));
            }
        }
        return new Inspection(image, functions, evidence, damage);
    }

    private void conclude(Rule rule, ShippedFile file, Map<String, Evidence> evidence) {
        try {
            rule.inspect(file, found -> add(evidence, found));
        } catch (BadInputException e) {
            unread(file.place(), String.valueOf(e.getMessage()));
        }
        if (!evidence.isEmpty()) {
            findings.addAll(rule.conclude(file, List.copyOf(evidence.values())));
        }
    }

    private @Nullable Label labelOf(Place place, Bytes bytes) {
        try {
            return Cubin.isCubin(bytes) ? null : Label.of(bytes).orElse(null);
        } catch (BadInputException e) {
            unread(place, String.valueOf(e.getMessage()));
            return null;
        }
    }

    Audit result(List<Path> inputs) {
        unread.forEach((place, reasons) -> findings.add(UnreadRule.finding(place, reasons)));
        List<Rule.About> order = Rules.descriptions();
        findings.sort(Comparator.comparing(Finding::severity)
                .reversed()
                .thenComparingInt(finding -> order.indexOf(finding.rule())));
        return new Audit(inputs, filesRead, files, findings);
    }
}
