package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the places where the lanes of a warp may have parted at a branch, and not yet met again. */
final class Divergence {
    private static final Set<String> SAME_IN_A_BLOCK = Effects.words("%ctaid %ntid %nctaid");

    private final Flow flow;
    private final int exit;
    private final List<List<Integer>> successors = new ArrayList<>();
    private final int[] meeting;
    private final Set<String> varying = new HashSet<>();
    private final BitSet parted = new BitSet();
    private final BitSet forks = new BitSet();

    private Divergence(Flow flow) {
        this.flow = flow;
        exit = flow.blocks.size();
        for (Flow.Block block : flow.blocks) {
            // Threads that leave a kernel are not waited for, so the others go on together.
            List<Integer> staying = block.successors().stream()
                    .filter(next -> !leavesKernel(next))
                    .toList();
            successors.add(staying.isEmpty() ? List.of(exit) : staying);
        }
        meeting = postDominators();
    }

    /** The places that only some lanes may reach, and the branches at which they part. */
    static BitSet of(Flow flow) {
        return new Divergence(flow).places();
    }

    private boolean leavesKernel(int index) {
        return flow.body.function.kernel()
                && (index == exit || flow.onlyReturns(flow.blocks.get(index).start()));
    }

    private BitSet places() {
        for (int known = -1; known != varying.size() + forks.cardinality(); ) {
            known = varying.size() + forks.cardinality();
            for (int index = 0; index < exit; index++) {
                Flow.Block block = flow.blocks.get(index);
                for (int place = block.start(); place < block.end(); place++) {
                    if (parted.get(index) || !isUniform(place)) {
                        varying.addAll(flow.effects.get(place).written());
                    }
                }
                if (successors.get(index).size() > 1
                        && !forks.get(index)
                        && flow.statements.get(block.end() - 1) instanceof Instruction branch
                        && branch.guard() != null
                        && !isUniform(branch.guard().predicate())) {
                    part(index);
                }
            }
        }
        BitSet places = new BitSet();
        parted.stream()
                .forEach(index -> places.set(
                        flow.blocks.get(index).start(), flow.blocks.get(index).end()));
        forks.stream().forEach(index -> places.set(flow.blocks.get(index).end() - 1));
        return places;
    }

    private void part(int fork) {
        forks.set(fork);
        BitSet seen = new BitSet();
        Deque<Integer> work = new ArrayDeque<>(successors.get(fork));
        while (!work.isEmpty()) {
            int next = work.remove();
            if (next != exit && next != meeting[fork] && !seen.get(next)) {
                seen.set(next);
                work.addAll(successors.get(next));
            }
        }
        parted.or(seen);
    }

    private boolean isUniform(int place) {
        if (!(flow.statements.get(place) instanceof Instruction instruction)) {
            return false;
        }
        boolean load = instruction.opcode().equals("ld");
        if (load
                && instruction.modifiers().contains("param")
                && flow.body.function.kernel()
                && instruction.guard() == null) {
            Set<String> read = flow.effects.get(place).read();
            return flow.body.function.signature().parameters().stream()
                    .anyMatch(parameter -> read.equals(Set.of(parameter.name())));
        }
        return (Effects.PURE.contains(instruction.opcode())
                        || (load && instruction.modifiers().contains("const")))
                && flow.effects.get(place).read().stream().allMatch(this::isUniform);
    }

    private boolean isUniform(String name) {
        if (!flow.body.typeOf(name).isEmpty()) {
            return !varying.contains(name);
        }
        return !flow.body.declares(name) && (!name.startsWith("%") || SAME_IN_A_BLOCK.contains(name));
    }

    /** For each block, the first that all paths from it pass; the exit if there is none. */
    private int[] postDominators() {
        List<BitSet> passed = new ArrayList<>();
        for (int index = 0; index <= exit; index++) {
            passed.add(new BitSet());
            passed.getLast().set(index == exit ? exit : 0, exit + 1);
        }
        for (boolean changed = true; changed; ) {
            changed = false;
            for (int index = exit - 1; index >= 0; index--) {
                BitSet common = (BitSet) passed.get(index).clone();
                successors.get(index).forEach(next -> common.and(passed.get(next)));
                common.set(index);
                changed |= !passed.set(index, common).equals(common);
            }
        }
        int[] counts = passed.stream().mapToInt(BitSet::cardinality).toArray();
        return IntStream.range(0, exit)
                .map(index -> passed.get(index).stream()
                        .filter(other -> counts[other] == counts[index] - 1)
                        .findFirst()
                        .orElse(exit))
                .toArray();
    }
}
