package dev.kernelveil.formats;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Changes to a file that is too large to copy into memory. They are applied as it is written out. */
public final class Patches {
    private static final int CHUNK = 1 << 20;

    /** Without bytes, the patch is all zeros. */
    private record Patch(long size, @Nullable Bytes bytes) {
        Patch part(long from, long to) {
            return new Patch(to - from, bytes == null ? null : bytes.slice(from, to - from));
        }
    }

    private final Bytes original;
    private final NavigableMap<Long, Patch> patches = new TreeMap<>();

    public Patches(Bytes original) {
        this.original = original;
    }

    /** A later patch wins where two overlap. */
    public void put(long offset, Bytes bytes) {
        add(offset, new Patch(bytes.size(), bytes));
    }

    public void set(long base, Field field, long value) {
        put(base + field.offset(), Bytes.zeros(field.size()).set(new Field(0, field.size()), value));
    }

    public void zero(Span span) {
        add(span.start(), new Patch(span.size(), null));
    }

    private void add(long offset, Patch patch) {
        if (patch.size > 0) {
            splitAt(offset);
            splitAt(offset + patch.size);
            patches.subMap(offset, offset + patch.size).clear();
            patches.put(offset, patch);
        }
    }

    private void splitAt(long offset) {
        Map.Entry<Long, Patch> before = patches.lowerEntry(offset);
        if (before != null && offset - before.getKey() < before.getValue().size) {
            Patch whole = before.getValue();
            long cut = offset - before.getKey();
            patches.put(before.getKey(), whole.part(0, cut));
            patches.put(offset, whole.part(cut, whole.size));
        }
    }

    /** The bytes of a span with the patches applied. */
    public Bytes read(Span span) {
        Bytes bytes = original.slice(span);
        Long before = patches.floorKey(span.start());
        boolean copied = false;
        for (Map.Entry<Long, Patch> entry : patches.subMap(before == null ? span.start() : before, span.end())
                .entrySet()) {
            long from = Math.max(span.start(), entry.getKey());
            long to = Math.min(span.end(), entry.getKey() + entry.getValue().size);
            if (from < to) {
                bytes = copied ? bytes : bytes.copy();
                copied = true;
                Bytes replacement = entry.getValue().part(from - entry.getKey(), to - entry.getKey()).bytes;
                Bytes place = bytes.slice(from - span.start(), to - from);
                if (replacement == null) {
                    place.fill(0);
                } else {
                    place.put(0, replacement);
                }
            }
        }
        return bytes;
    }

    public void write(Span span, Output output) {
        for (long at = span.start(); at < span.end(); at += CHUNK) {
            output.write(read(new Span(at, Math.min(span.end(), at + CHUNK))));
        }
    }
}
