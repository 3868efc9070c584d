package dev.kernelveil.formats.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;

/** A separate debug file as debuggers read it: the headers, notes, symbols and debug data, and nothing loaded. */
public final class DebugFile {
    public static final String LINK_SECTION = ".gnu_debuglink";
    public static final int LINK_ALIGNMENT = 4;

    private static final long CHUNK = 1 << 20;

    private DebugFile() {}

    /** Writes the debug file, and returns the content of the section that lets a debugger find it by name. */
    public static Bytes write(ElfFile elf, String fileName, Output output) {
        List<Bytes> parts = new ArrayList<>();
        ByteSink sectionTable = new ByteSink();
        Bytes oldTable = elf.bytes().slice(elf.sectionTable());
        long[] offsets = new long[elf.sections().size()];
        long end = ElfFile.HEADER_BYTES + elf.segmentTable().size();
        for (Section section : elf.sections()) {
            boolean kept = !section.is(Section.LOADED) || section.type() == Section.NOTE;
            Bytes content = kept ? elf.content(section) : Bytes.EMPTY;
            long offset = content.size() == 0 ? end : Layout.alignUp(end, Math.min(section.alignment(), Long.BYTES));
            parts.add(Bytes.zeros(offset - end));
            parts.add(content);
            end = offset + content.size();
            offsets[section.index()] = offset;
            sectionTable.add(section.as(section.name(), kept ? section.type() : Section.NOBITS)
                    .placed(section.address(), section.index() == 0 ? 0 : offset, section.size())
                    .encode(oldTable.get((long) section.index() * Section.BYTES, Section.NAME)));
        }
        long tableOffset = Layout.alignUp(end, Long.BYTES);
        parts.add(Bytes.zeros(tableOffset - end));
        parts.add(sectionTable.bytes());

        ByteSink headers = new ByteSink();
        headers.grow(ElfFile.HEADER_BYTES)
                .put(0, elf.bytes().slice(0, ElfFile.HEADER_BYTES))
                .set(ElfFile.SEGMENTS_OFFSET, ElfFile.HEADER_BYTES)
                .set(ElfFile.SECTIONS_OFFSET, tableOffset);
        for (Segment segment : elf.segments()) {
            Bytes header = headers.grow(Segment.BYTES).put(0, segment.encode());
            header.set(Segment.OFFSET, 0).set(Segment.FILE_SIZE, 0);
            elf.sectionAtOffset(segment.offset())
                    .filter(section -> section.type() == Section.NOTE && segment.type() != Segment.LOAD)
                    .ifPresent(note -> header.set(Segment.OFFSET, offsets[note.index()])
                            .set(Segment.FILE_SIZE, segment.fileSize()));
        }
        parts.addFirst(headers.bytes());

        CRC32 checksum = new CRC32();
        for (Bytes part : parts) {
            output.write(part);
            for (long at = 0; at < part.size(); at += CHUNK) {
                checksum.update(
                        part.slice(at, Math.min(CHUNK, part.size() - at)).array());
            }
        }
        ByteSink link = new ByteSink().add(Bytes.of((fileName + "\0").getBytes(UTF_8)));
        link.align(LINK_ALIGNMENT).grow(Integer.BYTES).set(new Field(0, Integer.BYTES), checksum.getValue());
        return link.bytes();
    }
}
