package dev.kernelveil.formats.archive;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.PendingFolder;
import dev.kernelveil.formats.Scratch;
import dev.kernelveil.formats.Span;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Reads a folder as a package, and writes a copy of it with the same modes, times and links. */
final class Folder {
    private static final String MODE = "unix:mode";

    private final Path root;
    private final Scratch scratch;
    private final List<Member> members = new ArrayList<>();
    private final Map<Object, String> firstNames = new HashMap<>();

    private Folder(Path root, Scratch scratch) {
        this.root = root;
        this.scratch = scratch;
    }

    static Member.Container read(Path root, Scratch scratch) {
        Folder folder = new Folder(root, scratch);
        folder.list(root);
        Place place = new Place(root, root.toString(), "", 0);
        return new Member.Container(place, Entry.unlisted(""), Bytes.EMPTY, Member.Kind.FOLDER, folder.members);
    }

    private void list(Path folder) {
        Path current = folder;
        try {
            for (Path child : PendingFolder.childrenOf(folder)) {
                current = child;
                members.add(member(child));
                if (Files.isDirectory(child, NOFOLLOW_LINKS)) {
                    list(child);
                }
            }
        } catch (IOException e) {
            throw BadInputException.cannot("read", current, e);
        }
    }

    private Member member(Path path) throws IOException {
        String name = nameOf(root.relativize(path));
        Place place = new Place(path, path.toString(), name, 0);
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
        if (attributes.isSymbolicLink()) {
            return symbolicLink(place);
        }
        if (attributes.isOther()) {
            throw new BadInputException(path + ": is not a file, folder or link, and cannot be copied");
        }
        String mode = hasMode(path) ? "mode " + Integer.toOctalString((int) Files.getAttribute(path, MODE)) : "";
        if (attributes.isDirectory()) {
            return new Member.File(place, entry(name, "folder, " + mode, ""), Bytes.EMPTY, false);
        }
        String first = attributes.fileKey() == null ? null : firstNames.putIfAbsent(attributes.fileKey(), name);
        if (first != null) {
            return new Member.File(place, entry(name, "hard link to " + first, first), Bytes.EMPTY, false);
        }
        Bytes bytes = scratch.open(path, Unpacker.LARGEST_IN_MEMORY);
        return new Unpacker(scratch, bytes.size()).member(place, entry(name, mode, ""), bytes, true);
    }

    /** The copy of a link that is absolute or leads outside still shows what it showed before. */
    private Member symbolicLink(Place place) throws IOException {
        Path path = place.onDisk();
        Path target = Files.readSymbolicLink(path);
        String link = Entry.normalised(place.relative() + "/../" + nameOf(target));
        boolean inside = !target.isAbsolute() && !(link + "/").startsWith("../");
        Entry entry = entry(place.relative(), "link to " + target, inside ? link : "");
        if (!inside && Files.isDirectory(path)) {
            return new Member.Unread(place, entry, Bytes.EMPTY, "it links to a folder outside the package");
        }
        Bytes bytes =
                !inside && Files.isRegularFile(path) ? scratch.open(path, Unpacker.LARGEST_IN_MEMORY) : Bytes.EMPTY;
        return new Member.File(place, entry, bytes, false);
    }

    private static String nameOf(Path relative) {
        return relative.toString().replace(relative.getFileSystem().getSeparator(), "/");
    }

    private static Entry entry(String name, String attributes, String link) {
        return new Entry(name, attributes, link, 0, Span.of(0, 0), Entry.NO_CHECKSUM);
    }

    private static boolean hasMode(Path path) {
        return Files.getFileAttributeView(path, PosixFileAttributeView.class) != null;
    }

    static void write(Member.Container folder, Map<Member, Bytes> changes, Path target) throws IOException {
        Path root = folder.place().onDisk();
        UnaryOperator<Path> copyOf = path -> target.resolve(root.relativize(path));
        // A name that the locale cannot spell has no way back from text to a path.
        Map<String, Path> copies = new HashMap<>();
        Files.createDirectory(target);
        for (Member member : folder.members()) {
            Path source = member.place().onDisk();
            Path copy = copyOf.apply(source);
            copies.put(member.entry().name(), copy);
            if (Files.isSymbolicLink(source)) {
                Files.copy(source, copy, NOFOLLOW_LINKS);
            } else if (Files.isDirectory(source)) {
                Files.createDirectory(copy);
            } else if (!member.entry().link().isEmpty()) {
                Files.createLink(copy, copies.get(member.entry().link()));
            } else {
                try (FileChannel channel =
                        FileChannel.open(copy, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                    new Output(channel).write(changes.getOrDefault(member, member.bytes()));
                }
            }
        }
        // Last, and from the inside out, since a folder may be read-only and each new file sets its time.
        for (Member member : folder.members().reversed()) {
            copyAttributes(member.place().onDisk(), copyOf.apply(member.place().onDisk()));
        }
    }

    static void copyAttributes(Path source, Path copy) throws IOException {
        Files.getFileAttributeView(copy, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                .setTimes(Files.getLastModifiedTime(source, NOFOLLOW_LINKS), null, null);
        if (hasMode(source) && !Files.isSymbolicLink(source)) {
            Files.setAttribute(copy, MODE, Files.getAttribute(source, MODE));
        }
    }
}
