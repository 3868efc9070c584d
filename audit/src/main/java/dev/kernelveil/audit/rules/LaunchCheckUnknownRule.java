package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.LaunchCheck;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import java.util.List;
import java.util.function.Consumer;

public record LaunchCheckUnknownRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "launch-check-unknown",
                Severity.LOW,
                "It cannot be told whether failed launches are noticed",
                "Audit the linked program before it is stripped, or check its source for cudaGetLastError.");
    }

    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        String gaps = file.coverage().gaps();
        if (!gaps.isEmpty() && file.launchCheck().answer() == LaunchCheck.Answer.UNKNOWN) {
            found.accept(Evidence.ofText(file.launchCheck().reason(), "", "A launch could fail on " + gaps + "."));
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(
                file,
                "cannot tell whether it notices a failed launch: "
                        + evidence.getFirst().subject(),
                evidence);
    }
}
