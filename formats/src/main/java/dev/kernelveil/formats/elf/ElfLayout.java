package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfEditor.Placed;
import java.util.ArrayList;
import java.util.List;

/** Decides where in an edited file everything that is loaded will stand. */
final class ElfLayout {
    /** Content to be written at an offset. */
    record Block(long offset, Content content) {}

    private final ElfFile elf;
    private final long page;
    private final HeaderRoom room;
    private final List<Segment> loads = new ArrayList<>();
    private final List<Section> sections = new ArrayList<>();
    private final List<Block> blocks = new ArrayList<>();
    private long end;

    ElfLayout(ElfFile elf, long page, List<Span> cuts, HeaderRoom room, List<Section> inPlace, List<Placed> appended) {
        this.elf = elf;
        this.page = page;
        this.room = room;
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD) {
                for (Span piece : segment.addresses().without(cuts)) {
                    placePiece(segment, piece, inPlace);
                }
            }
        }
        for (Section section : inPlace) {
            long address = section.address() + room.distanceOf(section.index());
            sections.add(section.placed(address, offsetOf(address), section.size()));
        }
        for (int i = 0; i < appended.size(); i++) {
            Placed part = appended.get(i);
            placeAppended(part, i > 0 && shareSegment(sections.getLast(), part.header()));
        }
    }

    static boolean shareSegment(Section one, Section other) {
        return segmentFlags(one) == segmentFlags(other);
    }

    private static int segmentFlags(Section section) {
        return Segment.READ
                | (section.is(Section.WRITABLE) ? Segment.WRITE : 0)
                | (section.is(Section.EXECUTABLE) ? Segment.EXECUTE : 0);
    }

    private void placePiece(Segment segment, Span piece, List<Section> inPlace) {
        // At a cut, the piece ends with its outermost sections, as the tools that rebuild segments expect.
        long start = piece.start() == segment.address() ? piece.start() : piece.end();
        long stop = piece.end() == segment.addresses().end() ? piece.end() : piece.start();
        long alignment = loads.isEmpty() ? Math.max(segment.alignment(), page) : page;
        for (Section section : inPlace) {
            if (piece.contains(section.addresses())) {
                start = Math.min(start, section.address());
                stop = Math.max(stop, section.addresses().end());
                alignment = Math.max(alignment, section.alignment());
            }
        }
        if (start >= stop) {
            return;
        }
        long stored = Math.clamp(segment.storedAddresses().end() - start, 0, stop - start);
        long offset = end + Math.floorMod(start - end, alignment);
        loads.add(new Segment(Segment.LOAD, segment.flags(), offset, start, stored, stop - start, alignment));
        if (stored > 0) {
            blocks.add(new Block(offset, new Content.Original(Span.of(elf.offsetOf(start), stored))));
            end = offset + stored;
        }
    }

    private void placeAppended(Placed part, boolean continuesSegment) {
        Section header = part.header();
        Segment segment = continuesSegment
                ? loads.removeLast()
                : new Segment(Segment.LOAD, 0, Layout.alignUp(end, page), header.address(), 0, 0, 0);
        long offset = segment.offset() + header.address() - segment.address();
        long size = header.addresses().end() - segment.address();
        boolean stored = header.type() != Section.NOBITS;
        loads.add(new Segment(
                Segment.LOAD,
                segmentFlags(header),
                segment.offset(),
                segment.address(),
                stored ? size : segment.fileSize(),
                size,
                page));
        sections.add(header.placed(header.address(), offset, header.size()));
        blocks.add(new Block(offset, part.content()));
        end = stored ? offset + header.size() : offset;
    }

    private long offsetOf(long address) {
        Segment holder = loads.getFirst();
        for (Segment load : loads) {
            holder = load.address() <= address ? load : holder;
        }
        return holder.offset() + Math.clamp(address - holder.address(), 0, holder.fileSize());
    }

    /** Where an address of the original has moved to. Only notes and the dynamic linker's tables move. */
    long moved(long address) {
        for (Section section : room.slid().keySet()) {
            if (section.addresses().contains(address)) {
                return address + room.distanceOf(section.index());
            }
        }
        for (Section evicted : room.evicted()) {
            for (Section section : sections) {
                if (section.index() == evicted.index() && evicted.addresses().contains(address)) {
                    return address - evicted.address() + section.address();
                }
            }
        }
        return address;
    }

    List<Segment> segments() {
        long others =
                elf.segments().stream().filter(s -> s.type() != Segment.LOAD).count();
        long tableSize = (others + loads.size()) * Segment.BYTES;
        List<Segment> segments = new ArrayList<>();
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD) {
                if (!segments.contains(loads.getFirst())) {
                    segments.addAll(loads);
                }
            } else if (segment.type() == Segment.PROGRAM_HEADERS) {
                long address = elf.addressOf(ElfFile.HEADER_BYTES);
                segments.add(new Segment(
                        segment.type(),
                        segment.flags(),
                        ElfFile.HEADER_BYTES,
                        address,
                        tableSize,
                        tableSize,
                        segment.alignment()));
            } else if (segment.address() == 0) {
                segments.add(segment);
            } else {
                long address = moved(segment.address());
                segments.add(segment.placed(offsetOf(address), address));
            }
        }
        return segments;
    }

    HeaderRoom room() {
        return room;
    }

    List<Section> sections() {
        return sections;
    }

    List<Block> blocks() {
        return blocks;
    }

    long end() {
        return end;
    }
}
