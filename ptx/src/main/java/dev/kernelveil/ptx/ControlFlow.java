package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The basic blocks of a function, in the order of its text. The first is its entry. */
public record ControlFlow(List<Block> blocks) {
    /**
     * Instructions that run one after the other.
     *
     * @param label empty for a block that is only reached from the one before it
     * @param successors indexes of blocks: where it may jump, and last the next block if it can fall through
     */
    public record Block(String label, List<Instruction> instructions, List<Integer> successors) {}

    private static final Set<String> JUMPS = Set.of("bra", "brx");
    private static final Set<String> ENDS = Set.of("ret", "exit", "trap");

    public static ControlFlow of(PtxFunction function) {
        Builder builder = new Builder();
        if (function.body() != null) {
            builder.read(function.body(), null);
        }
        return builder.finish();
    }

    public List<Instruction> instructions() {
        return blocks.stream().flatMap(block -> block.instructions.stream()).toList();
    }

    /** Inlined assembly uses the same label over and over, each time in braces of its own. */
    private record Scope(@Nullable Scope outer, Map<String, Integer> labels, Map<String, List<String>> tables) {
        List<Integer> resolve(String name) {
            Integer block = labels.get(name);
            if (block != null) {
                return List.of(block);
            }
            List<String> targets = tables.get(name);
            if (targets != null) {
                return targets.stream()
                        .filter(target -> !tables.containsKey(target))
                        .flatMap(target -> resolve(target).stream())
                        .toList();
            }
            return outer == null ? List.of() : outer.resolve(name);
        }
    }

    private static final class Builder {
        private final List<Block> blocks = new ArrayList<>();
        private final Map<Integer, Scope> scopeOfJump = new HashMap<>();
        private boolean open;

        void read(Statement.Block braces, @Nullable Scope outer) {
            Scope scope = new Scope(outer, new HashMap<>(), new HashMap<>());
            for (Statement statement : braces.statements()) {
                switch (statement) {
                    case Statement.Block inner -> read(inner, scope);
                    case Statement.Targets table -> scope.tables.put(table.name(), table.targets());
                    case Statement.Label label -> {
                        if (!open || !blocks.getLast().instructions.isEmpty()) {
                            start(label.name());
                        }
                        scope.labels.put(label.name(), blocks.size() - 1);
                    }
                    case Instruction instruction -> add(instruction, scope);
                    default -> {}
                }
            }
        }

        private void start(String label) {
            blocks.add(new Block(label, new ArrayList<>(), List.of()));
            open = true;
        }

        private void add(Instruction instruction, Scope scope) {
            if (!open) {
                start("");
            }
            blocks.getLast().instructions.add(instruction);
            if (JUMPS.contains(instruction.opcode()) && !instruction.operands().isEmpty()) {
                scopeOfJump.put(blocks.size() - 1, scope);
            }
            open = !endsBlock(instruction);
        }

        private static boolean endsBlock(Instruction instruction) {
            return JUMPS.contains(instruction.opcode()) || ENDS.contains(instruction.opcode());
        }

        ControlFlow finish() {
            List<Block> linked = new ArrayList<>();
            for (int i = 0; i < blocks.size(); i++) {
                List<Instruction> instructions = blocks.get(i).instructions;
                List<Integer> successors = new ArrayList<>();
                Scope scope = scopeOfJump.get(i);
                if (scope != null) {
                    instructions
                            .getLast()
                            .operands()
                            .getLast()
                            .forEachName(name -> successors.addAll(scope.resolve(name)));
                }
                boolean leaves = !instructions.isEmpty()
                        && endsBlock(instructions.getLast())
                        && instructions.getLast().guard() == null;
                if (!leaves && i + 1 < blocks.size()) {
                    successors.add(i + 1);
                }
                linked.add(new Block(
                        blocks.get(i).label,
                        List.copyOf(instructions),
                        successors.stream().distinct().toList()));
            }
            return new ControlFlow(List.copyOf(linked));
        }
    }
}
