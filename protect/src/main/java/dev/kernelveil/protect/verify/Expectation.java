package dev.kernelveil.protect.verify;

import dev.kernelveil.protect.image.Selection;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.KeepRules;
import dev.kernelveil.protect.seal.Manifest;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What the images of a protected file are held to.
 *
 * @param selection which images may be missing or new; empty for a bare file, which does not record that
 * @param mayStay the names that the vendor was told about
 * @param registered for each name that the original registers, the name that the protected file registers
 */
public record Expectation(
        Aliases aliases, Optional<Selection> selection, Predicate<String> mayStay, Map<String, String> registered) {
    public static Expectation ofLinkedFile(Aliases aliases, Manifest manifest, Map<String, String> registered) {
        return new Expectation(aliases, Optional.of(manifest.selection()), manifest::reports, registered);
    }

    public static Expectation ofBareFile(Aliases aliases, KeepRules keep) {
        return new Expectation(aliases, Optional.empty(), keep::matches, Map.of());
    }
}
