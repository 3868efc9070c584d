package dev.kernelveil.ptx;

import java.util.List;

/**
 * What a function or call prototype returns and takes.
 *
 * @param directives those after the parameters, such as {@code .maxntid} and {@code .noreturn}
 */
public record Signature(List<Variable> results, List<Variable> parameters, List<Directive> directives) {
    public Signature {
        results = List.copyOf(results);
        parameters = List.copyOf(parameters);
        directives = List.copyOf(directives);
    }
}
