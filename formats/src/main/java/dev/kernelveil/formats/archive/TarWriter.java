package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Span;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarUtils;

/** Copies a tar archive byte for byte, but for the content and size of the members that change. */
final class TarWriter {
    private static final int RECORD = TarArchive.RECORD_BYTES;
    private static final int BLOCK = 20 * RECORD;
    private static final int EXTENDED_HEADER = 'x';
    private static final String SIZE_KEY = " size=";

    private static final Layout HEADER = new Layout();
    static final Field NAME_MODE_AND_OWNER = HEADER.bytes(124);
    private static final Field SIZE = HEADER.bytes(12);
    static final Field TIME = HEADER.bytes(12);
    private static final Field CHECKSUM = HEADER.bytes(8);
    private static final Field TYPE = HEADER.u8();

    private TarWriter() {}

    static void write(Member.Container tar, Map<Member, Bytes> changes, Output output) {
        Bytes archive = tar.bytes();
        long done = 0;
        for (Member member : tar.members()) {
            Bytes content = changes.get(member);
            if (content != null) {
                Entry entry = member.entry();
                output.write(archive.slice(new Span(done, entry.headers())));
                writeHeaders(
                        archive.slice(new Span(entry.headers(), entry.stored().start())), content.size(), output);
                writePadded(content, output);
                done = Math.min(archive.size(), Layout.alignUp(entry.stored().end(), RECORD));
            }
        }
        output.write(archive.from(done));
        if (archive.size() % BLOCK == 0) {
            output.padTo(Layout.alignUp(output.position(), BLOCK));
        }
    }

    /** The last header is the member's own. Those before it hold a long name, or values that override it. */
    private static void writeHeaders(Bytes headers, long size, Output output) {
        long own = headers.size() - RECORD;
        for (long at = 0; at < own; ) {
            Bytes header = headers.slice(at, RECORD);
            Bytes content =
                    headers.slice(at + RECORD, TarUtils.parseOctalOrBinary(header.array(), SIZE.offset(), SIZE.size()));
            at += RECORD + Layout.alignUp(content.size(), RECORD);
            Bytes edited = header.get(TYPE) == EXTENDED_HEADER ? withSizeRecord(content, size) : content;
            output.write(edited.size() == content.size() ? header : withSize(header, edited.size()));
            writePadded(edited, output);
        }
        output.write(withSize(headers.from(own), size));
    }

    /** Each record reads "LENGTH KEY=VALUE\n", and its length counts its own digits. */
    private static Bytes withSizeRecord(Bytes records, long size) {
        String text = records.text(0, records.size());
        for (int at = 0; at < text.length() && Character.isDigit(text.charAt(at)); ) {
            int key = text.indexOf(' ', at);
            int end = at + Math.max(1, Integer.parseInt(text, at, key, 10));
            if (text.startsWith(SIZE_KEY, key)) {
                String rest = SIZE_KEY + size + "\n";
                int length = rest.length() + (rest.length() < 9 ? 1 : 2);
                return Bytes.of(text.substring(0, at) + length + rest + text.substring(end));
            }
            at = end;
        }
        return records;
    }

    private static Bytes withSize(Bytes original, long size) {
        byte[] header = original.copy().array();
        TarUtils.formatLongOctalOrBinaryBytes(size, header, SIZE.offset(), SIZE.size());
        Bytes.of(header).slice(CHECKSUM).fill(' ');
        TarUtils.formatCheckSumOctalBytes(TarUtils.computeCheckSum(header), header, CHECKSUM.offset(), CHECKSUM.size());
        return Bytes.of(header);
    }

    private static void writePadded(Bytes content, Output output) {
        output.write(content);
        output.padTo(Layout.alignUp(output.position(), RECORD));
    }
}
