package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.audit.image.SpirvReading;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.List;
import java.util.function.Consumer;

public record ReadableSpirvRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "readable-spirv",
                Severity.HIGH,
                "SPIR-V, which decompiles to source",
                "Protect the binary that holds it, or seal a loose module with an output named .h, .py or .java.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image instanceof SpirvReading) {
            ReadableCode.reportFunctionsOrWhole(image, found);
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(
                file, count(file.imageCount(GpuCode.Kind.SPIRV), "SPIR-V module") + ", ready to decompile", evidence);
    }
}
