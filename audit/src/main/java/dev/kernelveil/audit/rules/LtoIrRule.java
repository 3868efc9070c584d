package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.List;
import java.util.function.Consumer;

public record LtoIrRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "lto-ir",
                Severity.HIGH,
                "LTO IR, which NVIDIA's linker turns into PTX or SASS",
                "Do the device link before shipping, or seal the linked file with 'kernelveil protect'.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image.code().kind() == GpuCode.Kind.LTO) {
            ReadableCode.reportWhole(image, found, "The names and data inside it were not examined.");
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(
                file,
                count(file.imageCount(GpuCode.Kind.LTO), "LTO IR image") + ", which nvlink turns into readable code",
                evidence);
    }
}
