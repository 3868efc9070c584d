package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.CommaList;
import dev.kernelveil.formats.demangle.Node.Phrase;
import dev.kernelveil.formats.demangle.Node.Text;
import java.util.ArrayList;
import java.util.List;

/** Reads the expressions that stand in template arguments, array bounds and {@code decltype}. */
final class Expressions {
    private Expressions() {}

    static Node read(Cursor in) {
        in.descend();
        return in.ascend(expression(in));
    }

    /** An expression and the E that closes it. */
    static Node closed(Cursor in) {
        Node expression = read(in);
        in.expect('E');
        return expression;
    }

    private static Node expression(Cursor in) {
        if (in.peek() == 'L') {
            return Literals.read(in);
        }
        if (in.peek() == 'T') {
            return Types.templateParameter(in);
        }
        if (in.at("fp") || (in.at("fL") && Cursor.isDigit(in.peek(2)))) {
            return functionParameter(in);
        }
        if (DependentNames.at(in)) {
            return DependentNames.read(in);
        }
        if (in.take('u')) {
            return new Phrase(new Text(in.identifier()), parenthesized(TemplateArguments.untilEnd(in)));
        }
        return switch (in.peekCode()) {
            case "pp", "mm" -> {
                Node operator = new Text(Operator.read(in).spelling());
                yield in.take('_') ? new Phrase(operator, read(in)) : new Phrase(read(in), operator);
            }
            case "nw", "na" -> allocation(in);
            default -> {
                Operator operator = Operator.peek(in);
                yield operator == null || operator.operands() == Operator.IRREGULAR ? irregular(in) : regular(in);
            }
        };
    }

    private static Node regular(Cursor in) {
        Operator operator = Operator.read(in);
        Node sign = new Text(operator.spelling());
        return operator.operands() == 1 ? new Phrase(sign, read(in)) : new Phrase(read(in), sign, read(in));
    }

    private static Node irregular(Cursor in) {
        return switch (in.nextCode()) {
            case "gs" -> Phrase.of("::", read(in), "");
            case "cl" -> new Phrase(read(in), parenthesized(list(in, 'E')));
            case "cp" -> new Phrase(parenthesized(DependentNames.read(in)), parenthesized(list(in, 'E')));
            case "ix" -> new Phrase(read(in), Phrase.of("[", read(in), "]"));
            case "qu" -> new Phrase(read(in), Phrase.of("?", read(in), ":"), read(in));
            case "dt" -> new Phrase(Phrase.of("(", read(in), "."), read(in), new Text(")"));
            case "pt" -> new Phrase(Phrase.of("(", read(in), "->"), read(in), new Text(")"));
            case "cv" -> {
                Node type = Types.read(in);
                yield in.take('_')
                        ? new Phrase(type, parenthesized(list(in, 'E')))
                        : new Phrase(parenthesized(type), read(in));
            }
            case "dc" -> cast(in, "dynamic_cast<");
            case "sc" -> cast(in, "static_cast<");
            case "cc" -> cast(in, "const_cast<");
            case "rc" -> cast(in, "reinterpret_cast<");
            case "tl" -> new Phrase(Types.read(in), Phrase.of("{", list(in, 'E'), "}"));
            case "il" -> Phrase.of("{", list(in, 'E'), "}");
            case "di" -> new Phrase(Phrase.of(".", Names.sourceName(in), "="), read(in));
            case "dx" -> new Phrase(Phrase.of("[", read(in), "]="), read(in));
            case "dX" -> new Phrase(Phrase.of("[", read(in), " ... "), read(in), Phrase.of("]=", read(in), ""));
            case "ti" -> Phrase.of("typeid(", Types.read(in), ")");
            case "te" -> Phrase.of("typeid(", read(in), ")");
            case "st" -> Phrase.of("sizeof(", Types.read(in), ")");
            case "sz" -> Phrase.of("sizeof(", read(in), ")");
            case "at" -> Phrase.of("alignof(", Types.read(in), ")");
            case "az" -> Phrase.of("alignof(", read(in), ")");
            case "nx" -> Phrase.of("noexcept(", read(in), ")");
            case "sZ" -> Phrase.of("sizeof...(", read(in), ")");
            case "sP" -> Phrase.of("sizeof...(", TemplateArguments.untilEnd(in), ")");
            case "sp" -> Phrase.of("", read(in), "...");
            case "tw" -> Phrase.of("throw ", read(in), "");
            case "tr" -> new Text("throw");
            case "fl" -> Phrase.of("(..." + Operator.read(in).spelling(), read(in), ")");
            case "fr" -> {
                String sign = Operator.read(in).spelling();
                yield Phrase.of("(", read(in), sign + "...)");
            }
            case "fL", "fR" -> {
                String sign = Operator.read(in).spelling();
                yield new Phrase(Phrase.of("(", read(in), sign + "..." + sign), read(in), new Text(")"));
            }
            default -> throw new NotUnderstood();
        };
    }

    private static Node cast(Cursor in, String opening) {
        return new Phrase(Phrase.of(opening, Types.read(in), ">"), parenthesized(read(in)));
    }

    private static Node allocation(Cursor in) {
        List<Node> parts = new ArrayList<>();
        parts.add(new Text(Operator.read(in).spelling()));
        if (!in.take('_')) {
            parts.add(Phrase.of("(", list(in, '_'), ") "));
        }
        parts.add(Types.read(in));
        if (in.take("pi")) {
            parts.add(parenthesized(list(in, 'E')));
        } else if (in.at("il")) {
            parts.add(read(in));
        } else {
            in.expect('E');
        }
        return new Phrase(parts);
    }

    private static Node functionParameter(Cursor in) {
        if (in.take("fpT")) {
            return new Text("this");
        }
        String level = "";
        if (!in.take("fp")) {
            in.nextCode();
            int levelsUp = in.number() + 1;
            in.expect('p');
            level = "[up " + levelsUp + (levelsUp == 1 ? " level]" : " levels]");
        }
        return new Text(Qualifiers.read(in).leading() + "param#" + in.ordinal() + level);
    }

    private static CommaList list(Cursor in, char end) {
        List<Node> items = new ArrayList<>();
        while (!in.take(end)) {
            items.add(read(in));
        }
        return new CommaList(items);
    }

    private static Node parenthesized(Node inner) {
        return Phrase.of("(", inner, ")");
    }
}
