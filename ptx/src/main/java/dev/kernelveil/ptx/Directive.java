package dev.kernelveil.ptx;

import java.util.List;

/**
 * A directive that declares nothing, known ({@code .target}, {@code .loc}, {@code .pragma}, {@code .alias},
 * {@code .maxntid}) or not.
 *
 * @param name as written, with its dot
 * @param tokens what follows the name, commas and the quotes of strings included
 * @param terminated whether a semicolon ends it
 */
public record Directive(String name, List<String> tokens, boolean terminated, int line) implements Statement {
    public Directive {
        tokens = List.copyOf(tokens);
    }

    /** The tokens without the commas. */
    public List<String> arguments() {
        return tokens.stream().filter(token -> !token.equals(",")).toList();
    }
}
