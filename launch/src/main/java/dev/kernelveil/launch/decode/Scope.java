package dev.kernelveil.launch.decode;

import dev.kernelveil.launch.code.Expr;
import dev.kernelveil.launch.code.Place;
import dev.kernelveil.launch.code.Step;
import dev.kernelveil.ptx.Statement;
import dev.kernelveil.ptx.Variable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The names that one pair of braces declares. */
final class Scope {
    sealed interface Binding {}

    /** One register, or the lanes of a vector or of a 128-bit register. */
    record Registers(List<Expr.Register> lanes) implements Binding {}

    record Storage(Place place) implements Binding {}

    record Target(Step.Label label) implements Binding {}

    /** A list of targets or a call prototype. */
    record Table(Statement statement) implements Binding {}

    final @Nullable Scope outer;
    private final Map<String, Binding> bindings = new HashMap<>();
    private final Map<String, Variable> numbered = new HashMap<>();

    Scope(@Nullable Scope outer) {
        this.outer = outer;
    }

    void bind(String name, Binding binding) {
        bindings.put(name, binding);
    }

    /** A set such as {@code %r<100>}, whose members are made when they are first named. */
    void bindNumbered(Variable variable) {
        numbered.put(variable.name(), variable);
    }

    @Nullable
    Binding find(String name, BiFunction<String, Variable, Binding> make) {
        Binding binding = bindings.get(name);
        if (binding != null) {
            return binding;
        }
        int stem = name.length();
        while (stem > 0 && Character.isDigit(name.charAt(stem - 1))) {
            stem--;
        }
        Variable set = stem < name.length() && name.length() - stem < 10 ? numbered.get(name.substring(0, stem)) : null;
        if (set != null && Integer.parseInt(name.substring(stem)) < set.count()) {
            binding = make.apply(name, set);
            bindings.put(name, binding);
            return binding;
        }
        return outer == null ? null : outer.find(name, make);
    }
}
