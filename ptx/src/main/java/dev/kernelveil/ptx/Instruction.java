package dev.kernelveil.ptx;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Any instruction, known or not. {@code ld.global.u32} has the opcode {@code ld} and the modifiers {@code global} and
 * {@code u32}.
 */
public record Instruction(
        @Nullable Guard guard, String opcode, List<String> modifiers, List<Operand> operands, int line)
        implements Statement {
    public record Guard(String predicate, boolean negated) {}

    public Instruction {
        modifiers = List.copyOf(modifiers);
        operands = List.copyOf(operands);
    }
}
