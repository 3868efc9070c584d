package dev.kernelveil.protect.names;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.archive.StaticLibrary.Member;
import dev.kernelveil.formats.host.Program;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongConsumer;

/** What the objects of a static library do with names: one may look up a kernel that another holds. */
public final class LibraryNames implements HostNames {
    private record Part(Member member, Optional<HostNames> host) {}

    private final List<Part> parts = new ArrayList<>();
    private final Hosts withGpuCode = new Hosts();
    private final Mentions lookups = new Mentions();
    private final Map<String, String> exportedStubs = new HashMap<>();

    /** {@code host} is present for an object that will be protected. */
    public void add(Member member, Optional<HostNames> host) {
        parts.add(new Part(member, host));
        if (host.isPresent()) {
            withGpuCode.add(member.name(), host.get());
            exportedStubs.putAll(host.get().exportedStubs());
        } else {
            lookups.addLookups(member.name(), member.content());
        }
    }

    @Override
    public List<Program> programs() {
        return parts.stream()
                .map(part -> part.member.content())
                .filter(Program::isProgram)
                .map(Program::read)
                .toList();
    }

    @Override
    public void forEachLookup(LongConsumer visitor) {
        lookups.forEachHash(visitor);
        withGpuCode.all().forEach(host -> host.forEachLookup(visitor));
    }

    @Override
    public void forEachMention(LongConsumer visitor) {
        withGpuCode.all().forEach(host -> host.forEachMention(visitor));
    }

    @Override
    public Map<String, String> exportedStubs() {
        return exportedStubs;
    }

    /** Calls from other objects do not keep a stub's name: they are renamed with it. */
    public Neighbours around(Optional<HostNames> asking, Neighbours outside) {
        return new Neighbours() {
            @Override
            public Optional<String> namerOf(String name) {
                return outside.namerOf(name)
                        .or(() -> lookups.fileWith(name))
                        .or(() -> withGpuCode.lookingUp(name, asking));
            }

            @Override
            public Optional<String> importerOf(String symbol) {
                return outside.importerOf(symbol);
            }
        };
    }

    /** Finds an object that still shows a name, given the new content of each. */
    public Function<String, Optional<String>> shownAmong(List<Bytes> contents) {
        Mentions shown = new Mentions();
        for (int i = 0; i < parts.size(); i++) {
            if (parts.get(i).host.isEmpty()) {
                shown.addEverything(parts.get(i).member.name(), contents.get(i));
            }
        }
        return name -> shown.fileWith(name).or(() -> withGpuCode.mentioning(name));
    }
}
