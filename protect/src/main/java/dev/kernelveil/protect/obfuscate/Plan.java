package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.protect.names.KeepRules;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What to obfuscate. Globs are matched as {@code --keep} matches them.
 *
 * @param level for the functions that no rule names
 * @param rules the first that matches a kernel or device function gives its level
 * @param privateTables globs for tables that the user knows the host never reads or writes
 */
public record Plan(Level level, List<Rule> rules, List<String> privateTables) {
    public static final Plan NONE = of(Level.NONE);

    public record Rule(String glob, Level level) {
        /** From {@code GLOB=LEVEL}. */
        public static Rule parse(String text) {
            int split = text.lastIndexOf('=');
            if (split <= 0) {
                throw new BadInputException("'" + text + "' is not of the form GLOB=LEVEL");
            }
            return new Rule(text.substring(0, split), Level.parse(text.substring(split + 1)));
        }

        boolean matches(String function) {
            return new KeepRules(List.of(glob)).matches(function);
        }

        @Override
        public String toString() {
            return glob + "=" + level;
        }
    }

    public Plan {
        rules = List.copyOf(rules);
        privateTables = List.copyOf(privateTables);
    }

    public static Plan of(Level level) {
        return new Plan(level, List.of(), List.of());
    }

    public boolean isIdle() {
        return level == Level.NONE && rules.stream().allMatch(rule -> rule.level == Level.NONE);
    }

    Optional<Level> ruleFor(String function) {
        return rules.stream().filter(rule -> rule.matches(function)).findFirst().map(Rule::level);
    }

    /** The rules that name none of the functions in these reports. */
    public List<Rule> idleRules(List<ObfuscationReport> reports) {
        return rules.stream()
                .filter(rule -> reports.stream()
                        .flatMap(report -> report.functions().stream())
                        .noneMatch(row -> rule.matches(row.name())))
                .toList();
    }

    boolean listsTable(String name) {
        return new KeepRules(privateTables).matches(name);
    }

    /** As lines, which {@link #decode} reads. */
    public String encode() {
        return Stream.of(
                        Stream.of(level.toString()),
                        rules.stream().map(rule -> "r" + rule),
                        privateTables.stream().map(glob -> "t" + glob))
                .flatMap(lines -> lines)
                .collect(Collectors.joining("\n"));
    }

    public static Plan decode(String text) {
        Function<String, Stream<String>> marked = mark ->
                text.lines().skip(1).filter(line -> line.startsWith(mark)).map(line -> line.substring(1));
        return new Plan(
                Level.parse(text.lines().findFirst().orElse("")),
                marked.apply("r").map(Rule::parse).toList(),
                marked.apply("t").toList());
    }
}
