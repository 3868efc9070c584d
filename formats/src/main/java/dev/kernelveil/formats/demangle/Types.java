package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.Array;
import dev.kernelveil.formats.demangle.Node.CommaList;
import dev.kernelveil.formats.demangle.Node.Domain;
import dev.kernelveil.formats.demangle.Node.Expansion;
import dev.kernelveil.formats.demangle.Node.Function;
import dev.kernelveil.formats.demangle.Node.Indirect;
import dev.kernelveil.formats.demangle.Node.Instance;
import dev.kernelveil.formats.demangle.Node.Phrase;
import dev.kernelveil.formats.demangle.Node.Qualified;
import dev.kernelveil.formats.demangle.Node.Template;
import dev.kernelveil.formats.demangle.Node.Text;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads types, and numbers them as substitution candidates. */
final class Types {
    private static final Node NOTHING = new Text("");

    private Types() {}

    static Node read(Cursor in) {
        return read(in, false);
    }

    /** In {@code operator T<int>} the arguments are the operator's, where elsewhere they would be T's. */
    static Node conversionTarget(Cursor in) {
        return read(in, true);
    }

    private static Node read(Cursor in, boolean inConversion) {
        Node builtin = builtin(in);
        if (builtin != null) {
            return builtin;
        }
        if (in.peek() == 'S' && in.peek(1) != 't') {
            Node earlier = Names.substitution(in);
            return in.peek() == 'I' ? in.remember(new Instance(earlier, TemplateArguments.read(in))) : earlier;
        }
        in.descend();
        return in.ascend(
                "rVK".indexOf(in.peek()) >= 0
                        ? qualified(in, inConversion)
                        : in.remember(unqualified(in, inConversion)));
    }

    private static Node unqualified(Cursor in, boolean inConversion) {
        return switch (in.peek()) {
            case 'P', 'R', 'O' -> {
                char kind = in.next();
                yield new Indirect(read(in, inConversion), new Text(kind == 'P' ? "*" : kind == 'R' ? "&" : "&&"));
            }
            case 'C', 'G' -> new Domain(in.next() == 'C' ? "_Complex " : "_Imaginary ", read(in));
            case 'F' -> function(in);
            case 'A' -> array(in);
            case 'M' -> {
                in.expect('M');
                Node sign = Phrase.of(" :: ", read(in), "::*");
                yield new Indirect(read(in), sign);
            }
            case 'T' -> {
                if (in.take("Ts") || in.take("Tu") || in.take("Te")) {
                    yield Names.read(in);
                }
                Node parameter = templateParameter(in);
                yield inConversion ? parameter : Names.instantiated(in, parameter);
            }
            case 'D' -> extended(in);
            case 'u' -> vendorName(in);
            case 'U' -> {
                if (!Cursor.isDigit(in.peek(1))) {
                    yield Names.read(in);
                }
                Node qualifier = vendorName(in);
                yield new Indirect(read(in), qualifier);
            }
            case 'N', 'Z', 'S' -> Names.read(in);
            default -> {
                in.require(in.atDigit());
                yield Names.read(in);
            }
        };
    }

    private static Node qualified(Cursor in, boolean inConversion) {
        Qualifiers qualifiers = Qualifiers.read(in);
        boolean isFunction = atFunction(in);
        Node type = new Qualified(read(in, inConversion), qualifiers);
        // A function type and its qualifiers make one candidate, not two.
        return isFunction ? type : in.remember(type);
    }

    private static Node vendorName(Cursor in) {
        in.next();
        Node name = new Text(in.identifier());
        return in.peek() == 'I' ? new Template(name, TemplateArguments.read(in)) : name;
    }

    private static Node extended(Cursor in) {
        if (atFunction(in)) {
            return function(in);
        }
        return switch (in.nextCode()) {
            case "Dp" -> new Expansion(read(in));
            case "Dt" -> Phrase.of("decltype(", Expressions.closed(in), ")");
            case "DT" -> Phrase.of("decltype((", Expressions.closed(in), "))");
            case "DB" -> Phrase.of("_BitInt(", size(in), ")");
            case "DU" -> Phrase.of("unsigned _BitInt(", size(in), ")");
            case "Dv" -> {
                in.take('_');
                Node lanes = size(in);
                Node element = read(in);
                yield new Phrase(
                        element,
                        Phrase.of(" __attribute((vector_size(", lanes, "*"),
                        Phrase.of("sizeof(", element, ")))) "));
            }
            default -> throw new NotUnderstood();
        };
    }

    private static Node array(Cursor in) {
        in.expect('A');
        Node bound = in.take('_') ? NOTHING : size(in);
        return new Array(read(in), bound);
    }

    private static Node size(Cursor in) {
        Node size = in.atDigit() ? new Text(in.digits()) : Expressions.read(in);
        in.expect('_');
        return size;
    }

    private static boolean atFunction(Cursor in) {
        return in.peek() == 'F' || (in.peek() == 'D' && "oOwx".indexOf(in.peek(1)) >= 0);
    }

    private static Node function(Cursor in) {
        Node exceptions = exceptionSpecification(in);
        if (in.take("Dx")) {
            exceptions = new Phrase(exceptions, new Text(" transaction_safe"));
        }
        in.expect('F');
        // extern "C" has no spelling inside a type.
        in.take('Y');
        Node function = new Function(read(in), parameters(in), refQualifier(in), exceptions);
        in.expect('E');
        return function;
    }

    private static Node exceptionSpecification(Cursor in) {
        if (in.take("Do")) {
            return new Text(" noexcept");
        }
        if (in.take("DO")) {
            return Phrase.of(" noexcept(", Expressions.closed(in), ")");
        }
        return in.take("Dw") ? Phrase.of(" throw(", TemplateArguments.untilEnd(in), ")") : NOTHING;
    }

    static String refQualifier(Cursor in) {
        return in.take('R') ? " &" : in.take('O') ? " &&" : "";
    }

    static CommaList parameters(Cursor in) {
        boolean startsWithVoid = in.peek() == 'v';
        List<Node> parameters = new ArrayList<>();
        do {
            parameters.add(read(in));
        } while (!atEndOfParameters(in));
        return new CommaList(startsWithVoid && parameters.size() == 1 ? List.of() : parameters);
    }

    static boolean atEndOfParameters(Cursor in) {
        return switch (in.peek()) {
            case Cursor.END, 'E', 'Q', '.', '$' -> true;
            case 'R', 'O' -> in.peek(1) == 'E';
            default -> false;
        };
    }

    static Node templateParameter(Cursor in) {
        in.expect('T');
        if (in.take('L')) {
            int level = in.ordinal();
            return new Text("T" + in.ordinal() + "[level " + level + "]");
        }
        return new Text("T".concat(Integer.toString(in.ordinal())));
    }

    /** Takes a fundamental type, which is never a substitution candidate, if one comes next. */
    private static @Nullable Node builtin(Cursor in) {
        if (in.take("DF")) {
            return new Text(sizedFloat(in));
        }
        boolean twoLetters = in.peek() == 'D';
        String spelling = twoLetters ? twoLetterBuiltin(in.peek(1)) : oneLetterBuiltin(in.peek());
        if (spelling == null) {
            return null;
        }
        in.take('D');
        in.next();
        return new Text(spelling);
    }

    private static String sizedFloat(Cursor in) {
        if (in.take("16b")) {
            return "std::bfloat16_t";
        }
        String name = "_Float".concat(in.digits());
        if (in.take('x')) {
            return name.concat("x");
        }
        in.expect('_');
        return name;
    }

    private static @Nullable String oneLetterBuiltin(char code) {
        return switch (code) {
            case 'v' -> "void";
            case 'w' -> "wchar_t";
            case 'b' -> "bool";
            case 'c' -> "char";
            case 'a' -> "signed char";
            case 'h' -> "unsigned char";
            case 's' -> "short";
            case 't' -> "unsigned short";
            case 'i' -> "int";
            case 'j' -> "unsigned int";
            case 'l' -> "long";
            case 'm' -> "unsigned long";
            case 'x' -> "long long";
            case 'y' -> "unsigned long long";
            case 'n' -> "__int128";
            case 'o' -> "unsigned __int128";
            case 'f' -> "float";
            case 'd' -> "double";
            case 'e' -> "long double";
            case 'g' -> "__float128";
            case 'z' -> "...";
            default -> null;
        };
    }

    private static @Nullable String twoLetterBuiltin(char code) {
        return switch (code) {
            case 'f' -> "_Decimal32";
            case 'd' -> "_Decimal64";
            case 'e' -> "_Decimal128";
            case 'h' -> "__fp16";
            case 'u' -> "char8_t";
            case 's' -> "char16_t";
            case 'i' -> "char32_t";
            case 'a' -> "auto";
            case 'c' -> "decltype(auto)";
            case 'n' -> "std::nullptr_t";
            default -> null;
        };
    }
}
