package dev.kernelveil.protect.seal;

import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Segment;
import dev.kernelveil.keys.SealIndex.Region;
import java.util.ArrayList;
import java.util.List;

/** Works out which read-only pages the loader has to write to, and what protection they get back. */
final class InPlaceRegions {
    private InPlaceRegions() {}

    static List<Region> of(ElfFile elf, List<Span> images) {
        List<Span> writable = new ArrayList<>();
        List<Span> lockedAfterRelocation = new ArrayList<>();
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD && (segment.flags() & Segment.WRITE) != 0) {
                writable.add(pagesOf(segment.addresses()));
            } else if (segment.type() == Segment.RELRO) {
                lockedAfterRelocation.add(new Span(
                        pageStart(segment.address()),
                        pageStart(segment.addresses().end())));
            }
        }
        writable = Span.joined(writable, 0).stream()
                .flatMap(pages -> pages.without(lockedAfterRelocation).stream())
                .toList();
        // Only pages that hold code become executable again: hardened systems forbid it for pages that were written.
        List<Span> code = Span.joined(
                elf.sections().stream()
                        .filter(section -> section.is(Section.EXECUTABLE))
                        .map(section -> pagesOf(section.addresses()))
                        .toList(),
                0);

        List<Region> regions = new ArrayList<>();
        for (Span pages :
                Span.joined(images.stream().map(InPlaceRegions::pagesOf).toList(), 0)) {
            for (Span readOnly : pages.without(writable)) {
                List<Span> data = readOnly.without(code);
                data.forEach(part -> regions.add(new Region(part, false)));
                readOnly.without(data).forEach(part -> regions.add(new Region(part, true)));
            }
        }
        return regions;
    }

    private static Span pagesOf(Span span) {
        return new Span(pageStart(span.start()), Layout.alignUp(span.end(), Segment.PAGE));
    }

    private static long pageStart(long address) {
        return address & -Segment.PAGE;
    }
}
