package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.image.Reading;
import java.util.function.Consumer;

/** The evidence that the rules about readable code share: each function that an image gives away. */
final class ReadableCode {
    static final String SEAL = "Seal the file with 'kernelveil protect'.";

    private ReadableCode() {}

    static void report(Reading image, Consumer<Evidence> found) {
        String where = image.where();
        boolean first = true;
        for (Reading.Code function : image.functions()) {
            found.accept(Evidence.ofSymbol(function.symbol(), where, first ? image.excerpt(function.symbol()) : ""));
            first = false;
        }
        if (first && !image.tables().isEmpty()) {
            found.accept(Evidence.ofSymbol(image.tables().getFirst().symbol(), where, "The image holds only data."));
        }
    }

    /** For an image that may have been stripped of its functions' names. */
    static void reportFunctionsOrWhole(Reading image, Consumer<Evidence> found) {
        if (image.functions().isEmpty()) {
            reportWhole(image, found, "");
        } else {
            report(image, found);
        }
    }

    /** For an image whose functions cannot be told apart. */
    static void reportWhole(Reading image, Consumer<Evidence> found, String detail) {
        found.accept(Evidence.ofText("(a whole " + image.code().label() + " image)", image.where(), detail));
    }
}
