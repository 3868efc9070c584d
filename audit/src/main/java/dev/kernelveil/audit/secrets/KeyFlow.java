package dev.kernelveil.audit.secrets;

import dev.kernelveil.ptx.ControlFlow;
import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import dev.kernelveil.ptx.PtxIndex;
import dev.kernelveil.ptx.Variable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * Follows values through PTX to the operations that a key takes part in. It ignores the order of instructions, and
 * treats all of local or shared memory as one cell, so it may see a flow that cannot happen.
 */
public final class KeyFlow {
    public enum Use {
        XOR,
        ADD,
        COMPARE;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final Set<String> MAKE_ADDRESSES = Set.of("mov", "cvta", "cvt", "add", "sub", "mad", "selp", "or");
    private static final Set<String> MOVE_BITS =
            Set.of("mov", "cvt", "shl", "shr", "shf", "prmt", "and", "or", "not", "bfe", "bfi", "selp", "shfl");
    private static final Set<String> ADDITIONS = Set.of("add", "addc", "sub", "subc");
    private static final List<String> SPACES = List.of("param", "local", "shared", "global", "const");
    private static final int DEEPEST_CALL = 3;

    private final PtxIndex module;
    private final Set<Use> uses;
    private final Set<String> followed;
    private final int depth;

    /** Registers and variables, and the names of state spaces, that hold the key's address or its bits. */
    private final Set<String> addresses = new HashSet<>();

    private final Set<String> values = new HashSet<>();

    private KeyFlow(PtxIndex module, Set<Use> uses, Set<String> followed, int depth) {
        this.module = module;
        this.uses = uses;
        this.followed = followed;
        this.depth = depth;
    }

    /** What the bytes of a variable feed. */
    public static Set<Use> ofVariable(PtxIndex module, String variable) {
        Set<Use> uses = EnumSet.noneOf(Use.class);
        Set<String> followed = new HashSet<>();
        for (PtxIndex.Body user : module.usersOf(variable)) {
            KeyFlow flow = new KeyFlow(module, uses, followed, 0);
            flow.addresses.add(variable);
            flow.run(instructionsOf(user));
        }
        return uses;
    }

    /** What the constants feed that a function moves into registers. */
    public static Set<Use> ofConstants(PtxIndex module, PtxIndex.Body function, Set<Long> constants) {
        KeyFlow flow = new KeyFlow(module, EnumSet.noneOf(Use.class), new HashSet<>(), 0);
        List<Instruction> instructions = instructionsOf(function);
        for (Instruction instruction : instructions) {
            if (instruction.opcode().equals("mov")
                    && instruction.operands().size() == 2
                    && instruction
                            .operands()
                            .getLast()
                            .integer()
                            .filter(constants::contains)
                            .isPresent()) {
                instruction.operands().getFirst().forEachName(flow.values::add);
            }
        }
        flow.run(instructions);
        return flow.uses;
    }

    /** The use that an operation, such as {@code xor.b32}, makes of its integer operands. */
    public static Optional<Use> useOf(String opcode, List<String> modifiers) {
        if (modifiers.isEmpty()
                || modifiers.getLast().contains("f")
                || modifiers.getLast().equals("pred")) {
            return Optional.empty();
        }
        if (opcode.equals("setp") || opcode.equals("set")) {
            return Optional.of(Use.COMPARE).filter(_ -> modifiers.contains("eq") || modifiers.contains("ne"));
        }
        return opcode.equals("xor") || opcode.equals("lop3")
                ? Optional.of(Use.XOR)
                : Optional.of(Use.ADD).filter(_ -> ADDITIONS.contains(opcode));
    }

    private static List<Instruction> instructionsOf(PtxIndex.Body function) {
        return ControlFlow.of(function.parse()).instructions();
    }

    private void run(List<Instruction> instructions) {
        for (int known = -1; known != addresses.size() + values.size(); ) {
            known = addresses.size() + values.size();
            for (Instruction instruction : instructions) {
                if (instruction.operands().size() >= 2) {
                    step(instruction);
                }
            }
        }
    }

    private void step(Instruction instruction) {
        Operand target = instruction.operands().getFirst();
        List<String> sources = new ArrayList<>();
        instruction.operands().stream().skip(1).forEach(operand -> operand.forEachName(sources::add));
        boolean address = !Collections.disjoint(addresses, sources);
        boolean value = !Collections.disjoint(values, sources);
        switch (instruction.opcode()) {
            case "ld", "ldu" -> load(instruction, target, address, value);
            case "st" -> store(instruction, target, address, value);
            case "call" -> call(instruction);
            default -> {
                if (address && MAKE_ADDRESSES.contains(instruction.opcode())) {
                    target.forEachName(addresses::add);
                }
                if (value && MOVE_BITS.contains(instruction.opcode())) {
                    target.forEachName(values::add);
                } else if (value) {
                    useOf(instruction.opcode(), instruction.modifiers()).ifPresent(uses::add);
                }
            }
        }
    }

    private void load(Instruction load, Operand target, boolean fromAddress, boolean fromValue) {
        String space = spaceOf(load);
        boolean parameter = space.equals(".param");
        if (parameter ? fromValue : fromAddress || values.contains(space)) {
            target.forEachName(values::add);
        }
        if (parameter ? fromAddress : addresses.contains(space)) {
            target.forEachName(addresses::add);
        }
    }

    private void store(Instruction store, Operand target, boolean address, boolean value) {
        String space = spaceOf(store);
        List<String> cells = new ArrayList<>();
        if (space.equals(".param")) {
            target.forEachName(cells::add);
        } else if (!space.equals(".global")) {
            cells.add(space);
        }
        addresses.addAll(address ? cells : List.of());
        values.addAll(value ? cells : List.of());
    }

    /** With its dot, so that it is no register's name. Unoptimised code reaches its stack without naming the space. */
    private static String spaceOf(Instruction access) {
        return "."
                + SPACES.stream()
                        .filter(space -> access.modifiers().stream().anyMatch(modifier -> modifier.startsWith(space)))
                        .findFirst()
                        .orElse("local");
    }

    private void call(Instruction call) {
        List<Operand> operands = call.operands();
        int at = operands.getFirst() instanceof Operand.Group ? 1 : 0;
        if (depth < DEEPEST_CALL
                && at + 1 < operands.size()
                && operands.get(at) instanceof Operand.Name(String callee)
                && operands.get(at + 1) instanceof Operand.Group(List<Operand> arguments)) {
            for (int i = 0; i < arguments.size(); i++) {
                if (arguments.get(i) instanceof Operand.Name(String argument)
                        && (addresses.contains(argument) || values.contains(argument))
                        && followed.add(callee + " " + i)) {
                    follow(callee, i, addresses.contains(argument));
                }
            }
        }
    }

    private void follow(String callee, int position, boolean isAddress) {
        module.body(callee).map(PtxIndex.Body::parse).ifPresent(function -> {
            List<Variable> parameters = function.signature().parameters();
            if (position < parameters.size()) {
                KeyFlow inner = new KeyFlow(module, uses, followed, depth + 1);
                (isAddress ? inner.addresses : inner.values)
                        .add(parameters.get(position).name());
                inner.run(ControlFlow.of(function).instructions());
            }
        });
    }
}
