package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Layout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How the start of a file makes room for more program headers, which {@code strip} accepts nowhere else. The notes and
 * the dynamic linker's tables that stand there are packed anew, and as few tables as possible are evicted to the end.
 * The notes stay, since a core dump finds the build id only in the first page.
 *
 * @param slid how far each section that stays near the start moves
 */
record HeaderRoom(Map<Section, Long> slid, List<Section> evicted) {
    static HeaderRoom plan(ElfFile elf, int segmentCount) {
        long needed = ElfFile.HEADER_BYTES + (long) segmentCount * Segment.BYTES;
        Segment first = elf.segments().stream()
                .filter(segment -> segment.type() == Segment.LOAD)
                .findFirst()
                .filter(segment -> segment.offset() == 0)
                .orElseThrow(() -> noRoom("its first segment does not hold them"));
        List<Section> sections = elf.sections().stream()
                .filter(section -> section.hasContent()
                        && section.is(Section.LOADED)
                        && first.offsets().contains(section.offsets()))
                .sorted(Comparator.comparingLong(Section::offset))
                .toList();
        List<DynamicTag> tags = DynamicTag.of(elf);
        List<Section> movable = sections.stream()
                .takeWhile(section ->
                        isPinnedToStart(section) || tags.stream().anyMatch(tag -> tag.locatesTable(section.address())))
                .toList();
        long limit =
                movable.size() < sections.size() ? sections.get(movable.size()).offset() : first.fileSize();

        List<Section> evicted = new ArrayList<>();
        while (true) {
            Map<Section, Long> slid = new LinkedHashMap<>();
            long excess = pack(movable, evicted, needed, slid) - limit;
            if (excess <= 0) {
                return new HeaderRoom(slid, evicted);
            }
            evicted.add(movable.stream()
                    .filter(section -> !isPinnedToStart(section) && !evicted.contains(section))
                    .min(Comparator.comparing((Section section) -> section.type() == Section.STRTAB)
                            .thenComparingLong(section -> section.size() >= excess ? section.size() : Long.MAX_VALUE))
                    .orElseThrow(() -> noRoom("nothing at its start can be moved")));
        }
    }

    /** No gap is left before the dynamic strings: patchelf would move .dynamic into it, where it is read-only. */
    private static long pack(List<Section> movable, List<Section> evicted, long start, Map<Section, Long> slid) {
        long end = start;
        boolean pastStrings = movable.stream().noneMatch(section -> section.type() == Section.STRTAB);
        for (Section section : movable) {
            if (!evicted.contains(section)) {
                long offset = Math.max(Layout.alignUp(end, section.alignment()), pastStrings ? section.offset() : 0);
                if (offset != section.offset()) {
                    slid.put(section, offset - section.offset());
                }
                end = offset + section.size();
            }
            pastStrings |= section.type() == Section.STRTAB;
        }
        return end;
    }

    private static boolean isPinnedToStart(Section section) {
        return section.type() == Section.NOTE || section.name().equals(".interp");
    }

    /** How far the section with this index of the original moves. */
    long distanceOf(int index) {
        return slid.entrySet().stream()
                .filter(entry -> entry.getKey().index() == index)
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    private static BadInputException noRoom(String cause) {
        return new BadInputException("cannot add program headers: " + cause
                + "; protect the file as the linker left it, before other tools rewrite it");
    }
}
