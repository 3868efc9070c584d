package dev.kernelveil.formats.demangle;

import dev.kernelveil.formats.demangle.Node.CommaList;
import dev.kernelveil.formats.demangle.Node.Conversion;
import dev.kernelveil.formats.demangle.Node.Entity;
import dev.kernelveil.formats.demangle.Node.Generated;
import dev.kernelveil.formats.demangle.Node.Phrase;
import dev.kernelveil.formats.demangle.Node.Remarked;
import dev.kernelveil.formats.demangle.Node.Structor;
import dev.kernelveil.formats.demangle.Node.Template;
import dev.kernelveil.formats.demangle.Node.Text;

/** Reads whole symbols: functions, variables, special names, and what compilers put before and after them. */
final class Symbols {
    private static final String STATIC_WRAPPER = "__nv_static_";

    private Symbols() {}

    /** The index of the {@code _Z} that opens the mangled part of {@code name}, or -1. */
    static int startOfMangling(String name) {
        int start = name.startsWith(STATIC_WRAPPER) ? endOfStaticWrapper(name) : name.startsWith("$") ? 1 : 0;
        return name.startsWith("_Z", start) ? start : -1;
    }

    /** With {@code -rdc}, nvcc makes a static name unique as {@code __nv_static_<length>_<module id>_<name>}. */
    private static int endOfStaticWrapper(String name) {
        Cursor in = new Cursor(name, STATIC_WRAPPER.length(), Cursor.Dialect.STANDARD);
        try {
            int length = in.number();
            in.expect('_');
            in.next(length);
            in.expect('_');
            return name.length() - in.rest().length();
        } catch (NotUnderstood malformed) {
            return -1;
        }
    }

    static Node read(Cursor in) {
        in.require(in.take("_Z"));
        Node symbol = encoding(in);
        while (in.take('$')) {
            if (in.atDigit()) {
                // A serial number, which only keeps copies apart.
                in.digits();
                break;
            }
            symbol = privateCopy(in, symbol);
        }
        if (in.peek() == '.') {
            symbol = new Remarked(symbol, cloneSuffix(in));
        }
        in.require(in.atEnd());
        return symbol;
    }

    /** ptxas names a kernel's own copy of a device function {@code $<kernel>$<function>}. */
    private static Node privateCopy(Cursor in, Node kernel) {
        in.require(!in.atEnd());
        Node description = Phrase.of("[clone ", kernel, "] ");
        if (!in.take("_Z")) {
            return new Generated(description, new Text(in.rest()));
        }
        // The function was mangled on its own, but cu++filt looks its substitutions up among the kernel's.
        return new Generated(description, encoding(in));
    }

    /** What GCC and Clang append to a specialised or split function, such as {@code .isra.0} or {@code .cold}. */
    private static String cloneSuffix(Cursor in) {
        String suffix = in.rest();
        in.require(suffix.length() > 1);
        for (int i = 0; i < suffix.length(); i++) {
            char c = suffix.charAt(i);
            in.require(c == '.' || Cursor.isIdentifierPart(c));
        }
        return " [clone " + suffix + "]";
    }

    static Node encoding(Cursor in) {
        in.descend();
        return in.ascend(in.peek() == 'T' || in.peek() == 'G' ? specialName(in) : entity(in));
    }

    private static Entity entity(Cursor in) {
        Names.Member member = Names.member(in);
        Node name = member.name();
        Node identifier = Names.withoutRemarks(Names.lastComponent(name));
        String variant = identifier instanceof Structor structor ? structor.variant() : "";
        if (Types.atEndOfParameters(in)) {
            return new Entity(null, name, null, "", variant);
        }
        boolean hasReturnType =
                isTemplate(name) && !(identifier instanceof Structor || identifier instanceof Conversion);
        Node returnType = hasReturnType ? Types.read(in) : null;
        CommaList parameters = Types.parameters(in);
        TemplateArguments.skipConstraint(in);
        return new Entity(returnType, name, parameters, member.qualifiers(), variant);
    }

    private static boolean isTemplate(Node name) {
        Node rightmost = Names.withoutRemarks(name);
        while (rightmost instanceof Node.Scoped scoped) {
            rightmost = Names.withoutRemarks(scoped.name());
        }
        return rightmost instanceof Template;
    }

    private static Node specialName(Cursor in) {
        if (in.at("Th") || in.at("Tv")) {
            in.expect('T');
            return generated("Thunk for " + callOffset(in), encoding(in));
        }
        return switch (in.nextCode()) {
            case "TV" -> generated("Virtual function table for ", Types.read(in));
            case "TT" -> generated("Virtual table table for ", Types.read(in));
            case "TI" -> generated("Typeinfo for ", Types.read(in));
            case "TS" -> generated("Typeinfo name for ", Types.read(in));
            case "TH" -> generated("Thread-local initialization routine for ", Names.read(in));
            case "TW" -> generated("Thread-local wrapper routine for ", Names.read(in));
            case "TA" -> generated("template parameter object for ", TemplateArguments.one(in));
            case "Tc" -> generated("Covariant thunk for " + callOffset(in) + callOffset(in), encoding(in));
            case "TC" -> constructionVtable(in);
            case "GV" -> generated("Initialization guard variable for ", Names.read(in));
            case "GR" -> temporary(in);
            case "GT" -> {
                in.expect('t');
                yield generated("Transaction-safe entry point for ", encoding(in));
            }
            default -> throw new NotUnderstood();
        };
    }

    private static Node generated(String description, Node subject) {
        return new Generated(new Text(description), subject);
    }

    private static String callOffset(Cursor in) {
        char kind = in.next();
        in.require(kind == 'h' || kind == 'v');
        String offset = in.signedDigits();
        in.expect('_');
        if (kind == 'v') {
            offset += ", virtual offset " + in.signedDigits();
            in.expect('_');
        }
        return "(offset " + offset + ") ";
    }

    private static Node constructionVtable(Cursor in) {
        Node derived = Types.read(in);
        in.digits();
        in.expect('_');
        return new Generated(Phrase.of("Construction virtual function table for ", Types.read(in), " in "), derived);
    }

    private static Node temporary(Cursor in) {
        Node reference = Names.read(in);
        return generated("Temporary " + (in.sequenceId() + 1) + " bound to ", reference);
    }
}
