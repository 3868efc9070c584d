package dev.kernelveil.protect;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.binary.BareFile;
import dev.kernelveil.protect.names.Aliases;
import java.nio.file.Path;
import java.util.Optional;

/** The protection of one kind of file. Making one checks the input, before any output is touched. */
sealed interface Job permits LinkedFileJob, BareFileJob, EmbedJob {
    static Job of(Path path, Bytes bytes, ProtectOptions options, VendorSecret secret, Aliases aliases) {
        return BareFile.read(bytes)
                .<Job>map(module -> new BareFileJob(bytes, module, options, secret, aliases))
                .orElseGet(() -> new LinkedFileJob(path, bytes, options, secret, aliases));
    }

    ProtectReport run(PendingFile result, Optional<Bytes> debugLink, Progress progress);
}
