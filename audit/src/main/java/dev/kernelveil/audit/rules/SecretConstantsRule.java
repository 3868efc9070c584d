package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.PtxReading;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.audit.secrets.KnownConstants;
import java.util.List;
import java.util.function.Consumer;

public record SecretConstantsRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "secret-constants",
                Severity.MEDIUM,
                "The constants of a known cipher or hash",
                "They lead an analyst straight to the code that handles keys. Seal the file with 'kernelveil protect'.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        for (Reading.Table table : image.tables()) {
            for (String algorithm : KnownConstants.algorithmsInTable(table.bytes())) {
                found.accept(Secrets.inTable(image, table, "constants of " + algorithm));
            }
        }
        if (image instanceof PtxReading ptx) {
            ptx.immediates().forEach((function, immediates) -> {
                for (String algorithm : KnownConstants.algorithmsInCode(immediates)) {
                    String detail = Secrets.statements(immediates.stream()
                            .filter(immediate -> KnownConstants.contains(immediate.value()))
                            .toList());
                    found.accept(new Evidence(
                            "constants of " + algorithm + " in code",
                            false,
                            ptx.where(),
                            detail,
                            ptx.usersOf(function)));
                }
            });
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return Secrets.eachApart(about(), file, evidence);
    }
}
