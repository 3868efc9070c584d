package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.CommaList;
import java.util.ArrayList;
import java.util.List;

/** Reads template arguments, and steps over the C++20 declarations and constraints that may stand among them. */
final class TemplateArguments {
    private TemplateArguments() {}

    static CommaList read(Cursor in) {
        in.expect('I');
        return untilEnd(in);
    }

    static CommaList untilEnd(Cursor in) {
        List<Node> arguments = new ArrayList<>();
        while (!in.take('E')) {
            arguments.add(one(in));
            skipConstraint(in);
        }
        return new CommaList(arguments);
    }

    static Node one(Cursor in) {
        in.descend();
        skipDeclarations(in);
        Node argument;
        if (in.take('X')) {
            argument = Expressions.read(in);
            in.expect('E');
        } else if (in.take('J') || in.take('I')) {
            // Older versions of GCC's ABI open a pack with I.
            argument = untilEnd(in);
        } else {
            argument = in.peek() == 'L' ? Literals.read(in) : Types.read(in);
        }
        return in.ascend(argument);
    }

    /** Template parameter declarations are not printed, but their parts are substitution candidates. */
    static void skipDeclarations(Cursor in) {
        while (in.peek() == 'T' && "yknpt".indexOf(in.peek(1)) >= 0) {
            in.descend();
            switch (in.nextCode()) {
                case "Tk" -> Names.read(in);
                case "Tn" -> Types.read(in);
                case "Tt" -> {
                    skipDeclarations(in);
                    skipConstraint(in);
                    in.expect('E');
                }
                default -> {
                    // Ty stands alone, and Tp only makes a pack of the next declaration.
                }
            }
            in.ascend();
        }
    }

    static void skipConstraint(Cursor in) {
        if (in.take('Q')) {
            Expressions.read(in);
        }
    }
}
