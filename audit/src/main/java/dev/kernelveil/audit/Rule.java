package dev.kernelveil.audit;

import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.archive.Place;
import java.util.List;
import java.util.function.Consumer;

/** One kind of leak. A new rule is a file in {@code rules}, a row in {@link Rules} and a section of docs/audit.md. */
public interface Rule {
    record About(String id, Severity severity, String title, String fix) {
        public Finding finding(Place place, String message, List<Evidence> evidence) {
            return new Finding(this, severity, place, message, evidence);
        }
    }

    About about();

    /** Texts of four bytes or more that the scan of each file is to look for; see {@link ShippedFile#marks}. */
    default List<String> markers() {
        return List.of();
    }

    /** Called for each image, from any thread. */
    default void inspect(Reading image, Consumer<Evidence> found) {}

    /** Called for each file, after its images. */
    default void inspect(ShippedFile file, Consumer<Evidence> found) {}

    /** Called if there is evidence, with each subject once. */
    List<Finding> conclude(ShippedFile file, List<Evidence> evidence);

    default List<Finding> one(ShippedFile file, String message, List<Evidence> evidence) {
        return List.of(about().finding(file.place(), message, evidence));
    }
}
