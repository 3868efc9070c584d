package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.LaunchCheck;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import java.util.List;
import java.util.function.Consumer;

public record FailsOpenRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "fails-open",
                Severity.MEDIUM,
                "A launch can fail unnoticed",
                "Call cudaGetLastError after each launch, and start any result that guards something from 'refused'.");
    }

    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        String gaps = file.coverage().gaps();
        if (!gaps.isEmpty() && file.launchCheck().answer() == LaunchCheck.Answer.NEVER_ASKS) {
            String detail = "On " + gaps
                    + ", a launch does nothing, and the next cudaMemcpy returns stale data without an error."
                    + "\nA key check whose result starts as 'accepted' accepts any input there.";
            found.accept(Evidence.ofText(file.launchCheck().reason(), "host code", detail));
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(
                file,
                "never asks for a launch error, so it fails open on "
                        + file.coverage().gaps(),
                evidence);
    }
}
