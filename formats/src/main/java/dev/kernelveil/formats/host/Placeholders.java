package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.x86.ConstantCalls;
import dev.kernelveil.formats.x86.Instruction;
import java.util.Optional;

/**
 * Recognises the host function that nvcc emits, under the same name, for each __device__ function. All it does is to
 * store 1 in a volatile variable, load that again, and pass it to exit.
 */
public record Placeholders(ElfFile elf, Pointers pointers) {
    private static final int LARGEST = 256;

    private static final int STORE_IMMEDIATE = 0xc7;
    private static final int STORE = 0x89;
    private static final int LOAD = 0x8b;
    private static final int CALL = 0xe8;
    private static final int INDIRECT = 0xff;
    private static final int BRANCH_MARKER = 0x11e;

    public boolean isPlaceholder(Symbol symbol) {
        if (symbol.type() != Symbol.FUNCTION || !symbol.isDefined() || symbol.size() > LARGEST) {
            return false;
        }
        long end = symbol.value() + symbol.size();
        boolean stored = false;
        boolean loaded = false;
        for (Optional<Instruction> next = at(symbol.value());
                next.isPresent() && next.get().next() <= end;
                next = at(next.get().next())) {
            Instruction instruction = next.get();
            int opcode = instruction.opcode();
            if (opcode == CALL || opcode == INDIRECT) {
                return loaded && end - instruction.next() < 2 && callsExit(instruction);
            }
            if ((opcode >= 0x70 && opcode <= 0x7f)
                    || (opcode >= 0x180 && opcode <= 0x18f)
                    || (loaded && opcode != STORE)) {
                return false;
            }
            boolean onStack = instruction.operand() == Instruction.MEMORY;
            loaded |= stored && opcode == LOAD && onStack;
            stored = opcode == STORE_IMMEDIATE && onStack && instruction.immediate() == 1;
        }
        return false;
    }

    private boolean callsExit(Instruction call) {
        Optional<Instruction> jump = call.opcode() == CALL ? at(call.branchTarget()) : Optional.of(call);
        return jump.flatMap(first -> first.opcode() == BRANCH_MARKER ? at(first.next()) : Optional.of(first))
                .filter(instruction ->
                        instruction.opcode() == INDIRECT && instruction.operand() == Instruction.RIP_RELATIVE)
                .flatMap(instruction -> pointers.symbolIn(instruction.ripTarget()))
                .filter(target -> target.name().equals("exit"))
                .isPresent();
    }

    private Optional<Instruction> at(long address) {
        Optional<Section> section = ConstantCalls.codeAt(elf, address);
        return section.flatMap(code -> {
            Bytes bytes = elf.content(code);
            return Instruction.decode(bytes, code.address(), address);
        });
    }
}
