package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Scratch;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.scan.Embedded;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.zip.ZipEntry;

/**
 * Copies a zip byte for byte, but for the members that change and the sizes and offsets that follow from them. A
 * library's writer would make every header anew, in its own dialect.
 */
final class ZipWriter {
    private static final long SEE_ZIP64 = 0xffffffffL;
    private static final int ZIP64_EXTRA = 1;
    private static final int HAS_DESCRIPTOR = 8;
    private static final Field WIDE = new Field(0, Long.BYTES);
    private static final Bytes DESCRIPTOR_SIGNATURE = Bytes.of("PK\7\10");
    private static final Bytes END64_SIGNATURE = Bytes.of("PK\6\6");
    private static final Bytes LOCATOR_SIGNATURE = Bytes.of("PK\6\7");

    /** The fields that a local header and a directory record share. */
    private record Header(
            Field flags, Field method, Field crc, Field storedSize, Field size, Field nameSize, Field extraSize) {
        static Header after(Layout layout, int signatureAndVersions) {
            layout.bytes(signatureAndVersions);
            Field flags = layout.u16();
            Field method = layout.u16();
            layout.u32(); // The time.
            return new Header(flags, method, layout.u32(), layout.u32(), layout.u32(), layout.u16(), layout.u16());
        }
    }

    private static final Layout LOCAL_LAYOUT = new Layout();
    private static final Header LOCAL = Header.after(LOCAL_LAYOUT, 6);

    private static final Layout RECORD_LAYOUT = new Layout();
    private static final Header RECORD = Header.after(RECORD_LAYOUT, 8);
    private static final Field COMMENT_SIZE = RECORD_LAYOUT.u16();
    static final Field DISK_AND_ATTRIBUTES = RECORD_LAYOUT.bytes(8);
    private static final Field OFFSET = RECORD_LAYOUT.u32();

    private static final Layout EXTRA = new Layout();
    private static final Field EXTRA_ID = EXTRA.u16();
    private static final Field EXTRA_SIZE = EXTRA.u16();

    private static final Field END_DIRECTORY = new Field(16, Integer.BYTES);
    private static final Field END64_REST = new Field(4, Long.BYTES);
    private static final Field END64_DIRECTORY = new Field(48, Long.BYTES);
    private static final Field LOCATOR_END64 = new Field(8, Long.BYTES);
    private static final int LOCATOR_BYTES = 20;

    private record Sizes(long crc, long size, long storedSize) {}

    private final Bytes archive;
    private final Output output;
    private final Scratch scratch;
    private final boolean best;

    /** By the offset of the local header in the original. */
    private final Map<Long, Sizes> replaced = new HashMap<>();

    /** How far everything has moved from each offset of the original on. */
    private final NavigableMap<Long, Long> shifts = new TreeMap<>(Map.of(0L, 0L));

    private long done;

    ZipWriter(Bytes archive, boolean best, Scratch scratch, Output output) {
        this.archive = archive;
        this.best = best;
        this.scratch = scratch;
        this.output = output;
    }

    void write(List<Member> members, Map<Member, Bytes> changes) {
        long end = 0;
        for (Member member : members) {
            end = Math.max(end, member.entry().stored().end());
            Bytes content = changes.get(member);
            if (content != null) {
                replace(member, content);
            }
        }
        long directory = directoryAfter(end);
        output.write(archive.slice(new Span(done, directory)));
        output.write(editedDirectory(archive.from(directory).copy(), directory));
    }

    /** A checksum in the last descriptor could pass for the signature, so the first record has to lead to a header. */
    private long directoryAfter(long end) {
        for (long at = archive.indexOf(Embedded.ZIP_DIRECTORY_SIGNATURE, end);
                at >= 0;
                at = archive.indexOf(Embedded.ZIP_DIRECTORY_SIGNATURE, at + 1)) {
            long offset = archive.get(at, OFFSET);
            if (offset == SEE_ZIP64
                    || Packaging.of(archive.from(Math.min(offset, end))).equals(Optional.of(Packaging.ZIP))) {
                return at;
            }
        }
        throw new BadInputException("cannot be rewritten: its directory does not follow its members");
    }

    private void replace(Member member, Bytes content) {
        Entry entry = member.entry();
        Bytes header =
                archive.slice(new Span(entry.headers(), entry.stored().start())).copy();
        Bytes stored =
                switch ((int) header.get(LOCAL.method)) {
                    case ZipEntry.STORED -> content;
                    case ZipEntry.DEFLATED -> scratch.make(file -> Deflate.write(content, best, file.output()::write));
                    default ->
                        throw new BadInputException(entry.name() + ": its compression method "
                                + header.get(LOCAL.method) + " cannot be written; pack it with deflate");
                };
        Sizes sizes = new Sizes(content.crc32(), content.size(), stored.size());
        Bytes wide = zip64Extra(header, LOCAL, LOCAL_LAYOUT);
        boolean described = (header.get(LOCAL.flags) & HAS_DESCRIPTOR) != 0;
        // A header that leaves the sizes to a descriptor may state them too, and then they have to be true.
        if (!described || header.get(LOCAL.size) != 0) {
            setSizes(header, LOCAL, wide, sizes);
        }
        output.write(archive.slice(new Span(done, entry.headers())));
        output.write(header);
        output.write(stored);
        done = entry.stored().end();
        if (described) {
            replaceDescriptor(member, wide.size() > 0, sizes);
        }
        replaced.put(entry.headers(), sizes);
        shifts.put(done, output.position() - done);
    }

    private void replaceDescriptor(Member member, boolean announcedWide, Sizes sizes) {
        Layout layout = new Layout();
        layout.bytes(archive.holdsAt(done, DESCRIPTOR_SIGNATURE) ? (int) DESCRIPTOR_SIGNATURE.size() : 0);
        Field crc = layout.u32();
        int width = announcedWide || member.bytes().size() >= SEE_ZIP64 ? Long.BYTES : Integer.BYTES;
        Field storedSize = layout.bytes(width);
        Field size = layout.bytes(width);
        output.write(archive.slice(done, layout.size())
                .copy()
                .set(crc, sizes.crc)
                .set(storedSize, sizes.storedSize)
                .set(size, sizes.size));
        done += layout.size();
    }

    private static void setSizes(Bytes header, Header fields, Bytes wide, Sizes sizes) {
        header.set(fields.crc, sizes.crc);
        edit(header, fields.storedSize, edit(header, fields.size, wide, _ -> sizes.size), _ -> sizes.storedSize);
    }

    /** Changes a number where it stands: in its field, or first in {@code wide}. Returns the rest of that. */
    private static Bytes edit(Bytes header, Field field, Bytes wide, LongUnaryOperator change) {
        if (header.get(field) == SEE_ZIP64) {
            return wide.set(WIDE, change.applyAsLong(wide.get(WIDE))).from(WIDE.size());
        }
        long value = change.applyAsLong(header.get(field));
        if (value >= SEE_ZIP64) {
            throw new BadInputException("would grow past 4 GB; pack it with zip64 fields throughout (zip -fz)");
        }
        header.set(field, value);
        return wide;
    }

    private static Bytes zip64Extra(Bytes header, Header fields, Layout layout) {
        Bytes extra = header.slice(layout.size() + header.get(fields.nameSize), header.get(fields.extraSize));
        for (long at = 0; extra.has(at, EXTRA.size()); at += EXTRA.size() + extra.get(at, EXTRA_SIZE)) {
            if (extra.get(at, EXTRA_ID) == ZIP64_EXTRA) {
                return extra.slice(at + EXTRA.size(), extra.get(at, EXTRA_SIZE));
            }
        }
        return Bytes.EMPTY;
    }

    private long moved(long offset) {
        return offset
                + Objects.requireNonNull(shifts.floorEntry(Math.max(0, offset))).getValue();
    }

    private Bytes editedDirectory(Bytes tail, long start) {
        Bytes rest = tail;
        while (rest.holdsAt(0, Embedded.ZIP_DIRECTORY_SIGNATURE)) {
            editRecord(rest);
            rest = rest.from(RECORD_LAYOUT.size()
                    + rest.get(RECORD.nameSize)
                    + rest.get(RECORD.extraSize)
                    + rest.get(COMMENT_SIZE));
        }
        Bytes wide = Bytes.EMPTY;
        if (rest.holdsAt(0, END64_SIGNATURE)) {
            wide = rest.slice(END64_DIRECTORY).copy();
            rest.set(END64_DIRECTORY, moved(start));
            rest = rest.from(END64_REST.offset() + END64_REST.size() + rest.get(END64_REST));
        }
        if (rest.holdsAt(0, LOCATOR_SIGNATURE)) {
            rest = rest.set(LOCATOR_END64, moved(rest.get(LOCATOR_END64))).from(LOCATOR_BYTES);
        }
        if (!rest.holdsAt(0, Embedded.ZIP_END_SIGNATURE) || !replaced.isEmpty()) {
            throw new BadInputException("cannot be rewritten: its directory is damaged, or has a signature in it");
        }
        edit(rest, END_DIRECTORY, wide, this::moved);
        return tail;
    }

    private void editRecord(Bytes record) {
        Bytes wide = zip64Extra(record, RECORD, RECORD_LAYOUT);
        LongUnaryOperator same = LongUnaryOperator.identity();
        Bytes wideOffset = edit(record, RECORD.storedSize, edit(record, RECORD.size, wide, same), same);
        edit(record, OFFSET, wideOffset, offset -> {
            Sizes sizes = replaced.remove(offset);
            if (sizes != null) {
                setSizes(record, RECORD, wide, sizes);
            }
            return moved(offset);
        });
    }
}
