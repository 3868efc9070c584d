package dev.kernelveil.formats.host;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.arm.ArmReferences;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.ElfObject;
import dev.kernelveil.formats.elf.ElfProgram;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.pe.PeFile;
import dev.kernelveil.formats.pe.PeProgram;
import dev.kernelveil.formats.x86.X86References;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Host code and data by their addresses, whether the file is linked ELF, PE or an ELF object. */
public interface Program {
    /** The target of a slot that holds no address inside this file. */
    long NOWHERE = -1;

    interface PointerVisitor {
        void visit(long slot, long target);
    }

    /**
     * {@code from} is the address of the instruction's operand, or of the pointer. A reference is {@code certain} if it
     * takes the address; otherwise it is a load, or only looks like a reference.
     */
    record Reference(long from, long target, boolean certain) {}

    static boolean isProgram(Bytes bytes) {
        return ElfFile.isElf(bytes) || PeFile.isPe(bytes);
    }

    /** Refuses a file that is damaged, or built for a processor that is not supported. */
    static Program read(Bytes bytes) {
        if (PeFile.isPe(bytes)) {
            return new PeProgram(PeFile.read(bytes));
        }
        ElfFile elf = ElfFile.read(bytes);
        return elf.type() == ElfFile.RELOCATABLE ? new ElfObject(elf) : new ElfProgram(elf);
    }

    Bytes bytes();

    Cpu cpu();

    List<Area> areas();

    /** The file offset of an address, or -1 if the file does not store it. */
    long offsetOf(long address);

    /** The address at which a file offset is loaded, or -1. */
    long addressOf(long offset);

    /** Whether it is loaded at one fixed address, so that code can name addresses as plain numbers. */
    boolean isFixed();

    /** What the pointer at this address points to once the file is loaded. */
    long targetOf(long slot);

    /** The name of what another file supplies, for the slot that gets its address or for the address itself. */
    Optional<String> importAt(long address);

    /** Visits the pointers that relocations mark. */
    void forEachRelocated(PointerVisitor visitor);

    /** The functions that run at load, or on Windows, where they cannot be told apart, that might. */
    List<Long> constructors();

    /** What the file offers to other files, and what it takes from them. Values are addresses. */
    List<Symbol> linkSymbols();

    /** The symbols that only debuggers read. Values are addresses. */
    List<Symbol> debugSymbols();

    /** The file offsets of all that a rewritten file keeps as it is and that may hold text, names of symbols aside. */
    List<Span> textOffsets();

    /** The file offsets, in order, of tables that lie among the program's data and that editing rewrites. */
    default List<Span> rewrittenTables() {
        return List.of();
    }

    boolean hasDebugData();

    /** Whether this offset lies in what {@link ProgramEditor#stripDebugData} removes. */
    boolean isDebugData(long offset);

    /** The content of a part that kernelveil added. If it is not loaded, its addresses mean nothing. */
    Optional<Area> part(Part part);

    /** {@code vacated} are address ranges, in order, that the program no longer needs. */
    ProgramEditor edit(List<Span> vacated);

    /** What the operand at {@code address} names. In an object file its relocation says so, not its bits. */
    default long resolve(long address, long encoded) {
        return encoded;
    }

    /** In a fixed executable nothing marks a pointer, so every aligned word of data is visited as one. */
    default void forEachPointer(PointerVisitor visitor) {
        forEachRelocated(visitor);
        for (Area area : isFixed() ? areas() : List.<Area>of()) {
            Bytes data = area.kind() == Area.Kind.DATA ? at(area.addresses()) : Bytes.EMPTY;
            for (long at = Math.floorMod(-area.addresses().start(), Long.BYTES);
                    data.has(at, Long.BYTES);
                    at += Long.BYTES) {
                visitor.visit(area.addresses().start() + at, data.u64(at));
            }
        }
    }

    /** What refers to these addresses, from code or data. Code is not decoded, so a rare find is false. */
    default List<Reference> referencesTo(List<Span> addresses) {
        Targets targets = new Targets(addresses, this);
        List<Reference> found = new ArrayList<>(
                cpu() == Cpu.AARCH64 ? ArmReferences.in(this, targets) : X86References.in(this, targets));
        forEachPointer((slot, target) -> {
            if (targets.contains(target)) {
                found.add(new Reference(slot, target, true));
            }
        });
        return found;
    }

    default Bytes at(Span addresses) {
        long offset = offsetOf(addresses.start());
        if (offset < 0 && addresses.size() != 0) {
            throw new BadInputException("damaged: nothing is stored for address 0x%x".formatted(addresses.start()));
        }
        return bytes().slice(Math.max(offset, 0), addresses.size());
    }

    default Optional<Area> areaAt(long address) {
        for (Area area : areas()) {
            if (area.addresses().contains(address)) {
                return Optional.of(area);
            }
        }
        return Optional.empty();
    }

    default Optional<Area> codeAt(long address) {
        return areaAt(address).filter(area -> area.kind() == Area.Kind.CODE);
    }
}
