package dev.kernelveil.formats.arm;

/** An AArch64 instruction, decoded just far enough to follow constants through compiler-made code. */
public record ArmWord(int bits) {
    static final int BYTES = 4;
    static final int PAGE = 4096;

    /** As a register's number: the zero register, or the stack pointer. */
    static final int SPECIAL = 31;

    private static final int NO_OPERATION = 0xd503201f;
    private static final int ADRP = 0x90000000;
    private static final int ADD_64 = 0x91000000;

    public static long pageOf(long address) {
        return address & -PAGE;
    }

    public static int loadPage(int register, int distance) {
        int pages = distance >> 12;
        return ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | register;
    }

    public static int add(int register, int source, int immediate) {
        return ADD_64 | immediate << 10 | source << 5 | register;
    }

    private boolean is(int mask, int pattern) {
        return (bits & mask) == pattern;
    }

    private long signed(int lowest, int count) {
        return (long) bits << (Long.SIZE - lowest - count) >> (Long.SIZE - count);
    }

    int destination() {
        return bits & 31;
    }

    int source() {
        return bits >> 5 & 31;
    }

    int secondOfPair() {
        return bits >> 10 & 31;
    }

    int secondSource() {
        return bits >> 16 & 31;
    }

    boolean isNoOperation() {
        return bits == NO_OPERATION;
    }

    boolean loadsPage() {
        return is(0x9f000000, ADRP);
    }

    boolean loadsNearAddress() {
        return is(0x9f000000, 0x10000000);
    }

    /** For the two above, at this address. */
    long loadedAddress(long address) {
        long distance = signed(5, 19) << 2 | (bits >> 29 & 3);
        return loadsPage() ? pageOf(address) + (distance << 12) : address + distance;
    }

    boolean addsImmediate() {
        return is(0xffc00000, ADD_64);
    }

    int immediate() {
        return bits >> 10 & 0xfff;
    }

    boolean loadsPointer() {
        return is(0xffc00000, 0xf9400000);
    }

    /** A load or store of any size at an unsigned offset from a register. */
    boolean accessesAtOffset() {
        return is(0x3b000000, 0x39000000);
    }

    int offset() {
        boolean quad = is(0x04800000, 0x04800000);
        return immediate() << (quad ? 4 : bits >>> 30);
    }

    boolean accessesMemory() {
        return is(0x0a000000, 0x08000000);
    }

    boolean usesVectors() {
        return is(0x04000000, 0x04000000) && (accessesMemory() || is(0x0e000000, 0x0e000000));
    }

    boolean accessesPair() {
        return is(0x38000000, 0x28000000);
    }

    boolean stores() {
        return accessesMemory() && is(accessesPair() ? 0x00400000 : 0x00c00000, 0) && !is(0x3b000000, 0x18000000);
    }

    boolean hasSecondSource() {
        return is(0x0e000000, 0x0a000000);
    }

    boolean movesRegister() {
        return is(0x7fe0ffe0, 0x2a0003e0);
    }

    boolean movesImmediate() {
        return is(0x3f800000, 0x12800000);
    }

    long movedImmediate() {
        long value = (long) (bits >> 5 & 0xffff) << ((bits >> 21 & 3) * Short.SIZE);
        return is(0x40000000, 0) ? ~value : value;
    }

    boolean jumps() {
        return is(0xfc000000, 0x14000000);
    }

    boolean calls() {
        return is(0xfc000000, 0x94000000);
    }

    boolean branchesOnCondition() {
        return is(0xff000000, 0x54000000) || is(0x7c000000, 0x34000000);
    }

    /** For the three above. */
    long branchTarget(long address) {
        boolean testsBit = is(0x7e000000, 0x36000000);
        return address + BYTES * (jumps() || calls() ? signed(0, 26) : signed(5, testsBit ? 14 : 19));
    }

    boolean callsRegister() {
        return is(0xfffffc1f, 0xd63f0000);
    }

    boolean jumpsToRegister() {
        return is(0xfffffc1f, 0xd61f0000);
    }

    /** Returns, other jumps through a register, breakpoints and undefined words. */
    boolean endsPath() {
        return (is(0xfe000000, 0xd6000000) && !callsRegister()) || is(0xffe00000, 0xd4200000) || bits >>> 16 == 0;
    }

    /** Hints, barriers and the like, which touch no register that matters here. */
    boolean isSystem() {
        return is(0xffe00000, 0xd5000000);
    }
}
