package dev.kernelveil.protect.names;

import java.util.Map;
import java.util.Optional;

/** What other files need of the names in the one that is being protected. */
public interface Neighbours {
    /** A file that may look the name up. */
    Optional<String> namerOf(String name);

    /** A file that needs the symbol exported under its present name. */
    Optional<String> importerOf(String symbol);

    /** The launch stubs that get a new name in every file that exports or imports them, and that name. */
    default Map<String, String> sharedStubs() {
        return Map.of();
    }
}
