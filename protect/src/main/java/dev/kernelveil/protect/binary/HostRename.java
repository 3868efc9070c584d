package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.elf.ElfEditor;
import dev.kernelveil.formats.elf.ElfProgram;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Part;
import dev.kernelveil.formats.host.ProgramEditor;
import dev.kernelveil.formats.host.Registrations.NameUse;
import dev.kernelveil.formats.host.Registrations.Registration;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.protect.names.Neighbours;
import dev.kernelveil.protect.names.Reason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The host's side of renaming. Making it tells the policy what the host needs; {@link #apply} then edits the host. */
public final class HostRename {
    /** {@code nameAddresses} says, for each registered name of the input, where the string now in use stands. */
    public record Result(Map<String, Long> nameAddresses, Set<String> hiddenExports) {}

    private final LinkedBinary binary;
    private final NamePolicy names;
    private final LaunchStubs stubs;
    private final HostText text;
    private final Map<String, String> sharedStubs;
    private final Set<Symbol> neededExports = new HashSet<>();

    public HostRename(LinkedHostNames host, NamePolicy names, Neighbours importers) {
        binary = host.binary();
        sharedStubs = binary.program() instanceof ElfProgram ? importers.sharedStubs() : Map.of();
        this.names = names;
        stubs = host.stubs;
        text = host.text;
        binary.registrations().all().forEach(registration -> names.noteRegistered(registration.name()));
        for (Symbol symbol : binary.program().linkSymbols()) {
            if (symbol.isExported() && stubs.isGenerated(symbol)) {
                Optional<Reason> reason = names.isAskedFor(symbol.name())
                        ? Optional.of(Reason.ASKED)
                        : importers.importerOf(symbol.name()).map(Reason::importedBy);
                reason.ifPresent(why -> {
                    neededExports.add(symbol);
                    names.keep(stubs.deviceNameOf(symbol).orElse(symbol.name()), why);
                });
            }
        }
        binary.registeredNames().usedByOtherCode().forEach(name -> names.keep(name, Reason.USED_BY_HOST));
        names.keepWhere(name -> importers.namerOf(name).map(Reason::namedBy));
        names.keepWhere(name -> text.holdsString(name) ? Optional.of(Reason.USED_BY_HOST) : Optional.empty());
    }

    /** Call it once the images are rewritten, when all their names are known. */
    public Result apply(ProgramEditor editor) {
        Map<String, Long> addresses = repointRegistrations(editor);
        Set<String> hidden = new HashSet<>();
        Set<String> exported = new HashSet<>();
        for (Symbol symbol : binary.program().linkSymbols()) {
            boolean isShared = sharedStubs.containsKey(symbol.name());
            if (symbol.isDefined() || !isShared) {
                (isShared || isHidden(symbol) ? hidden : exported).add(symbol.name());
            }
        }
        editor.hideExports(this::isHidden);
        if (editor instanceof ElfEditor elf) {
            elf.renameDynamicSymbols(sharedStubs);
        }
        SymbolTableNames others = new SymbolTableNames(binary, names, stubs, exported);
        editor.renameSymbols(symbol -> symbol.renamedBy(sharedStubs).or(() -> others.newName(symbol)));
        names.noteMentions(name -> text.mentions(name) || exported.contains(name));
        return new Result(addresses, hidden);
    }

    /** The stub of a name that the user keeps stays exported. Other kept names say nothing about their stubs. */
    private boolean isHidden(Symbol symbol) {
        return symbol.isExported()
                && stubs.isGenerated(symbol)
                && !neededExports.contains(symbol)
                && !sharedStubs.containsKey(symbol.name())
                && stubs.deviceNameOf(symbol).filter(names::isKept).isEmpty();
    }

    private Map<String, Long> repointRegistrations(ProgramEditor editor) {
        List<Registration> registrations = binary.registrations().all();
        ByteSink strings = new ByteSink();
        Map<String, Long> addresses = new HashMap<>();
        // Kept names are copied too: trap modules need them, and the linker may yet move an object file's strings.
        for (Registration registration : registrations) {
            addresses.computeIfAbsent(registration.name(), name -> (long) strings.addString(names.newName(name)));
        }
        if (strings.size() == 0) {
            return addresses;
        }
        long base = editor.append(Part.NAMES, new Content.InMemory(strings.bytes()));
        addresses.replaceAll((_, offset) -> base + offset);
        for (Registration registration : registrations) {
            for (NameUse use : names.isKept(registration.name()) ? List.<NameUse>of() : registration.uses()) {
                editor.retarget(
                        Objects.requireNonNull(use.site()), Objects.requireNonNull(addresses.get(registration.name())));
            }
        }
        binary.registeredNames().freedBy(name -> !names.isKept(name)).forEach(editor::zero);
        return addresses;
    }
}
