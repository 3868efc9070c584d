package dev.kernelveil.formats.demangle;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a parsed name. Substitutions share nodes, so a small graph can stand for a vast text. */
sealed interface Node {
    /** An identifier, keyword or punctuation, printed as it is. */
    record Text(String text) implements Node {}

    /** Parts printed side by side. Expressions need no more structure, since the notation ignores precedence. */
    record Phrase(List<Node> parts) implements Node {
        Phrase(Node... parts) {
            this(List.of(parts));
        }

        static Phrase of(String before, Node part, String after) {
            return new Phrase(new Text(before), part, new Text(after));
        }
    }

    /** Arguments, parameters or the members of a pack. */
    record CommaList(List<Node> items) implements Node {}

    /** {@code scope::name}, where the scope is a namespace, a class or a function. */
    record Scoped(Node scope, Node name) implements Node {}

    /**
     * A substitution that was not first seen as a whole type: a scope, a template or a standard abbreviation. cu++filt
     * writes no space between it and a following {@code *} or {@code &}.
     */
    record Prefix(Node name) implements Node {}

    record Template(Node name, CommaList arguments) implements Node {}

    /** A name with a remark that is no part of its identifier: ABI tags, a discriminator, a clone suffix. */
    record Remarked(Node name, String remark) implements Node {}

    /** A constructor or destructor. {@code variant} tells apart the several that a compiler emits for one. */
    record Structor(String sign, Node className, String variant) implements Node {}

    record Conversion(Node type) implements Node {}

    record Lambda(CommaList parameters, int instance) implements Node {}

    /** A function or variable. Only functions have parameters, and only function templates a return type. */
    record Entity(
            @Nullable Node returnType, Node name, @Nullable CommaList parameters, String qualifiers, String variant)
            implements Node {}

    /** Something that the compiler made for {@code subject}, such as a vtable or a private copy. */
    record Generated(Node description, Node subject) implements Node {}

    /** A type that is written around a declarator, or that passes qualifiers on to one. */
    sealed interface Compound extends Node {}

    record Qualified(Node type, Qualifiers qualifiers) implements Compound {}

    /** A pointer, reference or pointer to member. Vendor qualifiers such as address spaces are placed the same way. */
    record Indirect(Node target, Node sign) implements Compound {}

    record Array(Node element, Node bound) implements Compound {}

    record Function(Node returnType, CommaList parameters, String refQualifier, Node exceptions) implements Compound {}

    record Expansion(Node pattern) implements Compound {}

    /** A substitution with template arguments, which cu++filt writes after any space that the substitution takes. */
    record Instance(Node template, CommaList arguments) implements Compound {}

    /** A complex or imaginary number. */
    record Domain(String keyword, Node element) implements Compound {}
}
