package dev.kernelveil.protect.obfuscate;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Numbers registers so that two of one size share a number only if they are never needed at the same time. */
final class Slots {
    private record Span(int first, int last) {}

    private final Map<String, Span> spans = new TreeMap<>();
    private final Body body;

    Slots(Body body) {
        this.body = body;
    }

    /** {@code pred}, {@code b16}, {@code b32} or {@code b64}. */
    static String kindOf(Body body, String register) {
        String type = body.typeOf(register);
        return type.equals("pred") ? type : "b" + Body.bitsOf(type);
    }

    void need(String register, int place) {
        spans.merge(
                register,
                new Span(place, place),
                (old, _) -> new Span(Math.min(old.first, place), Math.max(old.last, place)));
    }

    /** Each register's slot, as its kind and a number. */
    Map<String, String> assign() {
        Map<String, String> slots = new TreeMap<>();
        Map<String, List<Integer>> busyUntil = new HashMap<>();
        spans.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().first))
                .forEach(entry -> {
                    String kind = kindOf(body, entry.getKey());
                    List<Integer> ends = busyUntil.computeIfAbsent(kind, _ -> new ArrayList<>());
                    int free = 0;
                    while (free < ends.size() && ends.get(free) >= entry.getValue().first) {
                        free++;
                    }
                    if (free == ends.size()) {
                        ends.add(0);
                    }
                    ends.set(free, entry.getValue().last);
                    slots.put(entry.getKey(), kind + " " + free);
                });
        return slots;
    }
}
