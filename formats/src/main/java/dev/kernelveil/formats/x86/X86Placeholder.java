package dev.kernelveil.formats.x86;

import dev.kernelveil.formats.host.Program;
import java.util.Optional;

/** The shape of a {@link dev.kernelveil.formats.host.Placeholders placeholder} in x86-64 code. */
public final class X86Placeholder {
    private static final int STORE_IMMEDIATE = 0xc7;
    private static final int STORE = 0x89;
    private static final int LOAD = 0x8b;
    private static final int CALL = 0xe8;
    private static final int INDIRECT = 0xff;
    private static final int RETURN = 0xc3;
    private static final int BRANCH_MARKER = 0x11e;

    private X86Placeholder() {}

    /** The import that a function of this shape calls. */
    public static Optional<String> calleeOf(Program program, long start, long end) {
        boolean stored = false;
        boolean loaded = false;
        for (Optional<Instruction> next = at(program, start);
                next.isPresent() && next.get().next() <= end;
                next = at(program, next.get().next())) {
            Instruction instruction = next.get();
            int opcode = instruction.opcode();
            if (opcode == CALL || opcode == INDIRECT) {
                return loaded ? importCalledBy(program, instruction) : Optional.empty();
            }
            if (instruction.isConditionalBranch() || opcode == RETURN || (loaded && opcode != STORE)) {
                break;
            }
            boolean onStack = instruction.operand() == Instruction.MEMORY;
            loaded |= stored && opcode == LOAD && onStack;
            stored = opcode == STORE_IMMEDIATE && onStack && instruction.immediate() == 1;
        }
        return Optional.empty();
    }

    private static Optional<String> importCalledBy(Program program, Instruction call) {
        Optional<Instruction> jump =
                call.opcode() == CALL ? at(program, call.branchTarget(program)) : Optional.of(call);
        return jump.flatMap(first -> first.opcode() == BRANCH_MARKER ? at(program, first.next()) : Optional.of(first))
                .filter(instruction ->
                        instruction.opcode() == INDIRECT && instruction.operand() == Instruction.RIP_RELATIVE)
                .flatMap(instruction -> program.importAt(instruction.ripTarget(program)))
                .or(() -> program.importAt(call.branchTarget(program)));
    }

    private static Optional<Instruction> at(Program program, long address) {
        return program.codeAt(address)
                .flatMap(code -> Instruction.decode(
                        program.at(code.addresses()), code.addresses().start(), address));
    }
}
