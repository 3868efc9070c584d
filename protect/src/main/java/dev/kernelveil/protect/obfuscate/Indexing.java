package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the arithmetic on addresses and loop counters. From it ptxas learns how far to unroll and which loads it can
 * widen, so hiding it costs much and conceals little.
 */
final class Indexing {
    private static final Set<String> KEEP_ALIGNMENT = Effects.words("mov add sub or cvt cvta");

    private final Set<String> addresses;
    private final Set<String> constants;

    Indexing(Body body) {
        Uses uses = new Uses(body);
        Stream<String> bases = uses.instructions.stream()
                .flatMap(instruction -> instruction.operands().stream())
                .filter(Operand.Address.class::isInstance)
                .mapMulti(Operand::forEachName);
        addresses = uses.backward(bases, Uses::sources, writer -> KEEP_ALIGNMENT.contains(writer.opcode()));
        constants = uses.constants();
    }

    boolean includes(Instruction instruction, boolean inLoop) {
        return Uses.results(instruction).anyMatch(addresses::contains)
                || (inLoop
                        && Uses.sources(instruction).findAny().isPresent()
                        && Uses.sources(instruction).allMatch(constants::contains));
    }
}
