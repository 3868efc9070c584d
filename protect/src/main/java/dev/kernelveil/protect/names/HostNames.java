package dev.kernelveil.protect.names;

import dev.kernelveil.formats.host.Program;
import java.util.List;
import java.util.Map;

/** What the host side of a file with GPU code does with names, apart from registering them. */
public interface HostNames {
    List<Program> programs();

    boolean looksUp(String name);

    /** Whether the name will still show there, if only in a message. */
    boolean mentions(String name);

    /** For each exported launch stub, the device name that it stands for, or else its own. */
    Map<String, String> exportedStubs();
}
