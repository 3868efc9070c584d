package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.scan.GpuCode;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;

/** Most of its findings come from the walk through the inputs, and from images that other rules could not read. */
public record UnreadRule() implements Rule {
    private static final About ABOUT = new About(
            "unread",
            Severity.HIGH,
            "Bytes that could not be read",
            "They may hold anything. Audit them before they are packed, or suppress the finding with a reason.");

    public static Finding finding(Place place, Collection<String> reasons) {
        List<Evidence> evidence =
                reasons.stream().map(reason -> Evidence.ofText(reason, "", "")).toList();
        return ABOUT.finding(place, message(evidence), evidence);
    }

    private static String message(List<Evidence> evidence) {
        return "not read: " + evidence.getFirst().subject()
                + (evidence.size() == 1 ? "" : ", and " + (evidence.size() - 1) + " more");
    }

    @Override
    public About about() {
        return ABOUT;
    }

    @Override
    public void inspect(Reading image, Consumer<Evidence> found) {
        if (image.code().kind() == GpuCode.Kind.UNKNOWN) {
            found.accept(Evidence.ofText(
                    "a fatbin entry of an unknown kind, for " + image.code().arch(), image.where(), ""));
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, message(evidence), evidence);
    }
}
