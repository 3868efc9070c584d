package dev.kernelveil.formats.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;

/** A tar archive that has been decompressed. Links hold no bytes of their own, and are never followed. */
final class TarArchive {
    static final int RECORD_BYTES = 512;

    private TarArchive() {}

    static void read(Bytes archive, Members members) throws IOException {
        try (SeekableByteChannel channel = archive.channel();
                TarArchiveInputStream tar =
                        new TarArchiveInputStream(Channels.newInputStream(channel), RECORD_BYTES, UTF_8.name())) {
            long headers = 0;
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                // How much room a sparse file takes is known only once it has been read.
                Span stored = Span.of(channel.position(), entry.isSparse() ? 0 : entry.getSize());
                members.listed(describe(entry, headers, stored));
                if (entry.isSparse()) {
                    members.compressed(entry.getName(), () -> CloseShieldInputStream.wrap(tar));
                } else if (entry.getSize() > 0) {
                    members.stored(entry.getName(), archive.slice(channel.position(), entry.getSize()));
                }
                headers = Layout.alignUp(Math.max(stored.end(), channel.position()), RECORD_BYTES);
            }
            Bytes rest = archive.from(Math.min(channel.position(), archive.size()));
            if (!rest.isZero()) {
                members.stored("(bytes after the end)", rest);
            }
        }
    }

    private static Entry describe(TarArchiveEntry entry, long headers, Span stored) {
        String attributes = "type " + entry.getLinkFlag() + ", mode " + Integer.toOctalString(entry.getMode())
                + ", time " + entry.getLastModifiedTime() + ", owner " + entry.getLongUserId() + ":"
                + entry.getLongGroupId()
                + " " + entry.getUserName() + ":" + entry.getGroupName() + ", link " + entry.getLinkName();
        String link = entry.isSymbolicLink() ? entry.getName() + "/../" + entry.getLinkName() : entry.getLinkName();
        return new Entry(entry.getName(), attributes, link, headers, stored, Entry.NO_CHECKSUM);
    }
}
