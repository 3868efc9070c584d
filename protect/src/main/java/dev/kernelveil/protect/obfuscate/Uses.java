package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Operand;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which instructions read and write each register of a body, wherever they stand. */
final class Uses {
    final List<Instruction> instructions;
    private final Map<String, List<Instruction>> readers = new HashMap<>();
    private final Map<String, List<Instruction>> writers = new HashMap<>();
    private final Body body;

    Uses(Body body) {
        this.body = body;
        instructions = body.instructions();
        for (Instruction instruction : instructions) {
            sources(instruction)
                    .forEach(name -> readers.computeIfAbsent(name, _ -> new ArrayList<>())
                            .add(instruction));
            results(instruction)
                    .forEach(name -> writers.computeIfAbsent(name, _ -> new ArrayList<>())
                            .add(instruction));
        }
    }

    /** The seeds, and the registers that they flow into through instructions that {@code passes} accepts. */
    Set<String> forward(Stream<String> seeds, Predicate<Instruction> passes) {
        return spread(seeds, readers, Uses::results, passes);
    }

    /** The seeds, and those {@code sources} of their writers that they come from. */
    Set<String> backward(
            Stream<String> seeds, Function<Instruction, Stream<String>> sources, Predicate<Instruction> passes) {
        return spread(seeds, writers, sources, passes);
    }

    List<Instruction> readersOf(String name) {
        return readers.getOrDefault(name, List.of());
    }

    List<Instruction> writersOf(String name) {
        return writers.getOrDefault(name, List.of());
    }

    /** The registers whose value ptxas may know on some path. */
    Set<String> constants() {
        Set<String> known = new HashSet<>();
        Deque<Instruction> work = new ArrayDeque<>(instructions);
        while (!work.isEmpty()) {
            Instruction next = work.remove();
            if (Effects.PURE.contains(next.opcode())
                    && sources(next)
                            .allMatch(name ->
                                    known.contains(name) || body.typeOf(name).equals("pred"))) {
                results(next).filter(known::add).forEach(name -> work.addAll(readersOf(name)));
            }
        }
        return known;
    }

    private static Set<String> spread(
            Stream<String> seeds,
            Map<String, List<Instruction>> links,
            Function<Instruction, Stream<String>> next,
            Predicate<Instruction> passes) {
        Set<String> reached = seeds.collect(Collectors.toCollection(HashSet::new));
        Deque<String> work = new ArrayDeque<>(reached);
        while (!work.isEmpty()) {
            links.getOrDefault(work.remove(), List.of()).stream()
                    .filter(passes)
                    .flatMap(next)
                    .filter(reached::add)
                    .forEach(work::add);
        }
        return reached;
    }

    static Stream<String> sources(Instruction instruction) {
        return names(instruction.operands().stream().skip(Effects.hasResult(instruction) ? 1 : 0));
    }

    static Stream<String> results(Instruction instruction) {
        return names(instruction.operands().stream().limit(Effects.hasResult(instruction) ? 1 : 0));
    }

    private static Stream<String> names(Stream<Operand> operands) {
        return operands.mapMulti(Operand::forEachName);
    }
}
