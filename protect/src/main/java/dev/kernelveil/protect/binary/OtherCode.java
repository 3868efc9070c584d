package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.elf.ElfObject;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Embedded;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.formats.scan.Scanner;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The GPU code in a program that no pass can rewrite: source for NVRTC, SPIR-V, and whatever the program itself
 * decompresses. Where the program reads it from its loaded data, it can still be sealed as it is.
 */
public final class OtherCode {
    /** {@code addresses} are what can be sealed of it, which is all or nothing, pointers aside. */
    public record Piece(String what, long offset, List<Span> addresses) {
        public boolean canBeSealed() {
            return !addresses.isEmpty();
        }

        public String describe() {
            return what + " at 0x" + Long.toHexString(offset);
        }
    }

    private static final Scanner SCANNER = new Scanner(List.of());

    private final Program program;
    private final List<Piece> pieces = new ArrayList<>();
    private final NavigableSet<Span> pointers = new TreeSet<>();

    private OtherCode(Program program) {
        this.program = program;
    }

    /** All but the {@code carriers}. */
    public static List<Piece> in(Program program, List<Carrier> carriers) {
        OtherCode found = new OtherCode(program);
        Span.of(0, program.bytes().size())
                .without(carriers.stream().map(Carrier::span).toList())
                .forEach(found::scan);
        return found.withoutPointers();
    }

    private void scan(Span gap) {
        Bytes bytes = program.bytes().slice(gap);
        Inventory inventory = SCANNER.scan("", bytes);
        for (GpuCode code : inventory.code()) {
            // AMD's runtime reads its code objects from the file, not from memory.
            boolean isReadInMemory = code.kind() != GpuCode.Kind.AMDGPU;
            add(code.kind().description(), Span.of(gap.start() + code.offset(), code.storedSize()), isReadInMemory);
        }
        for (Embedded embedded : inventory.embedded()) {
            Contents contents = new Contents();
            new Walker(SCANNER, contents).walk(Place.NONE, bytes, embedded);
            if (!contents.kinds.isEmpty()) {
                // A program may open itself as a zip.
                add(
                        String.join(" and ", contents.kinds) + " in "
                                + embedded.form().description(),
                        embedded.span().shift(gap.start()),
                        contents.isOnlyData && embedded.form() != Embedded.Form.ZIP);
            }
        }
        inventory.damage().forEach(damage -> add(unknown(damage) + " after the bytes", gap, false));
    }

    public static String unknown(String reason) {
        return "unknown content (" + reason + ")";
    }

    /** Host code is never encrypted, so neither is what holds some or might. */
    private static final class Contents implements Walker.Visitor {
        private final Set<String> kinds = new TreeSet<>();
        private boolean isOnlyData = true;

        @Override
        public void file(Place place, Bytes bytes, Inventory inventory) {
            inventory.code().forEach(code -> kinds.add(code.kind().description()));
            isOnlyData &= !Program.isProgram(bytes) || Cubin.isCubin(bytes);
        }

        @Override
        public void unread(Place place, String reason) {
            kinds.add(unknown(reason));
            isOnlyData = false;
        }
    }

    private void add(String what, Span offsets, boolean isReadInMemory) {
        long middle = offsets.start() + offsets.size() / 2;
        if (program.isDebugData(middle)) {
            return;
        }
        // A linker may still merge and split the data of an object file.
        Optional<Area> data = program.areas().stream()
                .filter(area -> area.kind() == Area.Kind.DATA && area.offsets().contains(middle))
                .filter(_ -> isReadInMemory && !(program instanceof ElfObject))
                .findFirst();
        List<Span> addresses = data.map(area -> List.of(
                        offsets.within(area.offsets()).shift(area.addresses().start() - area.offset())))
                .orElse(List.of());
        pieces.add(new Piece(what, offsets.start(), addresses));
    }

    /** A pointer next to a text can look like part of it, and unsealing would undo its relocation. */
    private List<Piece> withoutPointers() {
        if (!pieces.isEmpty()) {
            program.forEachRelocated((slot, _) -> pointers.add(Span.of(slot, Long.BYTES)));
        }
        return pieces.stream()
                .map(piece -> new Piece(
                        piece.what,
                        piece.offset,
                        piece.addresses.stream()
                                .flatMap(span -> span.without(pointersNear(span)).stream())
                                .toList()))
                .toList();
    }

    private List<Span> pointersNear(Span span) {
        return List.copyOf(pointers.subSet(Span.of(span.start() - Long.BYTES, 0), Span.of(span.end(), 0)));
    }
}
