package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.keys.VendorSecret;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public record VendorSecretRule() implements Rule {
    private static final int LONGEST = 128;

    @Override
    public About about() {
        return new About(
                "vendor-secret",
                Severity.HIGH,
                "A kernelveil vendor secret",
                "Remove it. If the package has left the company, make a new secret and protect everything again.");
    }

    @Override
    public List<String> markers() {
        return List.of(VendorSecret.MARKER);
    }

    /** The evidence never holds the secret, since reports end up in CI logs. */
    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        for (long mark : file.marks(VendorSecret.MARKER)) {
            Matcher secret = Pattern.compile(VendorSecret.MARKER + "\\d+-(\\p{XDigit}{64})")
                    .matcher(file.textAt(mark, LONGEST));
            if (secret.lookingAt()) {
                found.accept(Evidence.ofText(VendorSecret.parse(secret.group(1)).toString(), Evidence.at(mark), ""));
            }
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, "holds a vendor secret, which opens all that was protected with it", evidence);
    }
}
