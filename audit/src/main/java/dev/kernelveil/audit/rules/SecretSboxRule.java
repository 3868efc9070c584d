package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.audit.secrets.KnownConstants;
import dev.kernelveil.audit.secrets.Permutation;
import java.util.List;
import java.util.function.Consumer;

public record SecretSboxRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "secret-sbox",
                Severity.HIGH,
                "An S-box or permutation that is not a published one",
                "If the table is meant to be secret, treat it as public: use a standard cipher, with a key that is not in the file.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        for (Reading.Table table : image.tables()) {
            int entries = Permutation.scrambledEntries(table.bytes());
            if (entries > 0 && KnownConstants.algorithmsInTable(table.bytes()).isEmpty()) {
                found.accept(Secrets.inTable(image, table, "an S-box or permutation of " + entries + " entries"));
            }
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return Secrets.eachApart(about(), file, evidence);
    }
}
