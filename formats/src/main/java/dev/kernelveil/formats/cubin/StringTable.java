package dev.kernelveil.formats.cubin;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * A cubin's string table, built anew from the names that are still used. Call prototypes, which start with '#', stay
 * at their offsets, because .nv.prototype and .nv.callgraph point at them.
 */
final class StringTable {
    private final Bytes old;
    private final Deque<Span> prototypes = new ArrayDeque<>();
    private final ByteSink strings = new ByteSink();
    private final Map<String, Integer> offsets = new HashMap<>();

    StringTable(Bytes old) {
        this.old = old;
        for (long at = 1; at < old.size(); ) {
            long end = Math.min(old.endOfString(at) + 1, old.size());
            if (old.u8(at) == '#') {
                prototypes.add(new Span(at, end));
            }
            at = end;
        }
        offsetOf("");
    }

    int offsetOf(String name) {
        return offsets.computeIfAbsent(name, _ -> {
            while (!prototypes.isEmpty()
                    && strings.size() + name.length() >= prototypes.getFirst().start()) {
                placePrototype();
            }
            return strings.addString(name);
        });
    }

    private void placePrototype() {
        Span prototype = prototypes.removeFirst();
        strings.grow(prototype.start() - strings.size());
        strings.add(old.slice(prototype));
    }

    Bytes bytes() {
        while (!prototypes.isEmpty()) {
            placePrototype();
        }
        return strings.bytes();
    }
}
