package dev.kernelveil.protect.seal;

import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfProgram;
import dev.kernelveil.formats.elf.Segment;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.pe.CoffSection;
import dev.kernelveil.formats.pe.PeProgram;
import dev.kernelveil.keys.SealIndex.Protection;
import dev.kernelveil.keys.SealIndex.Region;
import java.util.ArrayList;
import java.util.List;

/** Works out which read-only pages of a linked file the loader has to write to, and what protection they get back. */
final class InPlaceRegions {
    private InPlaceRegions() {}

    static List<Region> of(Program program, List<Span> images) {
        long largestPage = program instanceof ElfProgram elf ? elf.pageSize() : Segment.PAGE;
        // Only pages that hold code become executable again: hardened systems forbid it for pages that were written.
        List<Span> code = pagesOf(
                program.areas().stream()
                        .filter(area -> area.kind() == Area.Kind.CODE)
                        .map(Area::addresses)
                        .toList(),
                largestPage);
        List<Span> writable = writablePages(program, Segment.PAGE);
        List<Span> writableWithLargePages = writablePages(program, largestPage);

        List<Region> regions = new ArrayList<>();
        for (Span pages : pagesOf(images, Segment.PAGE)) {
            for (Span part : pages.without(writable)) {
                List<Span> readOnly = part.without(writableWithLargePages);
                part.without(readOnly).forEach(span -> regions.add(new Region(span, Protection.READ_WRITE)));
                for (Span span : readOnly) {
                    List<Span> data = span.without(code);
                    data.forEach(rest -> regions.add(new Region(rest, Protection.READ)));
                    span.without(data).forEach(rest -> regions.add(new Region(rest, Protection.READ_EXECUTE)));
                }
            }
        }
        return regions;
    }

    /** The dynamic linker locks part of the data once it is relocated, up to the last whole page. */
    private static List<Span> writablePages(Program program, long page) {
        List<Span> writable = new ArrayList<>();
        List<Span> locked = new ArrayList<>();
        if (program instanceof ElfProgram elf) {
            for (Segment segment : elf.elf().segments()) {
                if (segment.type() == Segment.LOAD && (segment.flags() & Segment.WRITE) != 0) {
                    writable.add(segment.addresses());
                } else if (segment.type() == Segment.RELRO) {
                    locked.add(new Span(
                            segment.address() & -page, segment.addresses().end() & -page));
                }
            }
        } else if (program instanceof PeProgram pe) {
            pe.pe().coff().sections().stream()
                    .filter(section -> section.is(CoffSection.WRITABLE))
                    .forEach(section -> writable.add(Span.of(pe.base() + section.address(), section.memorySize())));
        }
        return pagesOf(writable, page).stream()
                .flatMap(pages -> pages.without(locked).stream())
                .toList();
    }

    private static List<Span> pagesOf(List<Span> spans, long page) {
        return Span.joined(
                spans.stream()
                        .map(span -> new Span(span.start() & -page, Layout.alignUp(span.end(), page)))
                        .toList(),
                0);
    }
}
