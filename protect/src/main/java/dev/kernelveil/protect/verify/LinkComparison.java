package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.protect.names.Aliases;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks that the linked files of a package still find in each other what they found before. */
final class LinkComparison {
    private record Linked(String path, List<Symbol> before, List<Symbol> after) {}

    private record Definition(String path, long value) {}

    private final Aliases aliases;
    private final List<Linked> files = new ArrayList<>();

    LinkComparison(Aliases aliases) {
        this.aliases = aliases;
    }

    void add(String path, Program before, Program after) {
        files.add(new Linked(path, before.linkSymbols(), after.linkSymbols()));
    }

    /** Returns the imports that have been renamed. */
    Set<String> compare(Consumer<String> problems) {
        Map<String, Set<Definition>> before = definitions(Linked::before);
        Map<String, Set<Definition>> after = definitions(Linked::after);
        Set<String> renamed = new HashSet<>();
        for (Linked file : files) {
            Set<String> imports = importsIn(file.after);
            for (String name : importsIn(file.before)) {
                String now = imports.contains(name)
                        ? name
                        : newNames(name, aliases)
                                .filter(imports::contains)
                                .findFirst()
                                .orElse("");
                boolean resolves = before.containsKey(name)
                        ? imports.contains(now) && before.get(name).equals(after.get(now))
                        : now.equals(name);
                if (!resolves) {
                    problems.accept(file.path + ": its import " + name + " no longer leads to the same place");
                } else if (!now.equals(name)) {
                    renamed.add(name);
                }
            }
        }
        return renamed;
    }

    private static Set<String> importsIn(List<Symbol> symbols) {
        return symbols.stream()
                .filter(symbol -> !symbol.isDefined())
                .map(Symbol::name)
                .collect(Collectors.toSet());
    }

    private Map<String, Set<Definition>> definitions(Function<Linked, List<Symbol>> side) {
        Map<String, Set<Definition>> definitions = new HashMap<>();
        for (Linked file : files) {
            for (Symbol symbol : side.apply(file)) {
                if (symbol.isExported()) {
                    definitions
                            .computeIfAbsent(symbol.name(), _ -> new HashSet<>())
                            .add(new Definition(file.path, symbol.value()));
                }
            }
        }
        return definitions;
    }

    /** For a file without GPU code, in which only the names of imports may change. */
    void compareImporter(Program before, Program after) {
        Mismatch.unless(
                !importsIn(before.linkSymbols()).equals(importsIn(after.linkSymbols())),
                "its bytes differ from the original's");
        Mismatch.unless(
                exportsIn(before.linkSymbols()).equals(exportsIn(after.linkSymbols())),
                "its exports differ from the original's");
        for (Area area : before.areas()) {
            Mismatch.unless(
                    area.kind() == Area.Kind.TABLE || after.at(area.addresses()).sameAs(before.at(area.addresses())),
                    area.name() + " differs from the original's");
        }
        before.forEachRelocated((slot, target) -> {
            if (target != after.targetOf(slot) || !isSameImport(before, after, slot, aliases)) {
                throw new Mismatch("the pointer at address 0x%x differs from the original's".formatted(slot));
            }
        });
    }

    private static Set<List<Object>> exportsIn(List<Symbol> symbols) {
        return symbols.stream()
                .filter(Symbol::isExported)
                .map(symbol -> List.<Object>of(symbol.name(), symbol.value(), symbol.info()))
                .collect(Collectors.toSet());
    }

    /** A launch stub that another file of the package exports is imported by its new name. */
    static boolean isSameImport(Program before, Program after, long slot, Aliases aliases) {
        Optional<String> name = before.importAt(slot);
        Optional<String> now = after.importAt(slot);
        return name.equals(now)
                || name.stream()
                        .flatMap(old -> newNames(old, aliases))
                        .map(Optional::of)
                        .anyMatch(now::equals);
    }

    /** A linked file has room only for a name as long as the old; an object takes the whole alias. */
    private static Stream<String> newNames(String name, Aliases aliases) {
        return Stream.of(aliases.standInFor(name), aliases.of(name));
    }
}
