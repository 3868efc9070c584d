package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.CubinReading;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.List;
import java.util.function.Consumer;

public record ReadableSassRule() implements Rule {
    @Override
    public About about() {
        return new About("readable-sass", Severity.HIGH, "Machine code that nvdisasm prints", ReadableCode.SEAL);
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image instanceof CubinReading) {
            ReadableCode.report(image, found);
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(
                file,
                count(file.imageCount(GpuCode.Kind.CUBIN), "cubin") + " with " + count(evidence.size(), "function")
                        + ", ready to disassemble",
                evidence);
    }
}
