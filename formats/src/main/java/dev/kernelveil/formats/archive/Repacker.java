package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.PendingFolder;
import dev.kernelveil.formats.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Writes a package again with some files replaced. An archive in which nothing changes keeps its bytes. */
public final class Repacker {
    /** Of a wheel, a jar and a NuGet package. */
    private static final Pattern SIGNATURE =
            Pattern.compile("(?i)[^/]+\\.dist-info/RECORD\\.(jws|p7s)|META-INF/[^/]+\\.SF|\\.signature\\.p7s");

    private final Map<Member, Bytes> changes;
    private final boolean best;
    private final Scratch scratch;

    /** @param best whether to spend much time on compression */
    public Repacker(Map<Member, Bytes> changes, boolean best, Scratch scratch) {
        this.changes = new HashMap<>(changes);
        this.best = best;
        this.scratch = scratch;
    }

    /** Refuses a package whose signature would no longer hold once these files have changed. */
    public static void requireUnsigned(Member.Container container, Predicate<Member> changes) {
        if (container.leaves().noneMatch(changes)) {
            return;
        }
        for (Member member : container.members()) {
            if (SIGNATURE.matcher(member.entry().path()).matches()) {
                throw new BadInputException(
                        container.place() + ": is signed (" + member.entry().name()
                                + "), and protecting would break the signature; protect first, then sign");
            }
            if (member instanceof Member.Container inner) {
                requireUnsigned(inner, changes);
            }
        }
    }

    /** Fills the draft, and returns its size. The caller commits it, and then calls {@link #finishFolder}. */
    public long writeFolder(Member.Container folder, PendingFolder target) throws IOException {
        settle(folder);
        Folder.write(folder, changes, target.draft());
        return folder.members().stream()
                .mapToLong(
                        member -> changes.getOrDefault(member, member.bytes()).size())
                .sum();
    }

    /** A folder that is read-only could not have been moved into place. */
    public static void finishFolder(Member.Container folder, Path target) throws IOException {
        Folder.copyAttributes(folder.place().onDisk().toRealPath(), target);
    }

    public void writeArchive(Member.Container archive, Output output) {
        settle(archive);
        try {
            switch (archive.kind()) {
                case ZIP -> new ZipWriter(archive.bytes(), best, scratch, output).write(archive.members(), changes);
                case TAR -> TarWriter.write(archive, changes, output);
                case COMPRESSED -> {
                    Member only = archive.members().getFirst();
                    Compressors.write(archive.bytes(), changes.getOrDefault(only, only.bytes()), best, output);
                }
                case FOLDER -> throw new IllegalArgumentException(archive.place() + " is a folder");
            }
        } catch (BadInputException e) {
            throw e.within(archive.place());
        }
    }

    /** Twice, because an index may lie in an inner archive that had no reason to change before. */
    private void settle(Member.Container container) {
        repackInner(container);
        try {
            changes.putAll(Indexes.updated(container, changes));
        } catch (BadInputException e) {
            throw e.within(container.place());
        }
        repackInner(container);
    }

    private void repackInner(Member.Container container) {
        for (Member member : container.members()) {
            if (member instanceof Member.Container inner
                    && !changes.containsKey(inner)
                    && inner.leaves().anyMatch(changes::containsKey)) {
                changes.put(inner, scratch.make(file -> writeArchive(inner, file.output())));
            }
        }
    }
}
