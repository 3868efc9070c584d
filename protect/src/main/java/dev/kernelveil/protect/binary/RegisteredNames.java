package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Program.Reference;
import dev.kernelveil.formats.host.Registrations;
import dev.kernelveil.formats.host.Registrations.NameUse;
import dev.kernelveil.formats.host.Registrations.Registration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The host's strings that name kernels and variables to the runtime. Linkers merge equal strings and store one as the
 * tail of another, so a string's bytes may also belong to a message or to a lookup by name.
 */
public final class RegisteredNames {
    /** Fewer printable bytes before a string are taken for the end of a number. */
    private static final int SHORTEST_TEXT = 4;

    /** A longer run of printable bytes with no letter in it is a table of small numbers. */
    private static final int LONGEST_WITHOUT_LETTERS = 64;

    private static final int ESCAPE = 0x1b;

    private final Program program;
    private final Map<Long, String> strings = new TreeMap<>();
    private final NavigableSet<Long> usedOtherwise = new TreeSet<>();

    RegisteredNames(Program program, Registrations registrations, List<Reference> references) {
        this.program = program;
        Set<Long> sites = new HashSet<>();
        for (Registration registration : registrations.all()) {
            for (NameUse use : registration.uses()) {
                strings.put(use.string(), registration.name());
                if (use.site() == null) {
                    usedOtherwise.add(use.string());
                } else {
                    sites.addAll(use.site().words());
                }
            }
        }
        for (Reference reference : references) {
            if (!sites.contains(reference.from()) && (reference.certain() || strings.containsKey(reference.target()))) {
                usedOtherwise.add(reference.target());
            }
        }
    }

    /** Each string, with the text that it is the tail of. */
    static List<Span> strings(Program program, Registrations registrations) {
        List<Span> spans = new ArrayList<>();
        for (Registration registration : registrations.all()) {
            for (NameUse use : registration.uses()) {
                spans.add(new Span(
                        startOfText(program, use.string()),
                        use.string() + registration.name().length()));
            }
        }
        return spans;
    }

    private static long startOfText(Program program, long address) {
        Bytes bytes = program.bytes();
        long offset = program.offsetOf(address);
        long start = offset;
        while (start > 0 && canBeText(bytes.u8(start - 1))) {
            start--;
        }
        boolean isTable = offset - start > LONGEST_WITHOUT_LETTERS
                && bytes.text(start, offset - start).chars().allMatch(c -> c < 'A');
        return isTable ? address : address - (offset - start);
    }

    /** Generous, since a message may be in any encoding; the bytes left out are what ends a jump table. */
    private static boolean canBeText(int value) {
        return (value >= ' ' && value != 0x7f && value < 0xfd) || Character.isWhitespace(value) || value == ESCAPE;
    }

    private boolean followsPlainText(long address, long start) {
        return address - start >= SHORTEST_TEXT
                && program.at(Span.of(address - SHORTEST_TEXT, SHORTEST_TEXT))
                        .text(0, SHORTEST_TEXT)
                        .chars()
                        .allMatch(c -> c < 0x80);
    }

    /** The names whose string other code uses too. */
    Set<String> usedByOtherCode() {
        Set<String> names = new HashSet<>();
        strings.forEach((address, name) -> {
            if (usedOtherwise.contains(address)) {
                names.add(name);
            }
        });
        return names;
    }

    /** The addresses that nothing needs any more once the names that {@code renamed} accepts are registered anew. */
    public List<Span> freedBy(Predicate<String> renamed) {
        NavigableSet<Long> needed = new TreeSet<>(usedOtherwise);
        strings.forEach((address, name) -> {
            if (!renamed.test(name)) {
                needed.add(address);
            }
        });
        List<Span> freed = new ArrayList<>();
        strings.forEach((address, name) -> {
            long start = startOfText(program, address);
            Long firstNeeded = needed.ceiling(start);
            // A longer text that nothing is known to use may be used in a way that was not seen.
            boolean unexplained = followsPlainText(address, start) && !strings.containsKey(start);
            long end = Math.min(address + name.length(), firstNeeded == null ? Long.MAX_VALUE : firstNeeded);
            if (end > address && !unexplained) {
                freed.add(new Span(address, end));
            }
        });
        return Span.joined(freed, 0);
    }
}
