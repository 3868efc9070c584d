package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.AmdReading;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.List;
import java.util.function.Consumer;

public record AmdCodeRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "amd-code",
                Severity.HIGH,
                "AMD machine code that llvm-objdump prints",
                "Strip the code objects and store them encrypted; kernelveil does not protect AMD code.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image instanceof AmdReading) {
            ReadableCode.reportFunctionsOrWhole(image, found);
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(
                file,
                count(file.imageCount(GpuCode.Kind.AMDGPU), "AMD code object") + ", ready to disassemble",
                evidence);
    }
}
