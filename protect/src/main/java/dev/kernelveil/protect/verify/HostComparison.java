package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Registrations;
import dev.kernelveil.formats.host.Registrations.NameUse;
import dev.kernelveil.formats.host.Registrations.Registration;
import dev.kernelveil.formats.x86.Site;
import dev.kernelveil.keys.Label;
import dev.kernelveil.protect.binary.GpuModule;
import dev.kernelveil.protect.binary.HostStrip;
import dev.kernelveil.protect.binary.LaunchStubs;
import dev.kernelveil.protect.binary.LinkedBinary;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.seal.Loader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Checks that the host's code, data, pointers and exports changed only where protecting has to change them. */
public final class HostComparison {
    private final LinkedBinary original;
    private final ProtectedFile file;
    private final ElfFile elf;
    private final Set<Long> redirected = new HashSet<>();

    public HostComparison(LinkedBinary original, ProtectedFile file) {
        this.original = original;
        this.file = file;
        elf = file.elf();
    }

    public void compareCodeAndData() {
        original.modules().stream()
                .filter(GpuModule::canMove)
                .forEach(module -> module.wrappers().forEach(wrapper -> redirected.add(wrapper.slot())));
        if (file.isSealed()) {
            checkLoader();
        }
        compareSections();
        comparePointers();
        compareExports();
    }

    private void checkLoader() {
        Loader loader = new Loader(original.elf(), original.pointers());
        Section section = file.section(Loader.SECTION);
        redirected.add(loader.slot());
        Mismatch.unless(
                file.pointers().targetOf(loader.slot()) == Loader.entry(section.address())
                        && elf.content(section).holdsAt(0, loader.boot(section.address(), file.index())),
                "the loader does not run before the original's constructors: this file was not made from that original");
        Mismatch.unless(file.manifest().isLoader(Loader.codeIn(elf.content(section))), "the loader's code is damaged");
    }

    private void compareSections() {
        List<Span> mayDiffer = new ArrayList<>(original.registeredNames().freedBy(_ -> true));
        original.modules().forEach(module -> mayDiffer.add(module.addresses()));
        redirected.forEach(slot -> mayDiffer.add(Span.of(slot, Long.BYTES)));
        for (Registration registration : original.registrations().all()) {
            for (NameUse use : registration.uses()) {
                if (use.site() != null) {
                    mayDiffer.add(Span.of(use.site().address(), Site.BYTES));
                }
            }
        }
        mayDiffer.sort(null);
        for (Section section : original.elf().sections()) {
            if (section.type() == Section.NOTE && section.is(Section.LOADED)) {
                Mismatch.unless(
                        elf.content(file.section(section.name()))
                                .sameAs(original.elf().content(section)),
                        section.name() + " differs from the original's");
            } else if (HostStrip.isCleared(section)) {
                Mismatch.unless(elf.at(section.addresses()).isZero(), section.name() + " is not cleared");
            } else if (section.type() == Section.PROGBITS
                    && section.is(Section.LOADED)
                    && !section.name().equals(".interp")) {
                section.addresses().without(mayDiffer).forEach(span -> compare(span, section));
            }
        }
        for (Section section : elf.sections()) {
            Mismatch.unless(!HostStrip.isDebugData(section), "the debug section " + section.name() + " is still there");
        }
    }

    private void compare(Span addresses, Section section) {
        Bytes before = original.elf().at(addresses);
        if (elf.offsetOf(addresses.start()) < 0) {
            Mismatch.unless(before.isZero(), section.name() + " of the original is missing");
            return;
        }
        long difference = before.mismatch(elf.at(addresses));
        if (difference >= 0) {
            throw new Mismatch("%s differs from the original's at address 0x%x"
                    .formatted(section.name(), addresses.start() + difference));
        }
    }

    private void comparePointers() {
        original.pointers().forEachRelocated((slot, target) -> {
            boolean same = target == Pointers.NOWHERE
                    ? importIn(original.pointers(), slot).equals(importIn(file.pointers(), slot))
                    : target == file.pointers().targetOf(slot);
            if (!same && !redirected.contains(slot)) {
                throw new Mismatch("the pointer at address 0x%x differs from the original's".formatted(slot));
            }
        });
    }

    private static Optional<String> importIn(Pointers pointers, long slot) {
        return pointers.symbolIn(slot).filter(symbol -> !symbol.isDefined()).map(Symbol::name);
    }

    private void compareExports() {
        record Export(String name, long value, int info) {}
        Set<Export> exports = new HashSet<>();
        elf.symbolsOfType(Section.DYNSYM)
                .forEach(symbol -> exports.add(new Export(symbol.name(), symbol.value(), symbol.info())));
        LaunchStubs stubs = new LaunchStubs(original);
        for (Symbol symbol : original.dynamicSymbols()) {
            if (symbol.isExported()
                    && !stubs.isGenerated(symbol)
                    && !exports.contains(new Export(symbol.name(), symbol.value(), symbol.info()))) {
                throw new Mismatch("the export " + symbol.name() + " is missing");
            }
        }
    }

    /** Reads the protected file's own constructors, and pairs what they register with what the original's do. */
    public Map<String, String> registeredNames(Aliases aliases, Findings findings) {
        List<Registration> before = original.registrations().all();
        List<Registration> after = Registrations.from(
                        original.registrations().constructors(), elf, file.pointers(), original.wrappers())
                .all();
        Mismatch.unless(
                before.size() == after.size(),
                "it registers " + after.size() + " names, and the original " + before.size());
        Map<String, String> names = new HashMap<>();
        for (int i = 0; i < before.size(); i++) {
            String name = before.get(i).name();
            String now = after.get(i).name();
            boolean allowed = now.equals(aliases.of(name))
                    || (now.equals(name) && file.manifest().reports(name));
            if (!allowed
                    || after.get(i).host() != before.get(i).host()
                    || !names.computeIfAbsent(name, _ -> now).equals(now)) {
                throw new Mismatch(name + " is registered as " + now);
            }
            (file.manifest().reports(name) ? findings.visible : findings.hidden).add(name);
        }
        findings.registrations.set(after.size());
        return names;
    }

    /** Cipher text is searched once it is opened, and kernelveil's own fixed words are not the vendor's names. */
    public void searchFor(Set<String> hidden, Findings findings) {
        List<Span> skipped = new ArrayList<>(file.sealedOffsets());
        for (String name : List.of(Label.SECTION, Loader.SECTION)) {
            elf.section(name).ifPresent(section -> skipped.add(section.offsets()));
        }
        if (!file.isSealed()) {
            elf.section(".nv_fatbin").ifPresent(section -> skipped.add(section.offsets()));
            original.modules().stream()
                    .filter(module -> !module.canMove())
                    .forEach(module -> skipped.add(Span.of(
                            elf.offsetOf(module.address()), module.addresses().size())));
        }
        skipped.sort(null);
        LeakSearch search = new LeakSearch(hidden);
        for (Span span : Span.of(0, elf.bytes().size()).without(skipped)) {
            search.in(
                    elf.bytes(),
                    span,
                    (name, offset) -> findings.problem(
                            "the name %s is still in the file, at offset 0x%x".formatted(name, offset)));
        }
    }
}
