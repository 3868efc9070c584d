package dev.kernelveil.audit;

import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Scanner;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** What an outsider can learn from some files and folders. The findings come most severe first. */
public record Audit(List<Path> inputs, long filesRead, List<FileReport> files, List<Finding> findings) {
    /**
     * Reads the inputs and applies every rule.
     *
     * @param withKernels whether to list each kernel with its control-flow graph, which takes a second pass
     * @throws BadInputException if an input cannot be opened; whatever inside one cannot be read is a finding
     */
    public static Audit of(List<Path> inputs, boolean withKernels) {
        Auditor auditor = new Auditor(withKernels);
        List<String> markers =
                Rules.ALL.stream().flatMap(rule -> rule.markers().stream()).toList();
        Walker walker = new Walker(new Scanner(markers), auditor);
        inputs.forEach(walker::walk);
        return auditor.result(inputs);
    }

    public int kernelCount() {
        return files.stream().mapToInt(FileReport::kernelCount).sum();
    }

    public Map<GpuCode.Kind, Integer> images() {
        Map<GpuCode.Kind, Integer> images = new EnumMap<>(GpuCode.Kind.class);
        files.forEach(file -> file.images().forEach((kind, number) -> images.merge(kind, number, Integer::sum)));
        return images;
    }
}
