package dev.kernelveil.protect.names;

import dev.kernelveil.formats.host.Program;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/** What the host side of a file with GPU code does with names, apart from registering them. */
public interface HostNames {
    List<Program> programs();

    /** Visits the {@code Identifiers.hash} of each name that it may look up. */
    void forEachLookup(LongConsumer visitor);

    /** The same for each name that will still show there, if only in a message. */
    void forEachMention(LongConsumer visitor);

    /** For each exported launch stub, the device name that it stands for, or else its own. */
    Map<String, String> exportedStubs();
}
