package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The names that a statement reads and writes. An instruction that is not known here may do either to all that it
 * mentions.
 *
 * @param written those that it may change
 * @param replaced those whose old value it surely discards
 */
record Effects(Set<String> read, Set<String> written, Set<String> replaced) {
    /** The result, in the first operand, depends on the other operands alone. */
    static final Set<String> PURE =
            words("mov add sub mul mad fma div rem abs neg min max and or xor not cnot lop3 shl shr"
                    + " shf bfe bfi bfind brev popc clz prmt mul24 mad24 sad dp4a dp2a setp set selp slct testp copysign cvt cvta"
                    + " rcp sqrt rsqrt sin cos lg2 ex2 tanh");

    private static final Set<String> WITH_RESULT =
            words("ld ldu atom shfl vote match redux activemask tex tld4 addc subc madc mma ldmatrix");
    private static final Set<String> WITHOUT_RESULT = words("st red bra");

    static Set<String> words(String text) {
        return Set.of(text.split(" ", -1));
    }

    static boolean hasResult(Instruction instruction) {
        return !instruction.operands().isEmpty()
                && (PURE.contains(instruction.opcode()) || WITH_RESULT.contains(instruction.opcode()))
                && !(instruction.operands().getFirst() instanceof Operand.Selected);
    }

    static Effects of(Statement statement) {
        Effects effects = new Effects(new LinkedHashSet<>(), new LinkedHashSet<>(), new LinkedHashSet<>());
        if (statement instanceof Instruction instruction) {
            effects.add(instruction);
        } else if (statement instanceof Statement.Block block) {
            effects.add(block);
        }
        return effects;
    }

    private void add(Instruction instruction) {
        if (instruction.guard() != null) {
            read.add(instruction.guard().predicate());
        }
        boolean result = hasResult(instruction);
        for (int i = result ? 1 : 0; i < instruction.operands().size(); i++) {
            instruction.operands().get(i).forEachName(read::add);
        }
        if (result) {
            instruction.operands().getFirst().forEachName(written::add);
            (instruction.guard() == null ? replaced : read).addAll(written);
        } else if (!WITHOUT_RESULT.contains(instruction.opcode())) {
            instruction.operands().forEach(operand -> operand.forEachName(written::add));
        }
    }

    private void add(Statement.Block block) {
        boolean straight = instructions(block).noneMatch(inner -> inner.opcode().equals("bra"));
        for (Statement statement : block.statements()) {
            Effects inner = of(statement);
            inner.read.stream().filter(name -> !replaced.contains(name)).forEach(read::add);
            written.addAll(inner.written);
            (straight ? replaced : read).addAll(inner.replaced);
        }
        // A name that the block declares may hide a register outside it, which then keeps its value.
        for (Statement statement : block.statements()) {
            if (statement instanceof Variable own) {
                replaced.removeIf(name -> own.numbered() ? name.startsWith(own.name()) : name.equals(own.name()));
            }
        }
    }

    /** The statement if it is an instruction, or all those inside it. */
    static Stream<Instruction> instructions(Statement statement) {
        return switch (statement) {
            case Instruction instruction -> Stream.of(instruction);
            case Statement.Block block -> block.statements().stream().flatMap(Effects::instructions);
            default -> Stream.empty();
        };
    }
}
