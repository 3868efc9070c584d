package dev.kernelveil.ptx;

import java.util.List;

/** What follows the {@code =} of a variable. */
public sealed interface Initialiser {
    /** A number, an address or a constant expression. */
    record Value(Operand value) implements Initialiser {}

    /** A list in braces. Elements that it leaves out at the end are zero. */
    record Elements(List<Initialiser> elements) implements Initialiser {
        public Elements {
            elements = List.copyOf(elements);
        }
    }

    /** A setting of a texture, sampler or surface, such as {@code filter_mode = nearest}. */
    record Setting(String name, Operand value) implements Initialiser {}
}
