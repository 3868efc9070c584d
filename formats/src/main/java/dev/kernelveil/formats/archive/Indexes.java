package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.Bytes;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works out what the files that list a container's hashes must say once some of its members have changed. */
public final class Indexes {
    private static final int LONGEST_CHAIN_OF_LINKS = 40;

    private final Map<Member, Bytes> changes;
    private final Map<Member, Bytes> updated = new HashMap<>();

    private Indexes(Map<Member, Bytes> changes) {
        this.changes = changes;
    }

    /** The new content of each index that has to change. {@code changes} holds that of inner archives too. */
    public static Map<Member, Bytes> updated(Member.Container container, Map<Member, Bytes> changes) {
        Indexes indexes = new Indexes(changes);
        Map<String, Member> files = byPath(container.members());
        files.forEach((path, member) -> {
            if (path.endsWith(WheelRecord.SUFFIX)) {
                indexes.put(
                        member,
                        WheelRecord.updated(
                                member.bytes(), listed -> indexes.changed(files, path + "/../../" + listed)));
            }
        });
        // After the records, which it lists too. A .conda file keeps its files and their list in two tarballs.
        indexes.updateConda(files, files);
        indexes.updateConda(byPath(tarball(container, "info-")), byPath(tarball(container, "pkg-")));
        return indexes.updated;
    }

    private static Map<String, Member> byPath(List<Member> members) {
        Map<String, Member> byPath = new LinkedHashMap<>();
        members.forEach(member -> byPath.put(member.entry().path(), member));
        return byPath;
    }

    private void updateConda(Map<String, Member> info, Map<String, Member> files) {
        Member paths = info.get(CondaPaths.PATH);
        if (paths != null) {
            put(paths, CondaPaths.updated(paths.bytes(), listed -> changed(files, listed)));
        }
    }

    private static List<Member> tarball(Member.Container conda, String prefix) {
        for (Member member : conda.kind() == Member.Kind.ZIP ? conda.members() : List.<Member>of()) {
            if (member.entry().name().startsWith(prefix)
                    && member instanceof Member.Container compressed
                    && compressed.kind() == Member.Kind.COMPRESSED
                    && compressed.members().getFirst() instanceof Member.Container tar) {
                return tar.members();
            }
        }
        return List.of();
    }

    private void put(Member index, Bytes content) {
        if (index instanceof Member.File file && file.replaceable() && !content.sameAs(index.bytes())) {
            updated.put(index, content);
        }
    }

    private Optional<Bytes> changed(Map<String, Member> files, String path) {
        Member member = files.get(Entry.normalised(path));
        for (int i = 0;
                i < LONGEST_CHAIN_OF_LINKS
                        && member != null
                        && !member.entry().link().isEmpty();
                i++) {
            member = files.get(Entry.normalised(member.entry().link()));
        }
        return Optional.ofNullable(member).map(file -> updated.getOrDefault(file, changes.get(file)));
    }
}
