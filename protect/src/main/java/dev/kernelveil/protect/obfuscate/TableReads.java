package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Follows the address of one table through one function, to show that it is only ever read from. */
final class TableReads {
    private static final Set<String> ARITHMETIC = Effects.words("mov add sub mad cvt cvta");

    /** For each load from the table, whether its address is a generic one. */
    final Map<Instruction, Boolean> loads = new LinkedHashMap<>();

    private final Map<String, Boolean> pointers = new HashMap<>();
    private final Body body;
    private final String table;

    TableReads(Body body, String table) {
        this.body = body;
        this.table = table;
    }

    /** Fills {@link #loads}, or says what stands in the way. */
    Optional<String> obstacle() {
        if (body.declares(table)) {
            return Optional.of("a local name hides it");
        }
        List<Instruction> instructions = body.instructions();
        pointers.put(table, false);
        for (int known = 0; known != pointers.size(); ) {
            known = pointers.size();
            for (Instruction instruction : instructions) {
                derived(instruction)
                        .ifPresent(generic -> pointers.putIfAbsent(
                                nameOf(instruction.operands().getFirst()), generic));
            }
        }
        for (Instruction instruction : instructions) {
            if (instruction.operands().stream().anyMatch(this::mentionsPointer) && !isHarmless(instruction)) {
                boolean writes = List.of("st", "atom", "red").contains(instruction.opcode())
                        && instruction.operands().stream()
                                .anyMatch(operand -> operand instanceof Operand.Address && mentionsPointer(operand));
                return Optional.of(writes ? "a kernel writes it" : "its address escapes");
            }
        }
        return Optional.empty();
    }

    private boolean mentionsPointer(Operand operand) {
        return Stream.of(operand).<String>mapMulti(Operand::forEachName).anyMatch(pointers::containsKey);
    }

    private static String nameOf(Operand operand) {
        return operand instanceof Operand.Name(String name) ? name : "";
    }

    /** Whether the result is a generic address, if the instruction makes one address in the table from another. */
    private Optional<Boolean> derived(Instruction instruction) {
        List<Operand> operands = instruction.operands();
        if (!ARITHMETIC.contains(instruction.opcode())
                || operands.size() < 2
                || Body.bitsOf(body.typeOf(nameOf(operands.getFirst()))) != Long.SIZE
                || !List.of("u64", "s64", "b64", "s32", "u32").contains(Body.typeOf(instruction))
                || operands.stream().skip(1).filter(this::mentionsPointer).count() != 1) {
            return Optional.empty();
        }
        Operand source =
                switch (instruction.opcode()) {
                    case "add" -> mentionsPointer(operands.get(1)) ? operands.get(1) : operands.getLast();
                    case "mad" -> operands.getLast();
                    default -> operands.get(1);
                };
        return Optional.ofNullable(pointers.get(nameOf(source)))
                .map(generic -> instruction.opcode().equals("cvta")
                        ? !instruction.modifiers().contains("to")
                        : generic);
    }

    private boolean isHarmless(Instruction instruction) {
        List<Operand> operands = instruction.operands();
        if (instruction.opcode().equals("ld")
                && operands.size() == 2
                && operands.get(1) instanceof Operand.Address address
                && pointers.containsKey(address.base())) {
            boolean generic = pointers.getOrDefault(address.base(), false);
            loads.put(instruction, generic);
            return !mentionsPointer(operands.getFirst())
                    && Body.bitsOf(Body.typeOf(instruction)) > 0
                    && (generic
                            || instruction.modifiers().contains("const")
                            || instruction.modifiers().contains("global"))
                    && resultsOf(instruction).stream().allMatch(result -> Body.bitsOf(body.typeOf(nameOf(result))) > 0);
        }
        return instruction.opcode().equals("setp")
                || derived(instruction)
                        .filter(generic -> generic.equals(pointers.get(nameOf(operands.getFirst()))))
                        .isPresent();
    }

    static List<Operand> resultsOf(Instruction load) {
        return load.operands().getFirst() instanceof Operand.Vector vector
                ? vector.elements()
                : load.operands().subList(0, 1);
    }
}
