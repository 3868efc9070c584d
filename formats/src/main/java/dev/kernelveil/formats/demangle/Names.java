package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.CommaList;
import dev.kernelveil.formats.demangle.Node.Conversion;
import dev.kernelveil.formats.demangle.Node.Instance;
import dev.kernelveil.formats.demangle.Node.Lambda;
import dev.kernelveil.formats.demangle.Node.Prefix;
import dev.kernelveil.formats.demangle.Node.Remarked;
import dev.kernelveil.formats.demangle.Node.Scoped;
import dev.kernelveil.formats.demangle.Node.Structor;
import dev.kernelveil.formats.demangle.Node.Template;
import dev.kernelveil.formats.demangle.Node.Text;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Reads names: nested, local and unscoped ones, their components, and substitutions. */
final class Names {
    /** A name, with the qualifiers that belong after its parameters if it turns out to be a member function's. */
    record Member(Node name, String qualifiers) {}

    private static final Node STD = new Text("std");
    private static final Node GLOBAL = new Text("");

    private Names() {}

    static Node read(Cursor in) {
        return member(in).name();
    }

    static Member member(Cursor in) {
        if (in.take('N')) {
            return nested(in);
        }
        return in.take('Z') ? local(in) : new Member(unscoped(in), "");
    }

    private static Node unscoped(Cursor in) {
        if (in.peek() == 'S' && !in.at("St")) {
            return new Template(substitution(in), TemplateArguments.read(in));
        }
        Node scope = in.take("St") ? STD : GLOBAL;
        return instantiated(in, within(scope, unqualified(in, scope)));
    }

    /** Applies template arguments if any follow, which makes {@code name} a substitution candidate. */
    static Node instantiated(Cursor in, Node name) {
        if (in.peek() != 'I') {
            return name;
        }
        in.remember(new Prefix(name));
        return new Template(name, TemplateArguments.read(in));
    }

    private static Member nested(Cursor in) {
        // An explicit object parameter is listed with the others, so its mark adds nothing.
        in.take('H');
        String qualifiers = Qualifiers.read(in).trailing().concat(Types.refQualifier(in));
        Node prefix = GLOBAL;
        boolean first = true;
        while (true) {
            boolean isCandidate = in.peek() != 'S';
            prefix = extend(in, prefix, first);
            first = false;
            if (in.take('E')) {
                in.require(isCandidate);
                return new Member(prefix, qualifiers);
            }
            if (isCandidate) {
                in.remember(new Prefix(prefix));
            }
            // Marks the variable whose initialiser holds a lambda; it reads as any other scope.
            in.take('M');
        }
    }

    private static Node extend(Cursor in, Node prefix, boolean first) {
        char c = in.peek();
        if (c == 'I') {
            in.require(!first);
            return new Template(prefix, TemplateArguments.read(in));
        }
        if (c == 'S') {
            Node earlier = in.take("St") ? STD : substitution(in);
            return within(prefix, earlier instanceof Prefix(Node name) ? name : earlier);
        }
        if (first && c == 'T') {
            return Types.templateParameter(in);
        }
        if (first && (in.at("Dt") || in.at("DT"))) {
            // Numbered twice: here as a type, and by the caller as a prefix.
            return Types.read(in);
        }
        return within(prefix, unqualified(in, prefix));
    }

    static Node within(Node scope, Node name) {
        if (scope instanceof Scoped(Node outer, Node inner) && isInvisible(inner)) {
            return new Scoped(outer, name);
        }
        return isInvisible(scope) ? name : new Scoped(scope, name);
    }

    /** The global scope prints as nothing, and so does the one that nvcc puts around a file's static names. */
    private static boolean isInvisible(Node scope) {
        return scope instanceof Text(String text) && (text.isEmpty() || text.startsWith("_INTERNAL"));
    }

    private static Member local(Cursor in) {
        in.descend();
        Node function = Symbols.encoding(in);
        in.expect('E');
        Member entity;
        if (in.take('s')) {
            entity = new Member(new Text("string"), "");
        } else {
            if (in.peek() == 'd' && (in.peek(1) == '_' || Cursor.isDigit(in.peek(1)))) {
                in.expect('d');
                function = new Scoped(function, new Text("[default argument " + in.ordinal() + " (from end)]"));
            }
            entity = member(in);
        }
        Node name = discriminated(in, new Scoped(function, entity.name()));
        return new Member(in.ascend(name), entity.qualifiers());
    }

    private static Node discriminated(Cursor in, Node name) {
        int discriminator;
        if (in.peek() == '_' && Cursor.isDigit(in.peek(1))) {
            in.expect('_');
            discriminator = in.next() - '0';
        } else if (in.at("__") && Cursor.isDigit(in.peek(2))) {
            in.take("__");
            discriminator = in.number();
            in.expect('_');
        } else {
            return name;
        }
        return new Remarked(name, " (instance " + (discriminator + 2) + ")");
    }

    private static Node unqualified(Cursor in, Node scope) {
        // The way from a type to a lambda's parameters takes so much stack that it counts as a level of its own.
        in.descend();
        Node name =
                switch (in.peek()) {
                    case 'C' -> constructor(in, scope);
                    case 'D' -> in.take("DC") ? structuredBinding(in) : destructor(in, scope);
                    case 'U' -> unnamedType(in);
                    case 'L' -> {
                        // GCC's and Clang's mark of internal linkage.
                        in.expect('L');
                        yield in.atDigit() ? sourceName(in) : operator(in);
                    }
                    default -> in.atDigit() ? sourceName(in) : operator(in);
                };
        return tagged(in, in.ascend(name));
    }

    static Node tagged(Cursor in, Node name) {
        if (in.peek() != 'B') {
            return name;
        }
        StringJoiner tags = new StringJoiner(",", "[abi:", "]");
        while (in.take('B')) {
            tags.add(in.identifier());
        }
        return new Remarked(name, tags.toString());
    }

    static Node sourceName(Cursor in) {
        String identifier = in.identifier();
        return new Text(identifier.startsWith("_GLOBAL__N_") ? "<unnamed>" : identifier);
    }

    static Node operator(Cursor in) {
        if (in.take("cv")) {
            return new Conversion(Types.conversionTarget(in));
        }
        if (in.take("li")) {
            return new Text("operator \"\"".concat(in.identifier()));
        }
        if (in.peek() == 'v' && Cursor.isDigit(in.peek(1))) {
            in.nextCode();
            return new Text("operator ".concat(in.identifier()));
        }
        return new Text("operator ".concat(Operator.read(in).spelling()));
    }

    private static Node constructor(Cursor in, Node scope) {
        in.expect('C');
        if (in.take('I')) {
            String variant =
                    switch (in.next()) {
                        case '1' -> " [complete inheriting]";
                        case '2' -> " [base inheriting]";
                        case '4', '5' -> " [inheriting]";
                        default -> throw new NotUnderstood();
                    };
            // cu++filt keeps the template arguments of the base class only when it has a nested name.
            boolean nested = in.peek() == 'N';
            Node base = Types.read(in);
            return new Structor("", nested ? base : withoutArguments(base), variant);
        }
        return new Structor("", className(in, scope), in.take('3') ? " [allocating]" : variant(in));
    }

    private static Node withoutArguments(Node type) {
        return switch (type) {
            case Template template -> template.name();
            case Instance instance -> instance.template();
            default -> type;
        };
    }

    private static Node destructor(Cursor in, Node scope) {
        in.expect('D');
        return new Structor("~", className(in, scope), in.take('0') ? " [deleting]" : variant(in));
    }

    private static String variant(Cursor in) {
        return switch (in.next()) {
            case '1' -> "";
            case '2' -> " [subobject]";
            case '4' -> " [unified]";
            case '5' -> " [comdat]";
            case '9' -> " [delegation]";
            default -> throw new NotUnderstood();
        };
    }

    private static Node className(Cursor in, Node scope) {
        in.require(!isInvisible(scope));
        return lastComponent(scope);
    }

    private static Node structuredBinding(Cursor in) {
        StringJoiner names = new StringJoiner(",", "[structured binding for ", "]");
        do {
            names.add(in.identifier());
        } while (!in.take('E'));
        return new Text(names.toString());
    }

    private static Node unnamedType(Cursor in) {
        if (in.take("Ut")) {
            return new Text("[unnamed type (instance " + in.ordinal() + ")]");
        }
        in.require(in.take("Ul"));
        TemplateArguments.skipDeclarations(in);
        TemplateArguments.skipConstraint(in);
        CommaList parameters = Types.parameters(in);
        TemplateArguments.skipConstraint(in);
        in.expect('E');
        return new Lambda(parameters, in.ordinal());
    }

    /** A reference to an earlier component, or one of the abbreviations for the standard library other than St. */
    static Node substitution(Cursor in) {
        in.expect('S');
        if (in.peek() < 'a') {
            return in.recall(in.sequenceId());
        }
        return switch (in.next()) {
            case 'a' -> standard("allocator", null);
            case 'b' -> standard("basic_string", null);
            case 's' -> standard("basic_string", "char, std::char_traits<char>, std::allocator<char>");
            case 'i' -> standard("basic_istream", "char, std::char_traits<char>");
            case 'o' -> standard("basic_ostream", "char, std::char_traits<char>");
            case 'd' -> standard("basic_iostream", "char, std::char_traits<char>");
            default -> throw new NotUnderstood();
        };
    }

    private static Node standard(String identifier, @Nullable String arguments) {
        Node name = new Scoped(STD, new Text(identifier));
        return new Prefix(arguments == null ? name : new Template(name, new CommaList(List.of(new Text(arguments)))));
    }

    /** The last component of {@code name} with its ABI tags, but without scopes or template arguments. */
    static Node lastComponent(Node name) {
        Node last = name;
        // Bounded, or many references to one long chain of substitutions would take quadratic time.
        for (int level = 0; level < Cursor.MAX_DEPTH; level++) {
            switch (last) {
                case Scoped scoped -> last = scoped.name();
                case Prefix prefix -> last = prefix.name();
                case Instance instance -> last = instance.template();
                case Template template -> last = template.name();
                case Remarked(Scoped local, String _) -> last = local;
                default -> {
                    return last;
                }
            }
        }
        throw new NotUnderstood();
    }

    static Node withoutRemarks(Node name) {
        return name instanceof Remarked remarked ? remarked.name() : name;
    }
}
