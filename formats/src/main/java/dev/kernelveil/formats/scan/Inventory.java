package dev.kernelveil.formats.scan;

import java.util.List;

/**
 * All that one pass over a file finds, in the order of the file.
 *
 * @param damage one line for each thing that announced itself as GPU code and could not be read
 */
public record Inventory(
        List<Carrier> carriers, List<GpuCode> code, List<Embedded> embedded, List<Mark> marks, List<String> damage) {
    /** Where one of the texts stands that the caller asked for. */
    public record Mark(String text, long offset) {}

    public long fatbinCount() {
        long count = 0;
        for (Carrier carrier : carriers) {
            count += carrier instanceof Carrier.OfFatbin ? 1 : 0;
        }
        return count;
    }
}
