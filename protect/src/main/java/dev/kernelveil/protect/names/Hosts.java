package dev.kernelveil.protect.names;

import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.host.Identifiers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The host sides of a package's files or a static library's objects, indexed so that no name has to ask each in turn. */
public final class Hosts {
    private final List<String> files = new ArrayList<>();
    private final List<HostNames> hosts = new ArrayList<>();
    private final LongMap firstToLookUp = new LongMap();

    /** For when the first is the one that asks. */
    private final LongMap secondToLookUp = new LongMap();

    private final LongMap firstToMention = new LongMap();

    public void add(String file, HostNames host) {
        long number = hosts.size();
        files.add(file);
        hosts.add(host);
        host.forEachLookup(hash -> {
            firstToLookUp.putIfAbsent(hash, number);
            if (firstToLookUp.get(hash) != number) {
                secondToLookUp.putIfAbsent(hash, number);
            }
        });
        host.forEachMention(hash -> firstToMention.putIfAbsent(hash, number));
    }

    List<HostNames> all() {
        return hosts;
    }

    /** The first file that looks the name up, other than the one that asks. */
    public Optional<String> lookingUp(String name, Optional<HostNames> asking) {
        long hash = Identifiers.hash(name);
        long first = firstToLookUp.get(hash);
        boolean isOwn = first != LongMap.ABSENT && asking.equals(Optional.of(hosts.get((int) first)));
        return fileOf(isOwn ? secondToLookUp.get(hash) : first);
    }

    public Optional<String> mentioning(String name) {
        return fileOf(firstToMention.get(Identifiers.hash(name)));
    }

    private Optional<String> fileOf(long number) {
        return number == LongMap.ABSENT ? Optional.empty() : Optional.of(files.get((int) number));
    }
}
