package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.Array;
import dev.kernelveil.formats.demangle.Node.CommaList;
import dev.kernelveil.formats.demangle.Node.Compound;
import dev.kernelveil.formats.demangle.Node.Conversion;
import dev.kernelveil.formats.demangle.Node.Domain;
import dev.kernelveil.formats.demangle.Node.Entity;
import dev.kernelveil.formats.demangle.Node.Expansion;
import dev.kernelveil.formats.demangle.Node.Function;
import dev.kernelveil.formats.demangle.Node.Generated;
import dev.kernelveil.formats.demangle.Node.Indirect;
import dev.kernelveil.formats.demangle.Node.Instance;
import dev.kernelveil.formats.demangle.Node.Lambda;
import dev.kernelveil.formats.demangle.Node.Phrase;
import dev.kernelveil.formats.demangle.Node.Prefix;
import dev.kernelveil.formats.demangle.Node.Qualified;
import dev.kernelveil.formats.demangle.Node.Remarked;
import dev.kernelveil.formats.demangle.Node.Scoped;
import dev.kernelveil.formats.demangle.Node.Structor;
import dev.kernelveil.formats.demangle.Node.Template;
import dev.kernelveil.formats.demangle.Node.Text;
import java.util.List;

/** Writes a parsed name as text, within limits of its own: substitutions make a name deeper and longer than it looks. */
final class Printer {
    /** Bounds the characters written and, since a node may print nothing, also the nodes visited. */
    private static final int MAX_SIZE = 1 << 20;

    /** What comes after the part of a type that stands left of the declarator. */
    private enum Next {
        NOTHING,
        /** Parameters, bounds or qualifiers. */
        SUFFIX,
        /** A sign such as {@code *}, which needs parentheses to bind before parameters or bounds do. */
        INDIRECTION
    }

    private final StringBuilder out = new StringBuilder(256);
    private final boolean nameOnly;
    private int depth;
    private int steps;

    private Printer(boolean nameOnly) {
        this.nameOnly = nameOnly;
    }

    static String declaration(Node symbol) {
        return new Printer(false).text(symbol);
    }

    static String qualifiedName(Node symbol) {
        // "operator new " ends in a space.
        return new Printer(true).text(symbol).stripTrailing();
    }

    private String text(Node symbol) {
        print(symbol);
        return out.toString();
    }

    private void print(Node node) {
        descend();
        switch (node) {
            case Text text -> write(text.text());
            case Scoped scoped -> {
                print(scoped.scope());
                write("::");
                print(scoped.name());
            }
            case Template template -> {
                print(template.name());
                detail("<", template.arguments(), ">");
            }
            case Prefix prefix -> print(prefix.name());
            case Phrase phrase -> join(phrase.parts(), "");
            case CommaList list -> join(list.items(), ", ");
            case Compound type -> {
                left(type, Qualifiers.NONE, Next.NOTHING);
                right(type, Qualifiers.NONE, Next.NOTHING);
            }
            case Entity entity -> entity(entity);
            case Remarked remarked -> {
                print(remarked.name());
                detail(remarked.remark());
            }
            case Structor structor -> {
                write(structor.sign());
                print(nameOnly ? Names.lastComponent(structor.className()) : structor.className());
            }
            case Conversion conversion -> {
                write("operator ");
                print(conversion.type());
            }
            case Lambda lambda -> {
                write("[lambda");
                detail("(", lambda.parameters(), ")");
                write(" (instance ");
                write(Integer.toString(lambda.instance()));
                write(")]");
            }
            case Generated generated -> {
                detail("", generated.description(), "");
                print(generated.subject());
            }
        }
        depth--;
    }

    private void entity(Entity entity) {
        if (entity.returnType() != null) {
            detail("", entity.returnType(), " ");
        }
        print(entity.name());
        if (entity.parameters() != null) {
            detail("(", entity.parameters(), ")");
        }
        detail(entity.qualifiers());
        detail(entity.variant());
    }

    /** The {@code void (*} of {@code void (*)(int)}. */
    private void left(Node type, Qualifiers qualifiers, Next next) {
        if (!(type instanceof Compound compound)) {
            write(qualifiers.leading());
            print(type);
            write(next == Next.NOTHING || type instanceof Prefix ? "" : " ");
            return;
        }
        descend();
        switch (compound) {
            case Indirect indirect -> {
                left(indirect.target(), Qualifiers.NONE, Next.INDIRECTION);
                print(indirect.sign());
                write(qualifiers.leading());
            }
            case Qualified qualified -> left(qualified.type(), qualifiers.with(qualified.qualifiers()), next);
            case Function function -> leftOfSuffix(function.returnType(), next);
            // cu++filt drops the qualifiers of an array.
            case Array array -> leftOfSuffix(array.element(), next);
            case Expansion expansion -> {
                left(expansion.pattern(), qualifiers, Next.NOTHING);
                write(next == Next.NOTHING ? "..." : "... ");
            }
            case Instance instance -> {
                left(instance.template(), qualifiers, next);
                detail("<", instance.arguments(), ">");
            }
            case Domain domain -> {
                write(domain.keyword());
                left(domain.element(), Qualifiers.NONE, Next.SUFFIX);
                write(qualifiers.leading());
            }
        }
        depth--;
    }

    private void leftOfSuffix(Node inner, Next next) {
        left(inner, Qualifiers.NONE, Next.SUFFIX);
        write(next == Next.INDIRECTION ? "(" : "");
    }

    /** The {@code )(int)} of {@code void (*)(int)}. */
    private void right(Node type, Qualifiers qualifiers, Next next) {
        if (!(type instanceof Compound compound)) {
            return;
        }
        descend();
        switch (compound) {
            case Indirect indirect -> right(indirect.target(), Qualifiers.NONE, Next.INDIRECTION);
            case Qualified qualified -> right(qualified.type(), qualifiers.with(qualified.qualifiers()), next);
            case Function function -> {
                write(next == Next.INDIRECTION ? ")(" : "(");
                print(function.parameters());
                write(")");
                write(qualifiers.trailing());
                write(function.refQualifier());
                print(function.exceptions());
                right(function.returnType(), Qualifiers.NONE, Next.SUFFIX);
            }
            case Array array -> {
                write(next == Next.INDIRECTION ? ")[" : "[");
                print(array.bound());
                write("]");
                right(array.element(), Qualifiers.NONE, Next.SUFFIX);
            }
            case Expansion expansion -> right(expansion.pattern(), qualifiers, Next.NOTHING);
            case Instance instance -> right(instance.template(), qualifiers, next);
            case Domain domain -> right(domain.element(), Qualifiers.NONE, Next.SUFFIX);
        }
        depth--;
    }

    private void join(List<Node> nodes, String separator) {
        for (int i = 0; i < nodes.size(); i++) {
            if (i > 0) {
                write(separator);
            }
            print(nodes.get(i));
        }
    }

    /** Writes what a qualified name leaves out. */
    private void detail(String before, Node node, String after) {
        if (!nameOnly) {
            write(before);
            print(node);
            write(after);
        }
    }

    private void detail(String text) {
        if (!nameOnly) {
            write(text);
        }
    }

    private void write(String text) {
        if (text.length() > MAX_SIZE - out.length()) {
            throw new NotUnderstood();
        }
        out.append(text);
    }

    private void descend() {
        if (++depth > Cursor.MAX_DEPTH || ++steps > MAX_SIZE) {
            throw new NotUnderstood();
        }
    }
}
