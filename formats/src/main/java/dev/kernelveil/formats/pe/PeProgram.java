package dev.kernelveil.formats.pe;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Part;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.pe.PeFile.Directory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/** A Windows x64 library or executable, at the addresses that it would have at its preferred base. */
public final class PeProgram implements Program {
    private static final int POINTER_RELOCATION = 10;
    private static final int BLOCK_HEADER = 8;
    private static final int LIBRARY = 0x2000;
    private static final int GLOBAL = 0x10;

    private final PeFile pe;
    private final long base;
    private final List<Area> areas = new ArrayList<>();
    private final LongMap relocated = new LongMap();
    private final Map<Long, String> imports = new HashMap<>();
    private final List<Symbol> linkSymbols = new ArrayList<>();

    public PeProgram(PeFile pe) {
        this.pe = pe;
        if (pe.coff().machine() != CoffFile.X86_64 || pe.pointerSize() != Long.BYTES) {
            throw new BadInputException("is built for another CPU (PE machine 0x%x); of Windows files, x64 is supported"
                    .formatted(pe.coff().machine()));
        }
        base = pe.imageBase();
        pe.checkSections();
        for (CoffSection section : pe.coff().sections()) {
            if (section.fileSize() > 0 && !isDebugData(section)) {
                areas.add(areaOf(section));
            }
        }
        readRelocations();
        for (Import imported : pe.imports()) {
            imports.put(base + imported.slot(), imported.name());
            linkSymbols.add(new Symbol(linkSymbols.size(), imported.name(), GLOBAL, 0, 0, 0, 0));
        }
        for (Export export : pe.exports()) {
            int type = codeAt(base + export.address()).isPresent() ? Symbol.FUNCTION : Symbol.OBJECT;
            linkSymbols.add(
                    new Symbol(linkSymbols.size(), export.name(), GLOBAL | type, 0, 1, base + export.address(), 0));
        }
    }

    private Area areaOf(CoffSection section) {
        boolean table = section.name().equals(".reloc");
        Area.Kind kind = section.is(CoffSection.EXECUTABLE) ? Area.Kind.CODE : table ? Area.Kind.TABLE : Area.Kind.DATA;
        long size = section.fileSize() == 0 ? section.memorySize() : Math.min(section.fileSize(), section.memorySize());
        return new Area(section.name(), Span.of(base + section.address(), size), section.offset(), kind);
    }

    static boolean isDebugData(CoffSection section) {
        return section.name().startsWith(".debug_") || section.name().startsWith(".zdebug_");
    }

    /** Each block names a page, and lists the offsets on it that hold an address. */
    private void readRelocations() {
        Span directory = pe.directory(Directory.RELOCATIONS);
        Bytes blocks = at(directory.shift(base));
        for (long block = 0; blocks.has(block, BLOCK_HEADER) && blocks.i32(block + Integer.BYTES) >= BLOCK_HEADER; ) {
            long page = base + Integer.toUnsignedLong(blocks.i32(block));
            long end = block + blocks.i32(block + Integer.BYTES);
            for (long at = block + BLOCK_HEADER; at < end; at += Short.BYTES) {
                if (blocks.u16(at) >> 12 == POINTER_RELOCATION) {
                    relocated.put(page + (blocks.u16(at) & 0xfff), 0);
                }
            }
            block = end;
        }
    }

    public PeFile pe() {
        return pe;
    }

    public long base() {
        return base;
    }

    @Override
    public Bytes bytes() {
        return pe.coff().bytes();
    }

    @Override
    public Cpu cpu() {
        return Cpu.X86_64_WINDOWS;
    }

    @Override
    public List<Area> areas() {
        return areas;
    }

    @Override
    public long offsetOf(long address) {
        return address < base ? -1 : pe.offsetOf(address - base);
    }

    @Override
    public long addressOf(long offset) {
        return areas.stream()
                .filter(area -> area.offsets().contains(offset))
                .map(area -> area.addresses().start() + offset - area.offset())
                .findFirst()
                .orElse(-1L);
    }

    @Override
    public boolean isFixed() {
        return pe.directory(Directory.RELOCATIONS).size() == 0;
    }

    @Override
    public long targetOf(long slot) {
        long offset = relocated.contains(slot) || (isFixed() && !imports.containsKey(slot)) ? offsetOf(slot) : -1;
        return bytes().has(offset, Long.BYTES) ? bytes().u64(offset) : NOWHERE;
    }

    @Override
    public Optional<String> importAt(long address) {
        return Optional.ofNullable(imports.get(address));
    }

    @Override
    public void forEachRelocated(PointerVisitor visitor) {
        relocated.forEach((slot, _) -> visitor.visit(slot, targetOf(slot)));
    }

    /** The C runtime walks a table that no header describes, so every function that is pointed to may be one. */
    @Override
    public List<Long> constructors() {
        TreeSet<Long> functions = new TreeSet<>();
        forEachPointer((_, target) -> codeAt(target).ifPresent(_ -> functions.add(target)));
        for (Area code : isFixed() ? areas : List.<Area>of()) {
            // MinGW keeps the table at the end of its code.
            Bytes bytes = code.kind() == Area.Kind.CODE ? at(code.addresses()) : Bytes.EMPTY;
            for (long at = 0; bytes.has(at, Long.BYTES); at += Long.BYTES) {
                if (code.addresses().contains(bytes.u64(at))) {
                    functions.add(bytes.u64(at));
                }
            }
        }
        return List.copyOf(functions);
    }

    @Override
    public List<Symbol> linkSymbols() {
        return linkSymbols;
    }

    /** MinGW's symbol table goes whole, with its debug data. MSVC keeps both in the PDB file. */
    @Override
    public List<Symbol> debugSymbols() {
        return List.of();
    }

    @Override
    public List<Span> rewrittenTables() {
        List<Span> tables = new ArrayList<>(PeDebugEntry.pathsIn(pe));
        for (Directory directory : List.of(Directory.EXPORTS, Directory.DEBUG)) {
            Span addresses = pe.directory(directory);
            tables.add(addresses.size() == 0 ? addresses : Span.of(pe.offsetOf(addresses.start()), addresses.size()));
        }
        tables.add(PeTables.guardFields(pe));
        tables.sort(null);
        return tables;
    }

    public boolean isLibrary() {
        return (bytes().get(pe.optionalHeaderOffset() - CoffFile.HEADER_BYTES, CoffFile.FLAGS) & LIBRARY) != 0;
    }

    @Override
    public List<Span> textOffsets() {
        List<Span> rewritten = rewrittenTables();
        List<Span> spans = new ArrayList<>();
        areas.forEach(area -> spans.addAll(area.offsets().without(rewritten)));
        spans.add(pe.appended());
        return spans;
    }

    @Override
    public boolean hasDebugData() {
        return pe.coff().symbolTable().size() > 0
                || pe.coff().sections().stream().anyMatch(PeProgram::isDebugData);
    }

    @Override
    public boolean isDebugData(long offset) {
        return pe.coff().sections().stream()
                .anyMatch(section -> isDebugData(section) && section.offsets().contains(offset));
    }

    @Override
    public Optional<Area> part(Part part) {
        return pe.coff().section(part.peName()).map(this::areaOf);
    }

    @Override
    public PeEditor edit(List<Span> vacated) {
        return new PeEditor(this, vacated);
    }
}
