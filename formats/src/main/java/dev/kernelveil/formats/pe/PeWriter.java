package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.pe.PeEditor.Piece;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;

/** Lays out an edited PE file, and writes it with its checksum. */
record PeWriter(PeFile pe, Patches patches, List<Piece> pieces) {
    private static final long LARGEST_IMAGE = 0x77000000L;
    private static final PeFile.Fields FIELDS = PeFile.Fields.WIDE;

    void write(Output output) {
        long optional = pe.optionalHeaderOffset();
        long tableOffset = optional + pe.optionalHeader().size();
        long fileAlignment = pe.optionalHeader().get(FIELDS.fileAlignment());
        long headersSize = Layout.alignUp(tableOffset + (long) pieces.size() * CoffSection.BYTES, fileAlignment);
        long imageSize =
                Layout.alignUp(pieces.getLast().address() + pieces.getLast().size(), pe.sectionAlignment());
        if (headersSize > pieces.getFirst().address()) {
            throw new BadInputException("has no room for more section headers");
        }
        if (imageSize > LARGEST_IMAGE) {
            throw new BadInputException(
                    "would be too large for Windows to load; use --compress best or --arch, or split the DLL");
        }

        ByteSink table = new ByteSink();
        long[] offsets = new long[pieces.size()];
        long end = headersSize;
        for (int i = 0; i < pieces.size(); i++) {
            Piece piece = pieces.get(i);
            long stored = piece.content() instanceof Content.Reserved
                    ? 0
                    : Layout.alignUp(piece.content().size(), fileAlignment);
            offsets[i] = end;
            table.grow(CoffSection.BYTES)
                    .set(
                            CoffSection.NAME,
                            Bytes.of(piece.name())
                                    .slice(0, Math.min(piece.name().length(), CoffSection.NAME.size())))
                    .set(CoffSection.MEMORY_SIZE, piece.size())
                    .set(CoffSection.ADDRESS, piece.address())
                    .set(CoffSection.FILE_SIZE, stored)
                    .set(CoffSection.OFFSET, stored == 0 ? 0 : end)
                    .set(CoffSection.FLAGS, piece.flags());
            end += stored;
        }
        moveDebugData(offsets, end);
        long header = optional - CoffFile.HEADER_BYTES;
        patches.set(header, CoffFile.SECTION_COUNT, pieces.size());
        patches.set(header, CoffFile.SYMBOLS_OFFSET, 0);
        patches.set(header, CoffFile.SYMBOL_COUNT, 0);
        patches.set(optional, FIELDS.imageSize(), imageSize);
        patches.set(optional, FIELDS.headersSize(), headersSize);
        patches.set(optional, FIELDS.checksum(), 0);
        // Bindings stand in the headers, where the new section table goes; without them Windows resolves the imports.
        pe.setDirectory(PeFile.Directory.BOUND_IMPORTS, Span.of(0, 0), patches);

        patches.write(Span.of(0, tableOffset), output);
        output.write(table.bytes());
        for (int i = 0; i < pieces.size(); i++) {
            output.padTo(offsets[i]);
            pieces.get(i).content().write(patches, output);
        }
        output.padTo(end);
        patches.write(pe.appended(), output);
        Field checksum = new Field(0, FIELDS.checksum().size());
        output.overwrite(
                optional + FIELDS.checksum().offset(),
                Bytes.zeros(checksum.size()).set(checksum, checksumOf(output)));
    }

    /** Unlike all other tables, the debug directory gives file offsets. */
    private void moveDebugData(long[] offsets, long appendedOffset) {
        for (PeDebugEntry entry : PeDebugEntry.allOf(pe)) {
            long moved = pe.appended().contains(entry.data())
                    ? appendedOffset + entry.data().start() - pe.appended().start()
                    : 0;
            for (int i = 0; i < pieces.size(); i++) {
                if (entry.address() != 0
                        && Span.of(pieces.get(i).address(), pieces.get(i).size())
                                .contains(entry.address())) {
                    moved = offsets[i] + entry.address() - pieces.get(i).address();
                }
            }
            patches.set(entry.offset(), PeDebugEntry.DATA_OFFSET, moved);
        }
    }

    /** The sum of the 16-bit words with the carries folded back in, plus the size. */
    private static long checksumOf(Output output) {
        long[] sum = {0};
        output.readBack(buffer -> {
            IntBuffer words = buffer.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
            long part = 0;
            for (int i = 0; i < words.limit(); i++) {
                part += Integer.toUnsignedLong(words.get(i));
            }
            for (int i = words.limit() * Integer.BYTES; i < buffer.limit(); i++) {
                part += (long) (buffer.get(i) & 0xff) << (i % Integer.BYTES * Byte.SIZE);
            }
            sum[0] += part;
        });
        while (sum[0] > 0xffff) {
            sum[0] = (sum[0] & 0xffff) + (sum[0] >>> Short.SIZE);
        }
        return (sum[0] + output.position()) & 0xffffffffL;
    }
}
