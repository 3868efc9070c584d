package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import java.util.List;
import java.util.stream.Stream;

/** One node of an unpacked package. An archive may hold a name twice, and then the two nodes differ. */
public sealed interface Member {
    Place place();

    Entry entry();

    /** As it would be extracted; empty for a folder. */
    Bytes bytes();

    /**
     * A file that is no package; or a link, or an entry for a folder.
     *
     * @param replaceable whether the package can be written with other bytes in its place
     */
    record File(Place place, Entry entry, Bytes bytes, boolean replaceable) implements Member {}

    /** Something that may hold anything. It is copied as it is. */
    record Unread(Place place, Entry entry, Bytes bytes, String reason) implements Member {}

    /** A folder lists all that is below it, and a compressed file holds one member without a name. */
    record Container(Place place, Entry entry, Bytes bytes, Kind kind, List<Member> members) implements Member {}

    enum Kind {
        FOLDER,
        ZIP,
        TAR,
        COMPRESSED
    }

    /** All that is no container, in the package's order. */
    default Stream<Member> leaves() {
        return this instanceof Container container
                ? container.members.stream().flatMap(Member::leaves)
                : Stream.of(this);
    }
}
