package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.host.Identifiers;
import java.util.ArrayList;
import java.util.List;

/** The identifiers that the host's own code and data will still show after protection. */
final class HostText {
    private static final long WORD = 0;
    private static final long WHOLE_STRING = 1;

    private final List<LongMap> parts;

    HostText(LinkedBinary binary) {
        ElfFile elf = binary.elf();
        List<Span> rewritten = new ArrayList<>();
        binary.modules().forEach(module -> rewritten.add(module.carrier().span()));
        for (Span freed : binary.registeredNames().freedBy(_ -> true)) {
            rewritten.add(Span.of(elf.offsetOf(freed.start()), freed.size()));
        }
        rewritten.sort(null);
        List<List<Span>> work = new ArrayList<>();
        for (Section section : elf.sections()) {
            boolean isTable = section.type() != Section.PROGBITS && section.type() != Section.NOTE;
            if (section.hasContent() && !isTable && !HostStrip.removes(section)) {
                work.add(section.offsets().without(rewritten));
            }
        }
        work.add(List.of(new Span(elf.end(), elf.bytes().size())));
        parts = Parallel.map(work, spans -> identifiersIn(elf.bytes(), spans));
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
}
