package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Identifiers;
import dev.kernelveil.formats.host.Program;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** The identifiers that the host's own code and data will still show after protection. */
final class HostText {
    private static final long WORD = 0;
    private static final long WHOLE_STRING = 1;

    private static final long WORTH_A_THREAD = 1 << 20;

    private final List<LongMap> parts;

    HostText(LinkedBinary binary) {
        Program program = binary.program();
        List<Span> rewritten = new ArrayList<>();
        binary.modules().forEach(module -> rewritten.add(module.carrier().span()));
        for (Span freed : binary.registeredNames().freedBy(_ -> true)) {
            rewritten.add(Span.of(program.offsetOf(freed.start()), freed.size()));
        }
        program.areas().stream().filter(Area::holdsLinkerNotes).forEach(area -> rewritten.add(area.offsets()));
        rewritten.sort(null);
        // The largest sections are searched side by side, and the thousands that an object may have together.
        List<List<Span>> work = new ArrayList<>(List.of(new ArrayList<>()));
        for (Span span : program.textOffsets()) {
            if (span.size() > WORTH_A_THREAD) {
                work.add(span.without(rewritten));
            } else {
                work.getFirst().addAll(span.without(rewritten));
            }
        }
        parts = Parallel.map(work, spans -> identifiersIn(program.bytes(), spans));
    }

    private static LongMap identifiersIn(Bytes bytes, List<Span> spans) {
        LongMap found = new LongMap();
        for (Span span : spans) {
            Identifiers.scan(bytes, span, (offset, length, hash) -> {
                boolean starts = offset == span.start() || bytes.u8(offset - 1) < ' ' || bytes.u8(offset - 1) > '~';
                boolean ends = bytes.has(offset + length, 1) && bytes.u8(offset + length) == 0;
                found.put(hash, Math.max(found.get(hash), starts && ends ? WHOLE_STRING : WORD));
            });
        }
        return found;
    }

    private long find(String name) {
        long hash = Identifiers.hash(name);
        long best = LongMap.ABSENT;
        for (LongMap part : parts) {
            best = Math.max(best, part.get(hash));
        }
        return best;
    }

    /** Whether the name is a string of its own, as a lookup by name would need it. */
    boolean holdsString(String name) {
        return find(name) == WHOLE_STRING;
    }

    boolean mentions(String name) {
        return find(name) != LongMap.ABSENT;
    }

    void forEachString(LongConsumer visitor) {
        parts.forEach(part -> part.forEach((hash, kind) -> {
            if (kind == WHOLE_STRING) {
                visitor.accept(hash);
            }
        }));
    }

    void forEachWord(LongConsumer visitor) {
        parts.forEach(part -> part.forEach((hash, _) -> visitor.accept(hash)));
    }
}
