package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.host.Program;
import java.util.Optional;

/**
 * An x86-64 instruction, decoded just far enough to follow constants through compiler-made code.
 *
 * @param opcode the last opcode byte, plus 0x100 times the number of its opcode map
 * @param register the ModRM reg field, or the register in the opcode's low bits
 * @param operand the ModRM register, or {@link #MEMORY}, {@link #RIP_RELATIVE} or {@link #NONE}
 * @param displacementAt the address of the displacement's bytes, as {@code immediateAt} is that of the immediate's
 */
public record Instruction(
        long next,
        int opcode,
        boolean wide,
        boolean narrow,
        int register,
        int operand,
        long displacement,
        long displacementAt,
        long immediate,
        long immediateAt) {
    public static final int MEMORY = -1;
    public static final int RIP_RELATIVE = -2;
    public static final int NONE = -3;

    private static final int LONGEST = 15;

    /**
     * What follows each opcode. m: ModRM; b, w, z: an immediate of 1, 2, or 2 or 4 bytes; B, Z: ModRM and such an
     * immediate; v: up to 8 bytes; o: an address; t, T: ModRM, and an immediate for "test" only; p: a prefix; x: not
     * valid, or not made by compilers.
     */
    private static final String ONE_BYTE = "mmmmbzxxmmmmbzxx" + "mmmmbzxxmmmmbzxx" + "mmmmbzpxmmmmbzpx"
            + "mmmmbzpxmmmmbzpx" + "pppppppppppppppp" + "................" + "xxxmppppzZbB...." + "bbbbbbbbbbbbbbbb"
            + "BZxBmmmmmmmmmmmm" + "..........x....." + "oooo....bz......" + "bbbbbbbbvvvvvvvv" + "BBw.xxBZx.w..bx."
            + "mmmmxxx.mmmmmmmm" + "bbbbbbbbzzxb...." + "p.pp..tT......mm";

    private static final String TWO_BYTE = "mmmmx.....x.xm.x" + "mmmmmmmmmmmmmmmm" + "mmmmxxxxmmmmmmmm"
            + "......x.xxxxxxxx" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmxxmmmm"
            + "zzzzzzzzzzzzzzzz" + "mmmmmmmmmmmmmmmm" + "...mBmxx...mBmmm" + "mmmmmmmmmmBmmmmm" + "mmBmBBBm........"
            + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm";

    /** The address that a RIP-relative operand names. */
    public long ripTarget() {
        return next + displacement;
    }

    long ripTarget(Program program) {
        return program.resolve(displacementAt, ripTarget());
    }

    long branchTarget(Program program) {
        return program.resolve(immediateAt, next + immediate);
    }

    boolean isConditionalBranch() {
        return (opcode >= 0x70 && opcode <= 0x7f) || (opcode >= 0x180 && opcode <= 0x18f);
    }

    /** Decodes the instruction at {@code address}, in {@code code} that is loaded at {@code base}. */
    public static Optional<Instruction> decode(Bytes code, long base, long address) {
        long start = address - base;
        if (!code.has(start, 1)) {
            return Optional.empty();
        }
        // Near the end, zeros stand in for what is missing, so that decoding needs no checks of its own.
        boolean padded = !code.has(start, 2 * LONGEST);
        Bytes bytes = padded ? Bytes.zeros(2 * LONGEST).put(0, code.from(start)) : code;
        long origin = padded ? address : base;
        long at = address - origin;
        int rex = 0;
        boolean narrow = false;
        for (; ONE_BYTE.charAt(bytes.u8(at)) == 'p' && at + origin - address < LONGEST; at++) {
            rex = bytes.u8(at) >> 4 == 4 ? bytes.u8(at) : 0;
            narrow |= bytes.u8(at) == 0x66;
        }
        int opcode = bytes.u8(at++);
        int map = 0;
        if (opcode == 0x0f) {
            map = bytes.u8(at) == 0x38 ? 2 : bytes.u8(at) == 0x3a ? 3 : 1;
            at += map == 1 ? 0 : 1;
        } else if (opcode == 0xc5 || opcode == 0xc4 || opcode == 0x62) {
            // VEX and EVEX prefixes store the REX bits inverted.
            rex = ~bytes.u8(at) >> 5 & (opcode == 0xc5 ? 4 : 7);
            map = opcode == 0xc5 ? 1 : Math.max(1, bytes.u8(at) & 7);
            at += opcode == 0xc5 ? 1 : opcode == 0xc4 ? 2 : 3;
        }
        opcode = map == 0 ? opcode : bytes.u8(at++);
        char form = map == 0 ? ONE_BYTE.charAt(opcode) : map == 1 ? TWO_BYTE.charAt(opcode) : map == 3 ? 'B' : 'm';
        if (form == 'x' || form == 'p') {
            return Optional.empty();
        }

        int register = (opcode & 7) | (rex & 1) << 3;
        int operand = NONE;
        int displacementSize = 0;
        if ("mBZtT".indexOf(form) >= 0) {
            int modRm = bytes.u8(at++);
            int mode = modRm >> 6;
            int baseRegister = mode != 3 && (modRm & 7) == 4 ? bytes.u8(at++) & 7 : modRm & 7;
            register = (modRm >> 3 & 7) | (rex & 4) << 1;
            operand = mode == 3 ? (modRm & 7) | (rex & 1) << 3 : (modRm & 0xc7) == 5 ? RIP_RELATIVE : MEMORY;
            displacementSize = mode == 1 ? 1 : mode == 2 || (mode == 0 && baseRegister == 5) ? 4 : 0;
        }
        boolean wide = (rex & 8) != 0;
        int full = narrow && !wide ? 2 : 4;
        int immediateSize =
                switch (form) {
                    case 'b', 'B' -> 1;
                    case 'w' -> 2;
                    case 'z', 'Z' -> full;
                    case 'v' -> wide ? 8 : full;
                    case 'o' -> 8;
                    case 't' -> (register & 7) < 2 ? 1 : 0;
                    case 'T' -> (register & 7) < 2 ? full : 0;
                    default -> 0;
                };
        long immediateAt = at + displacementSize;
        if (!bytes.has(immediateAt, immediateSize) || origin + immediateAt + immediateSize > base + code.size()) {
            return Optional.empty();
        }
        return Optional.of(new Instruction(
                origin + immediateAt + immediateSize,
                map << 8 | opcode,
                wide,
                narrow,
                register,
                operand,
                signed(bytes, at, displacementSize),
                origin + at,
                signed(bytes, immediateAt, immediateSize),
                origin + immediateAt));
    }

    private static long signed(Bytes bytes, long at, int size) {
        return switch (size) {
            case 1 -> (byte) bytes.u8(at);
            case 2 -> (short) bytes.u16(at);
            case 4 -> bytes.i32(at);
            case 8 -> bytes.u64(at);
            default -> 0;
        };
    }
}
