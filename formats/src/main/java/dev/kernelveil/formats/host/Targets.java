package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Program.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The addresses that a search for references is after. */
public final class Targets {
    private static final int CHUNK = 1 << 18;

    private final long[] starts;
    private final long[] ends;
    private final Span bounds;
    private final Span constantAddresses;
    private final Bytes constants;

    public Targets(List<Span> addresses, Program program) {
        List<Span> joined = Span.joined(addresses, 0);
        starts = joined.stream().mapToLong(Span::start).toArray();
        ends = joined.stream().mapToLong(Span::end).toArray();
        bounds = joined.isEmpty() ? new Span(0, 0) : new Span(starts[0], ends[ends.length - 1]);
        constantAddresses = program.areas().stream()
                .filter(Area::holdsConstants)
                .map(Area::addresses)
                .findFirst()
                .orElse(new Span(0, 0));
        constants = program.at(constantAddresses);
    }

    /** The program's code in pieces for the cores to share, each running {@code overlap} bytes into the next. */
    public static List<Span> chunksOfCode(Program program, int overlap) {
        List<Span> chunks = new ArrayList<>();
        for (Area area : program.areas()) {
            long end = area.kind() == Area.Kind.CODE ? area.addresses().end() : 0;
            for (long at = area.addresses().start(); at < end; at += CHUNK) {
                chunks.add(new Span(at, Math.min(end, at + CHUNK + overlap)));
            }
        }
        return chunks;
    }

    public boolean contains(long address) {
        if (!bounds.contains(address)) {
            return false;
        }
        int found = Arrays.binarySearch(starts, address);
        return found >= 0 || address < ends[-found - 2];
    }

    public boolean overlaps(Span addresses) {
        int found = Arrays.binarySearch(starts, addresses.end());
        int last = found >= 0 ? found - 1 : -found - 2;
        return last >= 0 && ends[last] > addresses.start();
    }

    /** Notes that code takes an address. Clang stores a table of strings as their distances from it, so that is tried too. */
    public void addressTaken(long from, long table, List<Reference> found) {
        if (contains(table)) {
            found.add(new Reference(from, table, true));
            return;
        }
        for (long entry = table;
                table % Integer.BYTES == 0 && constantAddresses.contains(Span.of(entry, Integer.BYTES));
                entry += Integer.BYTES) {
            long target = table + constants.i32(entry - constantAddresses.start());
            if (!constantAddresses.contains(target)
                    || new Span(table, entry + Integer.BYTES).contains(target)
                    || !startsString(target - constantAddresses.start())) {
                return;
            }
            if (contains(target)) {
                found.add(new Reference(entry, target, false));
            }
        }
    }

    private boolean startsString(long offset) {
        return constants.u8(offset) >= ' '
                && constants.u8(offset) < 0x7f
                && (offset == 0 || constants.u8(offset - 1) == 0);
    }
}
