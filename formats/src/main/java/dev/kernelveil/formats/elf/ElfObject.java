package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Part;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * An ELF object file. It has no addresses yet, so it is given some: a section's number, followed by the offset in it.
 * Two numbers beyond any section's stand for undefined symbols, and for the slots that the linker will make.
 */
public final class ElfObject implements Program {
    private static final int OFFSET_BITS = 40;
    private static final long UNDEFINED = 0x10000;
    private static final long SLOTS = 0x10001;

    /** A relocation that stands at {@code offset} in the file. */
    record Use(long offset, Relocation.Kind kind, long target) {}

    private final ElfFile elf;
    private final Cpu cpu;
    private final NavigableMap<Long, Area> areas = new TreeMap<>();
    private final List<Symbol> symbols = new ArrayList<>();
    private final NavigableMap<Long, Use> uses = new TreeMap<>();

    public ElfObject(ElfFile elf) {
        this.elf = elf;
        cpu = ElfSections.cpuOf(elf);
        if (elf.sections().size() >= Symbol.FIRST_SPECIAL_SECTION - 2 * Part.values().length) {
            throw new BadInputException(
                    "has too many sections; build it without -ffunction-sections, or protect the linked file");
        }
        for (Symbol symbol : elf.symbolsOfType(Section.SYMTAB)) {
            boolean placed =
                    symbol.isDefined() && symbol.section() < elf.sections().size();
            long address = placed
                    ? address(symbol.section(), symbol.value())
                    : address(UNDEFINED, (long) symbol.index() << 16);
            symbols.add(new Symbol(
                    symbol.index(),
                    symbol.name(),
                    symbol.info(),
                    symbol.other(),
                    symbol.section(),
                    address,
                    symbol.size()));
        }
        for (Section section : elf.sections()) {
            elf.content(section);
            if (section.is(Section.LOADED) && section.hasContent()) {
                areas.put(address(section.index(), 0), ElfSections.areaOf(section, address(section.index(), 0)));
            } else if (section.type() == Section.RELA
                    && elf.section(section.info()).is(Section.LOADED)) {
                readRelocations(section);
            }
        }
    }

    public static long address(long section, long offset) {
        return (section << OFFSET_BITS) + offset;
    }

    public static int sectionOf(long address) {
        return (int) (address >> OFFSET_BITS);
    }

    static long offsetIn(long address) {
        return address - address(sectionOf(address), 0);
    }

    private void readRelocations(Section section) {
        Bytes table = elf.content(section);
        for (long at = 0; table.has(at, Relocation.BYTES); at += Relocation.BYTES) {
            long symbol = table.get(at, Relocation.SYMBOL);
            if (symbol >= symbols.size()) {
                throw new BadInputException("damaged: " + section.name() + " refers to a symbol that does not exist");
            }
            Relocation.Kind kind = Relocation.kindOf(table.get(at, Relocation.TYPE));
            long target = kind == Relocation.Kind.SLOT
                    ? address(SLOTS, symbol)
                    : symbols.get((int) symbol).value() + table.get(at, Relocation.ADDEND) + kind.bias;
            uses.put(
                    address(section.info(), table.get(at, Relocation.ADDRESS)),
                    new Use(section.offset() + at, kind, target));
        }
    }

    public ElfFile elf() {
        return elf;
    }

    Optional<Use> useAt(long address) {
        return Optional.ofNullable(uses.get(address));
    }

    @Override
    public Bytes bytes() {
        return elf.bytes();
    }

    @Override
    public Cpu cpu() {
        return cpu;
    }

    @Override
    public List<Area> areas() {
        return List.copyOf(areas.values());
    }

    @Override
    public Optional<Area> areaAt(long address) {
        return Optional.ofNullable(areas.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(area -> area.addresses().contains(address));
    }

    @Override
    public long offsetOf(long address) {
        return areaAt(address).map(area -> area.offset() + offsetIn(address)).orElse(-1L);
    }

    @Override
    public long addressOf(long offset) {
        return elf.sectionAtOffset(offset)
                .filter(section -> section.is(Section.LOADED))
                .map(section -> address(section.index(), offset - section.offset()))
                .orElse(-1L);
    }

    @Override
    public boolean isFixed() {
        return false;
    }

    @Override
    public long resolve(long address, long encoded) {
        return useAt(address).map(Use::target).orElse(encoded);
    }

    @Override
    public long targetOf(long slot) {
        if (sectionOf(slot) == SLOTS && offsetIn(slot) < symbols.size()) {
            return symbols.get((int) offsetIn(slot)).value();
        }
        return useAt(slot)
                .filter(use -> use.kind == Relocation.Kind.POINTER)
                .map(Use::target)
                .orElse(NOWHERE);
    }

    @Override
    public Optional<String> importAt(long address) {
        long target = sectionOf(address) == SLOTS ? targetOf(address) : address;
        long index = offsetIn(target) >> 16;
        return sectionOf(target) == UNDEFINED && index < symbols.size()
                ? Optional.of(symbols.get((int) index).name())
                : Optional.empty();
    }

    @Override
    public void forEachRelocated(PointerVisitor visitor) {
        uses.forEach((slot, use) -> {
            if (use.kind == Relocation.Kind.POINTER) {
                visitor.visit(slot, use.target);
            }
        });
    }

    /** Here the relocations say exactly what refers to what. */
    @Override
    public List<Reference> referencesTo(List<Span> addresses) {
        Targets targets = new Targets(addresses, this);
        List<Reference> found = new ArrayList<>();
        uses.forEach((from, use) -> {
            long target = use.kind == Relocation.Kind.SLOT ? targetOf(use.target) : use.target;
            if (targets.contains(target)) {
                found.add(new Reference(from, target, true));
            }
        });
        return found;
    }

    @Override
    public List<Long> constructors() {
        List<Long> constructors = new ArrayList<>();
        forEachRelocated((slot, target) -> {
            if (elf.section(sectionOf(slot)).type() == Section.INIT_ARRAY) {
                constructors.add(target);
            }
        });
        return constructors;
    }

    @Override
    public List<Symbol> linkSymbols() {
        return symbols.stream().filter(symbol -> !symbol.isLocal()).toList();
    }

    @Override
    public List<Symbol> debugSymbols() {
        return symbols;
    }

    @Override
    public List<Span> textOffsets() {
        return ElfSections.textOffsets(elf);
    }

    @Override
    public boolean hasDebugData() {
        return elf.sections().stream().anyMatch(section -> ElfSections.isDebugData(section) && section.hasContent());
    }

    @Override
    public boolean isDebugData(long offset) {
        return elf.sectionAtOffset(offset).filter(ElfSections::isDebugData).isPresent();
    }

    @Override
    public Optional<Area> part(Part part) {
        return ElfSections.lastOf(elf, part).map(section -> ElfSections.areaOf(section, address(section.index(), 0)));
    }

    @Override
    public ObjectEditor edit(List<Span> vacated) {
        return new ObjectEditor(this, vacated);
    }
}
