package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import java.util.List;
import java.util.function.Consumer;

public record LineTablesRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "line-tables",
                Severity.MEDIUM,
                "Line tables and debug data",
                "Build without -lineinfo and -G, or strip them with 'kernelveil protect'.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        for (String kind : image.debugData()) {
            found.accept(Evidence.ofText(kind, image.where(), ""));
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, "debug data maps its GPU code back to source lines", evidence);
    }
}
