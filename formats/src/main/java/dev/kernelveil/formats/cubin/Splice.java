package dev.kernelveil.formats.cubin;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Replaces sections of a cubin with content of another size. All the rest moves as it is, gaps and sections that
 * share their bytes included, and keeps its alignment.
 */
final class Splice {
    private static final long LARGEST_ALIGNMENT = 1 << 16;

    /** Old offsets, and what stands for them at {@code newOffset}. */
    private record Run(Span old, long newOffset, Bytes content) {}

    private final ElfFile elf;
    private final List<Run> runs = new ArrayList<>();
    private final long[] runStarts;
    private long newEnd;

    Splice(ElfFile elf, Map<Integer, Bytes> replacements) {
        this.elf = elf;
        long alignment = Long.BYTES;
        TreeMap<Long, Bytes> replaced = new TreeMap<>();
        List<Span> kept = new ArrayList<>(List.of(Span.of(0, ElfFile.HEADER_BYTES), elf.sectionTable()));
        kept.add(elf.segments().isEmpty() ? new Span(0, 0) : elf.segmentTable());
        for (Section section : elf.sections()) {
            Bytes replacement = replacements.get(section.index());
            if (Cubin.isStored(section) && replacement != null) {
                replaced.put(section.offset(), replacement);
            } else if (Cubin.isStored(section)) {
                kept.add(section.offsets());
                alignment = Math.max(alignment, Math.min(section.alignment(), LARGEST_ALIGNMENT));
            } else if (replacement != null && replacement.size() > 0) {
                throw new BadInputException("damaged: a string table is empty");
            }
        }
        // A run ends only at a replaced section. The padding around that goes too: it may hold stale names.
        long runStart = 0;
        long runEnd = 0;
        for (Span span : Span.joined(kept, 0)) {
            Long next = replaced.ceilingKey(runEnd);
            if (next != null && next < span.start()) {
                addKept(new Span(runStart, runEnd), alignment);
                replaced.subMap(runEnd, span.start()).forEach(this::addReplacement);
                runStart = span.start();
            }
            if (!replaced.subMap(span.start(), span.end()).isEmpty()) {
                throw new BadInputException("damaged: its sections overlap");
            }
            runEnd = span.end();
        }
        addKept(new Span(runStart, runEnd), alignment);
        replaced.tailMap(runEnd).forEach(this::addReplacement);
        runStarts = runs.stream().mapToLong(run -> run.old.start()).toArray();
    }

    private void addKept(Span old, long alignment) {
        add(new Run(
                old,
                newEnd + Math.floorMod(old.start() - newEnd, alignment),
                elf.bytes().slice(old)));
    }

    private void addReplacement(long offset, Bytes content) {
        add(new Run(new Span(offset, offset), newEnd, content));
    }

    private void add(Run run) {
        runs.add(run);
        newEnd = run.newOffset + run.content.size();
    }

    /** Where an old offset now is. One inside a replaced section or its padding gives that section's start. */
    long moved(long offset) {
        int found = Arrays.binarySearch(runStarts, offset);
        Run run = runs.get(found >= 0 ? found : Math.max(0, -found - 2));
        return run.newOffset + Math.clamp(offset - run.old.start(), 0, run.old.size());
    }

    Bytes apply() {
        Bytes result = Bytes.zeros(newEnd);
        for (Run run : runs) {
            result.put(run.newOffset, run.content);
        }
        return result;
    }
}
