package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Identifiers;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.protect.names.HostNames;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;

/** What is known of a linked file's host side before any name is decided. */
public final class LinkedHostNames implements HostNames {
    private final LinkedBinary binary;
    final LaunchStubs stubs;
    final HostText text;
    private final Set<String> usedByOtherCode;
    private final Set<String> ordinarySymbols = new HashSet<>();
    private final Map<String, String> exportedStubs = new HashMap<>();

    public LinkedHostNames(LinkedBinary binary) {
        this.binary = binary;
        stubs = new LaunchStubs(binary);
        text = new HostText(binary);
        usedByOtherCode = binary.registeredNames().usedByOtherCode();
        for (Symbol symbol : binary.program().linkSymbols()) {
            if (symbol.isExported() && stubs.isGenerated(symbol)) {
                exportedStubs.put(symbol.name(), stubs.deviceNameOf(symbol).orElse(symbol.name()));
            } else if (symbol.isExported()) {
                ordinarySymbols.add(symbol.name());
            }
        }
    }

    LinkedBinary binary() {
        return binary;
    }

    @Override
    public List<Program> programs() {
        return List.of(binary.program());
    }

    @Override
    public void forEachLookup(LongConsumer visitor) {
        usedByOtherCode.forEach(name -> visitor.accept(Identifiers.hash(name)));
        text.forEachString(visitor);
    }

    @Override
    public void forEachMention(LongConsumer visitor) {
        ordinarySymbols.forEach(name -> visitor.accept(Identifiers.hash(name)));
        text.forEachWord(visitor);
    }

    @Override
    public Map<String, String> exportedStubs() {
        return exportedStubs;
    }
}
