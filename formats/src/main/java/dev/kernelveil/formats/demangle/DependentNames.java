package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.Phrase;
import dev.kernelveil.formats.demangle.Node.Template;

/** Reads the names in expressions that depend on a template parameter, which the ABI calls unresolved names. */
final class DependentNames {
    private DependentNames() {}

    static boolean at(Cursor in) {
        return in.atDigit() || in.at("sr") || in.at("on") || in.at("dn");
    }

    static Node read(Cursor in) {
        return in.take("sr") ? Names.within(scope(in), base(in)) : base(in);
    }

    private static Node scope(Cursor in) {
        if (in.dialect() == Cursor.Dialect.GCC) {
            return Types.read(in);
        }
        if (in.take('N')) {
            return levels(in, Types.read(in));
        }
        return in.atDigit() ? levels(in, simpleId(in)) : Types.read(in);
    }

    private static Node levels(Cursor in, Node outermost) {
        Node scope = outermost;
        while (!in.take('E')) {
            scope = Names.within(scope, simpleId(in));
        }
        return scope;
    }

    private static Node base(Cursor in) {
        if (in.take("dn")) {
            return Phrase.of("~", in.atDigit() ? simpleId(in) : Types.read(in), "");
        }
        return in.take("on") ? withArguments(in, Names.operator(in)) : simpleId(in);
    }

    private static Node simpleId(Cursor in) {
        return withArguments(in, Names.tagged(in, Names.sourceName(in)));
    }

    private static Node withArguments(Cursor in, Node name) {
        return in.peek() == 'I' ? new Template(name, TemplateArguments.read(in)) : name;
    }
}
