package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.scan.Embedded;
import java.io.IOException;
import java.util.Collections;
import java.util.zip.ZipEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** A zip, and so a wheel, jar, NuGet or conda package. */
final class ZipArchive {
    private static final int LARGEST_DATA_DESCRIPTOR = 24;

    private ZipArchive() {}

    static void read(Bytes archive, Members members) throws IOException {
        try (ZipFile zip =
                ZipFile.builder().setSeekableByteChannel(archive.channel()).get()) {
            long end = 0;
            for (ZipArchiveEntry entry : Collections.list(zip.getEntriesInPhysicalOrder())) {
                readUnlisted(archive, new Span(end, entry.getLocalHeaderOffset()), members);
                Span stored = Span.of(entry.getDataOffset(), entry.getCompressedSize());
                members.listed(describe(entry, stored));
                if (stored.start() < end) {
                    members.unread(entry.getName(), "damaged: it overlaps the member before it");
                } else if (entry.getGeneralPurposeBit().usesEncryption()) {
                    members.unread(entry.getName(), "it is encrypted");
                } else if (!zip.canReadEntryData(entry)) {
                    members.unread(
                            entry.getName(), "its compression method " + entry.getMethod() + " is not supported");
                } else if (entry.getMethod() != ZipEntry.STORED) {
                    members.compressed(entry.getName(), () -> zip.getInputStream(entry));
                } else if (stored.size() > 0) {
                    members.stored(entry.getName(), archive.slice(stored));
                }
                end = Math.max(end, stored.end());
            }
            long directory = archive.indexOf(Embedded.ZIP_DIRECTORY_SIGNATURE, end);
            readUnlisted(archive, new Span(end, directory), members);
            long closing = archive.indexOf(Embedded.ZIP_END_SIGNATURE, Math.max(end, directory));
            readUnlisted(archive, new Span(closing + Embedded.ZIP_END_BYTES, archive.size()), members);
        }
    }

    private static Entry describe(ZipArchiveEntry entry, Span stored) {
        String attributes = "system " + entry.getPlatform() + ", attributes "
                + Long.toOctalString(entry.getExternalAttributes()) + ", time " + entry.getTime() + ", method "
                + entry.getMethod() + ", comment " + entry.getComment();
        return new Entry(entry.getName(), attributes, "", entry.getLocalHeaderOffset(), stored, entry.getCrc());
    }

    /** A comment, an appended file, or a member that was dropped from the directory alone. */
    private static void readUnlisted(Bytes archive, Span gap, Members members) {
        if (gap.size() > LARGEST_DATA_DESCRIPTOR) {
            members.stored("(unlisted bytes at 0x" + Long.toHexString(gap.start()) + ")", archive.slice(gap));
        }
    }
}
