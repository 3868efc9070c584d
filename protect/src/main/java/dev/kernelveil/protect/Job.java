package dev.kernelveil.protect;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.PendingFile;
import dev.kernelveil.formats.archive.StaticLibrary;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.binary.BareFile;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.HostNames;
import dev.kernelveil.protect.names.Neighbours;
import java.util.Optional;

/** The protection of one kind of file. Making one checks the input, before any output is touched. */
public sealed interface Job permits LinkedFileJob, StaticLibraryJob, BareFileJob, EmbedJob {
    static Job of(Bytes bytes, ProtectOptions options, VendorSecret secret, Aliases aliases) {
        if (StaticLibrary.isStaticLibrary(bytes)) {
            return new StaticLibraryJob(bytes, options, secret, aliases);
        }
        return BareFile.read(bytes)
                .<Job>map(module -> new BareFileJob(bytes, module, options, secret, aliases))
                .orElseGet(() -> new LinkedFileJob(bytes, options, secret, aliases));
    }

    /** For the other files of a package, whose names this one may use. */
    default Optional<HostNames> hostNames() {
        return Optional.empty();
    }

    ProtectReport run(PendingFile result, Neighbours neighbours, Optional<Bytes> debugLink, Progress progress);
}
