package dev.kernelveil.audit.rules;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.cubin.ToolchainNames;
import dev.kernelveil.formats.text.SourcePath;
import dev.kernelveil.keys.Alias;
import java.util.List;
import java.util.function.Consumer;

public record AssertTextRule() implements Rule {
    @Override
    public About about() {
        return new About(
                "assert-text",
                Severity.MEDIUM,
                "Conditions and signatures in device asserts",
                "Build with -DNDEBUG, or seal the file with 'kernelveil protect'.");
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image.tables().isEmpty() || !image.refersTo("__assertfail")) {
            return;
        }
        for (Reading.Table table : image.tables()) {
            if (isCompilerMade(table.symbol())) {
                table.text()
                        .filter(AssertTextRule::isCode)
                        .ifPresent(text -> found.accept(Evidence.ofText(text, image.where(), "")));
            }
        }
    }

    /** Renaming leaves the names of literals alone, so this holds for a protected file too. */
    static boolean isCompilerMade(String symbol) {
        return ToolchainNames.contains(symbol) || symbol.contains("__PRETTY_FUNCTION__") || symbol.contains("__func__");
    }

    /** Not a format for printf, and not what protect has left in place of a path or signature. */
    private static boolean isCode(String text) {
        return text.length() > 1 && !text.endsWith("\n") && !Alias.isStandIn(text) && !SourcePath.isOne(text);
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, count(evidence.size(), "piece") + " of source in the messages of device asserts", evidence);
    }
}
