package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.ptx.Instruction;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The members of numbered sets such as {@code %r<100>} that some code uses. A set may declare billions more. */
final class UsedMembers {
    private static final int MOST_DIGITS = 10;

    private final Map<String, NavigableSet<Long>> byStem = new HashMap<>();

    UsedMembers(Statement code) {
        Set<String> names = new HashSet<>();
        Effects.instructions(code).forEach(instruction -> {
            Instruction.Guard guard = instruction.guard();
            if (guard != null) {
                names.add(guard.predicate());
            }
            instruction.operands().forEach(operand -> operand.forEachName(names::add));
        });
        names.forEach(this::add);
    }

    /** A stem may end in digits too. */
    private void add(String name) {
        for (int end = name.length() - 1;
                end > 0 && name.length() - end <= MOST_DIGITS && Character.isDigit(name.charAt(end));
                end--) {
            byStem.computeIfAbsent(name.substring(0, end), _ -> new TreeSet<>())
                    .add(Long.parseLong(name.substring(end)));
        }
    }

    /** The variable's own name, or the first member of its set and those that are used. */
    Stream<String> namesOf(Variable variable) {
        if (!variable.numbered()) {
            return Stream.of(variable.name());
        }
        return Stream.concat(Stream.of(0L), byStem.getOrDefault(variable.name(), new TreeSet<>()).stream())
                .takeWhile(number -> number < variable.count())
                .map(number -> variable.name() + number);
    }
}
