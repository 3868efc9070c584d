package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import java.util.List;
import java.util.function.Consumer;

public record CommandLinesRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "command-lines", Severity.LOW, "The compiler's command lines", "'kernelveil protect' clears them.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        for (String line : image.commandLines()) {
            found.accept(Evidence.ofText(line, image.where(), ""));
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, count(evidence.size(), "command line") + " of the GPU compiler", evidence);
    }
}
