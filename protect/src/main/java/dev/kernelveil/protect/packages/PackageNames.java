package dev.kernelveil.protect.packages;

import dev.kernelveil.formats.elf.DynamicSymbols;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.ElfProgram;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.HostNames;
import dev.kernelveil.protect.names.Hosts;
import dev.kernelveil.protect.names.Importers;
import dev.kernelveil.protect.names.KeepRules;
import dev.kernelveil.protect.names.Neighbours;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Decides, before any file is rewritten, what the files of a package need of each other's names. Aliases depend only
 * on the secret, so the files agree on every name that all of them rename.
 */
final class PackageNames {
    /** A new name is no longer than the old, and a shorter one than this could be the same for two stubs. */
    private static final int SHORTEST_SHARED = 8;

    /** A file's use of a name that some library exports as a launch stub. */
    private record Use(Plan plan, Optional<ElfProgram> linked, boolean isStub) {}

    private final Hosts hosts = new Hosts();
    private final Importers outside;
    private final Lookups lookups;
    private final Map<String, String> deviceNames = new HashMap<>();
    private final Map<String, List<Use>> uses = new TreeMap<>();
    private final Map<Plan, Optional<Importer>> importers = new HashMap<>();
    private final Map<String, String> shared = new TreeMap<>();

    PackageNames(List<Plan> plans, Importers outside, KeepRules keep, Aliases aliases) {
        this.outside = outside;
        for (Plan plan : plans) {
            plan.hostNames().ifPresent(host -> {
                hosts.add(plan.file().path(), host);
                deviceNames.putAll(host.exportedStubs());
            });
        }
        lookups = new Lookups(plans.stream()
                .filter(plan -> plan.job().isEmpty())
                .map(Plan::file)
                .toList());
        if (!deviceNames.isEmpty()) {
            plans.forEach(this::addUses);
        }
        Map<String, String> candidates = new TreeMap<>();
        uses.forEach((stub, users) -> {
            if (users.stream().anyMatch(use -> !use.isStub)
                    && isPrivate(stub, keep)
                    && users.stream().allMatch(this::canFollow)) {
                candidates.put(stub, aliases.standInFor(stub));
            }
        });
        share(candidates);
    }

    private void addUses(Plan plan) {
        Set<String> ownStubs =
                plan.hostNames().map(host -> host.exportedStubs().keySet()).orElse(Set.of());
        List<Program> programs = plan.hostNames().map(HostNames::programs).orElseGet(plan.file()::programs);
        Set<String> imported = new HashSet<>();
        Set<String> defined = new HashSet<>();
        for (Program program : programs) {
            for (Symbol symbol : program.linkSymbols()) {
                if (!deviceNames.containsKey(symbol.name()) || symbol.isLocal()) {
                    continue;
                }
                if (program instanceof ElfProgram linked) {
                    boolean isStub = symbol.isDefined() && ownStubs.contains(symbol.name());
                    // Any other definition may be an ordinary function, or a program's copy of a variable.
                    boolean renamable = isStub || !symbol.isDefined();
                    addUse(symbol.name(), new Use(plan, Optional.of(linked).filter(_ -> renamable), isStub));
                } else {
                    (symbol.isDefined() ? defined : imported).add(symbol.name());
                }
            }
        }
        // What a static library defines, its objects need from no other file.
        imported.removeAll(defined);
        imported.forEach(name -> addUse(name, new Use(plan, Optional.empty(), false)));
    }

    private void addUse(String stub, Use use) {
        uses.computeIfAbsent(stub, _ -> new ArrayList<>()).add(use);
    }

    private boolean isPrivate(String stub, KeepRules keep) {
        return stub.length() >= SHORTEST_SHARED
                && outside.importerOf(stub).isEmpty()
                && Stream.of(stub, deviceNames.getOrDefault(stub, stub))
                        .noneMatch(name -> keep.matches(name)
                                || namerOf(name, Optional.empty()).isPresent());
    }

    private boolean canFollow(Use use) {
        return use.linked.isPresent()
                && (use.plan.hostNames().isPresent()
                        || importers
                                .computeIfAbsent(use.plan, plan -> Importer.of(plan, use.linked.get()))
                                .isPresent());
    }

    private void share(Map<String, String> candidates) {
        shared.putAll(candidates);
        Map<Plan, ElfFile> files = new HashMap<>();
        Map<String, String> stubOf = new HashMap<>();
        candidates.forEach((stub, alias) -> {
            usesOf(stub)
                    .forEach(use -> files.put(use.plan, use.linked.orElseThrow().elf()));
            if (stubOf.putIfAbsent(alias, stub) != null) {
                shared.remove(stub);
            }
        });
        files.values().forEach(elf -> shared.keySet().removeAll(DynamicSymbols.withoutRoom(elf, candidates)));
    }

    private List<Use> usesOf(String stub) {
        return uses.getOrDefault(stub, List.of());
    }

    /** A file with GPU code applies its own, finer rules to itself. */
    private Optional<String> namerOf(String name, Optional<HostNames> asking) {
        return outside.namerOf(name).or(() -> lookups.fileWith(name)).or(() -> hosts.lookingUp(name, asking));
    }

    /** A file with GPU code that will still show the name. */
    Optional<String> mentionerOf(String name) {
        return hosts.mentioning(name);
    }

    Map<String, String> sharedStubs() {
        return shared;
    }

    /** Present if the file has no GPU code, but has to be rewritten. */
    Optional<Importer> importer(Plan plan) {
        return importers
                .getOrDefault(plan, Optional.empty())
                .filter(_ -> shared.keySet().stream()
                        .anyMatch(stub -> usesOf(stub).stream().anyMatch(use -> use.plan.equals(plan))));
    }

    Neighbours neighboursOf(Plan plan) {
        return new Neighbours() {
            @Override
            public Optional<String> namerOf(String name) {
                return PackageNames.this.namerOf(name, plan.hostNames());
            }

            @Override
            public Optional<String> importerOf(String symbol) {
                return shared.containsKey(symbol)
                        ? Optional.empty()
                        : usesOf(symbol).stream()
                                .filter(use -> !use.isStub)
                                .map(use -> use.plan.file().path())
                                .findFirst()
                                .or(() -> outside.importerOf(symbol))
                                .or(() -> namerOf(symbol));
            }

            @Override
            public Map<String, String> sharedStubs() {
                return shared;
            }
        };
    }
}
