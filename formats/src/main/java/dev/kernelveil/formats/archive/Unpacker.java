package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Opens a folder or archive, and the archives in it, so that it can be written again with some members replaced.
 * Nothing is ever extracted under its name, so no name can lead anywhere.
 */
public final class Unpacker {
    static final int LARGEST_IN_MEMORY = 256 << 10;

    private final Scratch scratch;
    private final Expansion expansion;

    Unpacker(Scratch scratch, long fileSize) {
        this.scratch = scratch;
        expansion = new Expansion(fileSize);
    }

    /** Whether it is a folder, zip, tar or compressed file. */
    public static boolean isPackage(Path path) {
        if (Files.isDirectory(path)) {
            return true;
        }
        try (MappedFile file = MappedFile.open(path)) {
            return kindOf(file.bytes()).isPresent();
        }
    }

    private static Optional<Member.Kind> kindOf(Bytes bytes) {
        return Packaging.of(bytes).map(packaging -> switch (packaging) {
            case ZIP -> Member.Kind.ZIP;
            case TAR -> Member.Kind.TAR;
            case GZIP, BZIP2, XZ, ZSTD, LZ4 -> Member.Kind.COMPRESSED;
            default -> null;
        });
    }

    /** The members' bytes last as long as {@code scratch}. */
    public static Member.Container unpack(Path path, Scratch scratch) {
        if (Files.isDirectory(path)) {
            return Folder.read(path, scratch);
        }
        Bytes bytes = scratch.open(path, LARGEST_IN_MEMORY);
        Place place = new Place(path, path.toString(), "", 0);
        return switch (new Unpacker(scratch, bytes.size()).member(place, Entry.unlisted(""), bytes, true)) {
            case Member.Container container -> container;
            case Member.Unread unread -> throw new BadInputException(path + ": " + unread.reason());
            case Member.File _ -> throw new BadInputException(path + ": is not a folder, zip or tarball");
        };
    }

    Member member(Place place, Entry entry, Bytes bytes, boolean replaceable) {
        if (entry.crc32() != Entry.NO_CHECKSUM && entry.crc32() != bytes.crc32()) {
            return new Member.Unread(place, entry, bytes, "damaged: its checksum is wrong");
        }
        Optional<Member.Kind> kind = kindOf(bytes);
        if (kind.isEmpty() || !replaceable || place.depth() > Walker.DEEPEST) {
            return new Member.File(place, entry, bytes, replaceable);
        }
        try {
            return new Member.Container(place, entry, bytes, kind.get(), membersOf(place, kind.get(), bytes));
        } catch (IOException | RuntimeException e) {
            // The archive libraries answer damage with unchecked exceptions of many kinds, too.
            return new Member.Unread(place, entry, bytes, Walker.describe(e));
        }
    }

    private List<Member> membersOf(Place place, Member.Kind kind, Bytes bytes) throws IOException {
        if (kind == Member.Kind.COMPRESSED) {
            Packaging packaging = Packaging.of(bytes).orElseThrow();
            Bytes clear = expansion.expand(() -> Decompressors.open(packaging, bytes), LARGEST_IN_MEMORY, scratch);
            return List.of(member(place.decompressed(), Entry.unlisted(""), clear, true));
        }
        Listing listing = new Listing(place, bytes);
        if (kind == Member.Kind.ZIP) {
            ZipArchive.read(bytes, listing);
        } else {
            TarArchive.read(bytes, listing);
        }
        return listing.members;
    }

    private final class Listing implements Members {
        private final Place place;
        private final Bytes archive;
        private final List<Member> members = new ArrayList<>();
        private @Nullable Entry waiting;

        Listing(Place place, Bytes archive) {
            this.place = place;
            this.archive = archive;
        }

        @Override
        public void listed(Entry entry) {
            members.add(new Member.File(place.member(entry.name()), entry, Bytes.EMPTY, false));
            waiting = entry;
        }

        /** Takes back the empty member that stood for the entry until its content came. */
        private Entry entryOf(String name) {
            boolean listed = waiting != null && waiting.name().equals(name);
            waiting = null;
            return listed ? members.removeLast().entry() : Entry.unlisted(name);
        }

        @Override
        public void stored(String name, Bytes content) {
            add(entryOf(name), content);
        }

        private void add(Entry entry, Bytes content) {
            members.add(member(
                    place.member(entry.name()), entry, content, entry.stored().size() > 0));
        }

        @Override
        public void compressed(String name, Compressed content) {
            Entry entry = entryOf(name);
            try {
                add(entry, expansion.expand(content, LARGEST_IN_MEMORY, scratch));
            } catch (IOException e) {
                unread(entry, Walker.describe(e));
            }
        }

        @Override
        public void unread(String name, String reason) {
            unread(entryOf(name), reason);
        }

        private void unread(Entry entry, String reason) {
            members.add(new Member.Unread(place.member(entry.name()), entry, archive.slice(entry.stored()), reason));
        }
    }
}
