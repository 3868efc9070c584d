package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Coverage;
import dev.kernelveil.audit.Coverage.Status;
import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import java.util.List;
import java.util.function.Consumer;

public record GpuCoverageRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "gpu-coverage",
                Severity.LOW,
                "GPUs without machine code of their own",
                "Add SASS with nvcc's -gencode or 'kernelveil protect --arch'. Where the driver compiles PTX, it caches it in the clear.");
    }

    /** That a file lacks GPUs older than all it supports is shown in the coverage, but is no finding. */
    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        boolean supported = false;
        for (Coverage.Gpu gpu : file.coverage().gpus()) {
            supported |= gpu.status() != Status.NONE;
            String lack =
                    switch (gpu.status()) {
                        case SASS -> "";
                        case JIT -> "only JIT";
                        case PARTIAL -> "nothing in some modules";
                        case NONE -> supported && !gpu.isEmbedded() ? "nothing" : "";
                    };
            // No file can have SASS for GPUs that do not exist yet.
            if (!lack.isEmpty() && !(gpu.status() == Status.JIT && (gpu.isFuture() || gpu.isEmbedded()))) {
                found.accept(Evidence.ofText(gpu.name() + ": " + lack, "", ""));
            }
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, String.join("; ", file.coverage().summary(Status.JIT, Status.PARTIAL, Status.NONE)), evidence);
    }
}
