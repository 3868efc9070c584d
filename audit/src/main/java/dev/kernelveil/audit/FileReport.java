package dev.kernelveil.audit;

import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.keys.Label;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file that holds GPU code, or that kernelveil has protected.
 *
 * @param kernels empty unless the audit was asked for them
 */
public record FileReport(
        Place place,
        long size,
        Map<GpuCode.Kind, Integer> images,
        @Nullable Label label,
        Coverage coverage,
        int kernelCount,
        List<Kernel> kernels) {}
