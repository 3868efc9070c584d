package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.host.ConstantCalls;
import dev.kernelveil.formats.host.ConstantCalls.Value;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Site;
import java.util.Optional;

/** Follows constants through x86-64 code. */
public record X86Flow(Program program, ConstantCalls walk) implements ConstantCalls.Flow {
    private static final int[] ARGUMENTS = {7, 6, 2, 1, 8, 9};
    private static final int[] SCRATCH = {0, 1, 2, 6, 7, 8, 9, 10, 11};
    private static final int[] WINDOWS_ARGUMENTS = {1, 2, 8, 9};
    private static final int[] WINDOWS_SCRATCH = {0, 1, 2, 8, 9, 10, 11};

    @Override
    public long step(Bytes code, long base, long address) {
        Optional<Instruction> instruction = Instruction.decode(code, base, address);
        return instruction.isPresent() && step(instruction.get())
                ? instruction.get().next()
                : ConstantCalls.STOP;
    }

    /** Returns whether the next instruction can follow this one. */
    private boolean step(Instruction instruction) {
        int opcode = instruction.opcode();
        int register = instruction.register();
        int operand = instruction.operand();
        boolean toRegister = operand >= 0 && !instruction.narrow();
        boolean relative = operand == Instruction.RIP_RELATIVE;
        if (instruction.isConditionalBranch()) {
            walk.branchTo(instruction.branchTarget(program));
        } else if (opcode == 0xeb || opcode == 0xe9) {
            walk.branchTo(instruction.branchTarget(program));
            return false;
        } else if (opcode == 0xe8) {
            call(instruction.branchTarget(program));
        } else if (opcode == 0xff && (register == 2 || register == 4)) {
            call(relative ? program.targetOf(instruction.ripTarget(program)) : Program.NOWHERE);
            return register == 2;
        } else if (opcode == 0xc3 || opcode == 0xc2 || opcode == 0xcc || opcode == 0xf4 || opcode == 0x10b) {
            return false;
        } else if (opcode == 0x8d && relative) {
            walk.loadAddress(
                    register,
                    instruction.ripTarget(program),
                    new Site.Distance(instruction.displacementAt(), instruction.next()));
        } else if (opcode == 0x8b && relative) {
            walk.loadAddress(register, program.targetOf(instruction.ripTarget(program)), null);
        } else if (opcode >= 0xb8 && opcode <= 0xbf && !instruction.narrow()) {
            loadImmediate(register, instruction);
        } else if (opcode == 0xc7 && toRegister) {
            loadImmediate(operand, instruction);
        } else if (opcode == 0x89 && toRegister) {
            walk.set(operand, walk.get(register));
        } else if (opcode == 0x8b && toRegister) {
            walk.set(register, walk.get(operand));
        } else if ((opcode == 0x31 || opcode == 0x33) && register == operand) {
            walk.set(register, new Value(0, null));
        } else if (opcode == 0x83 && (register & 7) == 1 && toRegister && instruction.immediate() == -1) {
            walk.set(operand, new Value(-1, null));
        } else {
            stepOther(instruction);
        }
        return true;
    }

    private void loadImmediate(int register, Instruction instruction) {
        long value = program.resolve(instruction.immediateAt(), instruction.immediate());
        if (value != instruction.immediate() || (program.isFixed() && value > 0)) {
            boolean fourBytes = instruction.next() - instruction.immediateAt() == Site.BYTES;
            walk.loadAddress(register, value, fourBytes ? new Site.Distance(instruction.immediateAt(), 0) : null);
        } else {
            walk.set(register, new Value(value, null));
        }
    }

    /** An instruction that is not modelled is taken to read and to overwrite the registers that it names. */
    private void stepOther(Instruction instruction) {
        int opcode = instruction.opcode();
        int register = instruction.register();
        if (opcode == 0x8b || opcode == 0x8d || (opcode >= 0x58 && opcode <= 0x5f)) {
            walk.set(register, null);
        } else if (opcode == 0x89 || (opcode >= 0x50 && opcode <= 0x57)) {
            walk.escape(register);
        } else if (opcode == 0xc7) {
            walk.addresses()
                    .add(program.resolve(instruction.immediateAt(), program.isFixed() ? instruction.immediate() : 0));
        } else if (instruction.operand() != Instruction.NONE && !isVectorOrNop(opcode)) {
            boolean extendsOpcode = (opcode >= 0x80 && opcode <= 0x83) || (opcode >= 0xc0 && opcode <= 0xff);
            if (!extendsOpcode) {
                walk.overwrite(register);
            }
            if (instruction.operand() >= 0) {
                walk.overwrite(instruction.operand());
            }
        }
    }

    private static boolean isVectorOrNop(int opcode) {
        int low = opcode & 0xff;
        boolean movesToOrFromRegister = low == 0x6e || low == 0x7e;
        return opcode >> 8 == 1
                && !movesToOrFromRegister
                && ((low >= 0x10 && low <= 0x29) || (low >= 0x51 && low <= 0x7f) || low >= 0xd8);
    }

    private void call(long target) {
        boolean windows = program.cpu() == Cpu.X86_64_WINDOWS;
        walk.call(target, windows ? WINDOWS_ARGUMENTS : ARGUMENTS, windows ? WINDOWS_SCRATCH : SCRATCH);
    }
}
