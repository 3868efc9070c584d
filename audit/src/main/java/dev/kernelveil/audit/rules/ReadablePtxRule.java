package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.CubinReading;
import dev.kernelveil.audit.image.Excerpts;
import dev.kernelveil.audit.image.OpaqueReading;
import dev.kernelveil.audit.image.PtxReading;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

public record ReadablePtxRule() implements Rule {
    @Override
    public About about() {
        return new About("readable-ptx", Severity.HIGH, "PTX that anyone can print", ReadableCode.SEAL);
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        switch (image) {
            case PtxReading _ -> ReadableCode.report(image, found);
            case CubinReading cubin
            when cubin.embeddedPtx().size() > 0 ->
                found.accept(Evidence.ofText(
                        "PTX in the debug data of a cubin", image.where(), Excerpts.of(cubin.embeddedPtx())));
            case OpaqueReading _
            when image.code().kind() == GpuCode.Kind.PTX -> ReadableCode.reportWhole(image, found, "");
            default -> {}
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        long images = file.imageCount(GpuCode.Kind.PTX);
        long functions = evidence.stream().filter(Evidence::isSymbol).count();
        return one(
                file,
                images == 0
                        ? "the debug data of its cubins holds their PTX as text"
                        : count(images, "PTX image") + " with " + count(functions, "function") + ", as text",
                evidence.stream()
                        .sorted(Comparator.comparing(one -> !one.isSymbol()))
                        .toList());
    }
}
