package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Program.Reference;
import dev.kernelveil.formats.host.Site;
import dev.kernelveil.formats.host.Targets;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Searches x86-64 code for references at every byte, so that nothing depends on finding its functions. */
public record X86References(Program program, Targets targets) {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long LOW_BITS = 0x7f7f7f7f7f7f7f7fL;
    private static final int LOOK_BEHIND = 3;
    private static final int LEA = 0x8d;

    public static List<Reference> in(Program program, Targets targets) {
        List<Reference> found = new ArrayList<>();
        Parallel.map(
                        Targets.chunksOfCode(program, LOOK_BEHIND + Site.BYTES - 1),
                        new X86References(program, targets)::inCode)
                .forEach(found::addAll);
        return found;
    }

    private List<Reference> inCode(Span chunk) {
        List<Reference> found = new ArrayList<>();
        int size = (int) chunk.size();
        byte[] code = new byte[size + Long.BYTES];
        program.at(chunk).copyTo(0, code, size);
        int last = size - Site.BYTES;
        for (int word = LOOK_BEHIND - 1; word < last; word += Long.BYTES) {
            // A byte of the form 00xxx101 makes an operand RIP-relative.
            long other = ((long) LONG.get(code, word) & 0xc7c7c7c7c7c7c7c7L) ^ 0x0505050505050505L;
            for (long matches = ~(((other & LOW_BITS) + LOW_BITS) | other | LOW_BITS);
                    matches != 0;
                    matches &= matches - 1) {
                int at = word + Long.numberOfTrailingZeros(matches) / Byte.SIZE + 1;
                if (at <= last) {
                    ripRelative(code, at, chunk.start(), found);
                }
            }
        }
        for (int at = program.isFixed() ? LOOK_BEHIND : size; at <= last; at++) {
            long target = (int) INT.get(code, at);
            if (targets.contains(target)) {
                found.add(new Reference(chunk.start() + at, target, takesImmediate(code, at)));
            }
        }
        return found;
    }

    private void ripRelative(byte[] code, int at, long base, List<Reference> found) {
        long target = base + at + Site.BYTES + (int) INT.get(code, at);
        if ((code[at - 2] & 0xff) == LEA && (code[at - 3] & 0xf8) == 0x48) {
            targets.addressTaken(base + at, target, found);
        } else if (targets.contains(target)) {
            found.add(new Reference(base + at, target, false));
        }
    }

    /** A move or push of the immediate, or a store of it to the stack or an object. */
    private static boolean takesImmediate(byte[] code, int at) {
        int opcode = code[at - 1] & 0xff;
        boolean store = (code[at - 2] & 0xff) == 0xc7
                || (code[at - 3] & 0xff) == 0xc7
                || (at > 3 && (code[at - 4] & 0xff) == 0xc7);
        return (opcode >= 0xb8 && opcode <= 0xbf) || opcode == 0x68 || store;
    }
}
