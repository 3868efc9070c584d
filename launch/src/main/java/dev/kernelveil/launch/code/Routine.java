package dev.kernelveil.launch.code;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A decoded kernel or function: the steps of the program from {@code first} up to {@code end}.
 *
 * @param names its registers and variables, in the order of the steps; inner scopes may repeat a name
 */
public record Routine(
        String name, int first, int end, List<Expr.Register> registers, List<Name> names, Map<String, Integer> labels) {
    /** A register with its lanes, or a variable with its place, that is known from {@code step} on. */
    public record Name(
            String text,
            int step,
            List<Expr.Register> lanes,
            @Nullable Place place) {}

    /** What the name means at a step: the latest so far, or else the first to come. */
    public @Nullable Name find(String text, int step) {
        Name found = null;
        for (Name name : names) {
            found = name.text.equals(text) && (found == null || name.step <= step) ? name : found;
        }
        return found;
    }
}
