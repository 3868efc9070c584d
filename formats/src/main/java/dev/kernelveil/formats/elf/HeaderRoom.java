package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Layout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * How the start of a file makes room for more program headers, which {@code strip} accepts nowhere else. The notes
 * slide forward by {@code distance}, since a core dump finds the build id only in the first page. The dynamic
 * linker's tables that are then in the way are evicted to the end.
 */
record HeaderRoom(List<Section> slid, long distance, List<Section> evicted) {
    static HeaderRoom plan(ElfFile elf, int segmentCount) {
        List<Section> sections = new ArrayList<>();
        for (Section section : elf.sections()) {
            if (section.hasContent() && section.is(Section.LOADED)) {
                sections.add(section);
            }
        }
        sections.sort(Comparator.comparingLong(Section::offset));
        long needed = ElfFile.HEADER_BYTES + (long) segmentCount * Segment.BYTES;
        List<Section> slid = new ArrayList<>();
        long distance = 0;
        if (!sections.isEmpty() && sections.getFirst().offset() < needed) {
            distance = Layout.alignUp(needed - sections.getFirst().offset(), 16);
            while (!sections.isEmpty() && slides(sections.getFirst())) {
                slid.add(sections.removeFirst());
                needed = slid.getLast().offsets().end() + distance;
            }
        }
        List<Section> evicted = new ArrayList<>();
        List<DynamicTag> tags = DynamicTag.of(elf);
        for (Section section : sections) {
            if (section.offset() < needed) {
                if (tags.stream().noneMatch(tag -> tag.locatesTable(section.address()))) {
                    throw noRoom(section.name() + " is in the way");
                }
                evicted.add(section);
            }
        }
        long first = elf.addressOf(0);
        if (first < 0 || elf.addressOf(needed - 1) != first + needed - 1) {
            throw noRoom("its first segment does not hold them");
        }
        return new HeaderRoom(slid, distance, evicted);
    }

    private static boolean slides(Section section) {
        return section.type() == Section.NOTE || section.name().equals(".interp");
    }

    private static BadInputException noRoom(String cause) {
        return new BadInputException("cannot add program headers: " + cause
                + "; protect the file as the linker left it, before other tools rewrite it");
    }
}
