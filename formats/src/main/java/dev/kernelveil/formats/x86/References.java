package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Finds what refers to chosen addresses, anywhere in a linked file. Code is searched at every byte, without decoding,
 * so nothing depends on finding its functions; the price is a rare false find.
 */
public final class References {
    /**
     * {@code from} is the address of the displacement, immediate or pointer. A reference is {@code certain} if it
     * takes the address; otherwise it is a load or only looks like one.
     */
    public record Reference(long from, long target, boolean certain) {}

    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long LOW_BITS = 0x7f7f7f7f7f7f7f7fL;
    private static final int CHUNK = 1 << 18;
    private static final int LOOK_BEHIND = 3;
    private static final int LEA = 0x8d;

    private final ElfFile elf;
    private final long[] starts;
    private final long[] ends;
    private final Span bounds;
    private final Span constants;

    private References(ElfFile elf, List<Span> targets) {
        this.elf = elf;
        starts = targets.stream().mapToLong(Span::start).toArray();
        ends = targets.stream().mapToLong(Span::end).toArray();
        bounds = new Span(starts[0], ends[ends.length - 1]);
        constants = elf.section(".rodata")
                .filter(Section::hasContent)
                .map(Section::addresses)
                .orElse(new Span(0, 0));
    }

    public static List<Reference> to(List<Span> targets, ElfFile elf, Pointers pointers) {
        List<Reference> found = new ArrayList<>();
        if (targets.isEmpty()) {
            return found;
        }
        References references = new References(elf, Span.joined(targets, 0));
        List<Span> chunks = new ArrayList<>();
        for (Section section : elf.sections()) {
            if (section.is(Section.EXECUTABLE) && section.hasContent()) {
                long end = section.addresses().end();
                for (long at = section.address(); at < end; at += CHUNK) {
                    chunks.add(new Span(at, Math.min(end, at + CHUNK + LOOK_BEHIND + Site.BYTES - 1)));
                }
            }
        }
        Parallel.map(chunks, references::inCode).forEach(found::addAll);
        pointers.forEach((slot, target) -> {
            if (references.isWanted(target)) {
                found.add(new Reference(slot, target, true));
            }
        });
        return found;
    }

    private boolean isWanted(long address) {
        if (!bounds.contains(address)) {
            return false;
        }
        int found = Arrays.binarySearch(starts, address);
        return found >= 0 || address < ends[-found - 2];
    }

    private List<Reference> inCode(Span chunk) {
        List<Reference> found = new ArrayList<>();
        int size = (int) chunk.size();
        byte[] code = new byte[size + Long.BYTES];
        elf.at(chunk).copyTo(0, code, size);
        int last = size - Site.BYTES;
        for (int word = LOOK_BEHIND - 1; word < last; word += Long.BYTES) {
            // A byte of the form 00xxx101 makes an operand RIP-relative.
            long other = ((long) LONG.get(code, word) & 0xc7c7c7c7c7c7c7c7L) ^ 0x0505050505050505L;
            long matches = ~(((other & LOW_BITS) + LOW_BITS) | other | LOW_BITS);
            for (; matches != 0; matches &= matches - 1) {
                int at = word + Long.numberOfTrailingZeros(matches) / Byte.SIZE + 1;
                if (at <= last) {
                    ripRelative(code, at, chunk.start(), found);
                }
            }
        }
        if (elf.type() == ElfFile.FIXED_EXECUTABLE) {
            for (int at = LOOK_BEHIND; at <= last; at++) {
                long target = (int) INT.get(code, at);
                if (isWanted(target)) {
                    found.add(new Reference(chunk.start() + at, target, takesImmediate(code, at)));
                }
            }
        }
        return found;
    }

    private void ripRelative(byte[] code, int at, long base, List<Reference> found) {
        long target = base + at + Site.BYTES + (int) INT.get(code, at);
        boolean lea = (code[at - 2] & 0xff) == LEA && (code[at - 3] & 0xf8) == 0x48;
        if (isWanted(target)) {
            found.add(new Reference(base + at, target, lea));
        } else if (lea && target % Integer.BYTES == 0 && constants.contains(target)) {
            relativeTable(target, found);
        }
    }

    /** Clang turns a table of strings into their distances from the table, which no relocation reveals. */
    private void relativeTable(long table, List<Reference> found) {
        Bytes data = elf.at(constants);
        for (long entry = table; constants.contains(Span.of(entry, Integer.BYTES)); entry += Integer.BYTES) {
            long target = table + data.i32(entry - constants.start());
            if (!constants.contains(target)
                    || Span.of(table, entry - table + Integer.BYTES).contains(target)) {
                return;
            }
            if (!isStringStart(data, target - constants.start())) {
                return;
            }
            if (isWanted(target)) {
                found.add(new Reference(entry, target, false));
            }
        }
    }

    private static boolean isStringStart(Bytes data, long offset) {
        return data.u8(offset) >= ' ' && data.u8(offset) < 0x7f && (offset == 0 || data.u8(offset - 1) == 0);
    }

    /** A move or push of the immediate, or a store of it to the stack or an object. */
    private static boolean takesImmediate(byte[] code, int at) {
        int opcode = code[at - 1] & 0xff;
        boolean store = (code[at - 2] & 0xff) == 0xc7 || (code[at - 3] & 0xff) == 0xc7;
        return (opcode >= 0xb8 && opcode <= 0xbf)
                || opcode == 0x68
                || store
                || (at > 3 && (code[at - 4] & 0xff) == 0xc7);
    }
}
