package dev.kernelveil.protect.packages;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.host.Identifiers;
import dev.kernelveil.protect.names.Mentions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/** The names that some files could look up. Any thread may ask. */
final class Lookups {
    /** The files are searched in this many groups, side by side. */
    private static final int GROUPS = 16;

    private interface Search {
        void add(Mentions mentions, String file, Bytes bytes);
    }

    private final List<List<PackagedFile>> groups;
    private final List<Mentions> longNames;
    private @Nullable List<Mentions> shortNames;

    Lookups(List<PackagedFile> files) {
        groups = files.stream()
                .gather(Gatherers.windowFixed(files.size() / GROUPS + 1))
                .toList();
        longNames = Parallel.map(groups, group -> search(group, Mentions::addLookups));
    }

    Optional<String> fileWith(String name) {
        return (name.length() < Identifiers.SHORTEST ? shortNames() : longNames)
                .stream().flatMap(mentions -> mentions.fileWith(name).stream()).findFirst();
    }

    /** A slower search that most packages never need. It does not use the pool, whose threads are the ones waiting. */
    private synchronized List<Mentions> shortNames() {
        if (shortNames == null) {
            shortNames = groups.stream()
                    .map(group -> search(group, Mentions::addShortLookups))
                    .toList();
        }
        return shortNames;
    }

    private static Mentions search(List<PackagedFile> files, Search search) {
        Mentions mentions = new Mentions();
        for (PackagedFile file : files) {
            String path = file.path();
            for (Bytes part : file.parts()) {
                try {
                    search.add(mentions, path, part);
                } catch (BadInputException _) {
                    // Damage hides where its strings are, so any of its bytes may be one.
                    mentions.addEverything(path, part);
                }
            }
        }
        return mentions;
    }
}
