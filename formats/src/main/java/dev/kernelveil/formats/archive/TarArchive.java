package dev.kernelveil.formats.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.Bytes;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;

/** A tar archive that has been decompressed. Links hold no bytes of their own, and are never followed. */
final class TarArchive {
    private static final int RECORD_BYTES = 512;

    private TarArchive() {}

    static void read(Bytes archive, Members members) throws IOException {
        try (SeekableByteChannel channel = archive.channel();
                TarArchiveInputStream tar =
                        new TarArchiveInputStream(Channels.newInputStream(channel), RECORD_BYTES, UTF_8.name())) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                if (entry.isSparse()) {
                    members.compressed(entry.getName(), () -> CloseShieldInputStream.wrap(tar));
                } else if (entry.getSize() > 0) {
                    members.stored(entry.getName(), archive.slice(channel.position(), entry.getSize()));
                }
            }
            Bytes rest = archive.from(Math.min(channel.position(), archive.size()));
            if (!rest.isZero()) {
                members.stored("(bytes after the end)", rest);
            }
        }
    }
}
