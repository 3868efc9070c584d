package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads declarations of variables and functions, for the parser and the editor alike. */
final class Declarations {
    /** Reads or skips what follows the {@code =} of the named variable. */
    interface InitialiserReader {
        @Nullable
        Initialiser read(String variable);
    }

    /** What the names of one declaration share. */
    private record Type(
            Linkage linkage,
            Space space,
            List<String> attributes,
            int align,
            int lanes,
            String name,
            List<String> qualifiers) {}

    private final Lexer lexer;

    Declarations(Lexer lexer) {
        this.lexer = lexer;
    }

    static @Nullable Linkage linkage(String word) {
        return switch (word) {
            case ".extern" -> Linkage.EXTERN;
            case ".visible" -> Linkage.VISIBLE;
            case ".weak" -> Linkage.WEAK;
            case ".common" -> Linkage.COMMON;
            default -> null;
        };
    }

    static @Nullable Space space(String word) {
        return switch (word) {
            case ".reg" -> Space.REG;
            case ".sreg" -> Space.SREG;
            case ".param" -> Space.PARAM;
            case ".local" -> Space.LOCAL;
            case ".shared" -> Space.SHARED;
            case ".global" -> Space.GLOBAL;
            case ".const" -> Space.CONST;
            case ".tex" -> Space.TEX;
            default -> null;
        };
    }

    /** Reads a declaration of one or more variables, with its semicolon. */
    List<Variable> variables(InitialiserReader initialisers) {
        int line = lexer.line();
        Type type = type();
        List<Variable> variables = new ArrayList<>();
        do {
            variables.add(variable(type, line, initialisers));
        } while (lexer.accept(','));
        lexer.expect(';');
        return variables;
    }

    /** Moves past an initialiser without building it: tables run to megabytes. */
    @Nullable
    Initialiser skipInitialiser() {
        if (lexer.kind() == '{') {
            lexer.skipBlock();
        } else {
            new OperandParser(lexer).operand();
        }
        return null;
    }

    /** Reads a function up to its body or semicolon. */
    PtxFunction functionHeader() {
        int line = lexer.line();
        Linkage linkage = linkage();
        boolean kernel = lexer.take().equals(".entry");
        List<String> attributes = new ArrayList<>();
        while (lexer.isKeyword()) {
            attributes.add(attribute());
        }
        List<Variable> results = parameters();
        String name = lexer.take(Lexer.NAME, "a function name");
        return new PtxFunction(linkage, kernel, attributes, name, signature(results), null, line);
    }

    /** Reads from {@code .callprototype} through its semicolon. */
    Signature callPrototype() {
        lexer.advance();
        List<Variable> results = parameters();
        lexer.take(Lexer.NAME, "'_'");
        Signature signature = signature(results);
        lexer.expect(';');
        return signature;
    }

    /** Reads the {@code <N>} of a numbered set, if there is one. */
    int count() {
        if (!lexer.accept('<')) {
            return Variable.SINGLE;
        }
        int count = (int) size(Integer.MAX_VALUE);
        lexer.expect('>');
        return count;
    }

    private Signature signature(List<Variable> results) {
        List<Variable> parameters = parameters();
        List<Directive> directives = new ArrayList<>();
        while (lexer.isKeyword() && (lexer.is(".pragma") || Form.at(lexer) == Form.UNKNOWN)) {
            directives.add(Directives.readOfFunction(lexer));
        }
        return new Signature(results, parameters, directives);
    }

    private List<Variable> parameters() {
        List<Variable> parameters = new ArrayList<>();
        if (lexer.accept('(') && !lexer.accept(')')) {
            do {
                int line = lexer.line();
                parameters.add(variable(type(), line, _ -> {
                    throw lexer.error("a parameter cannot have an initialiser");
                }));
            } while (lexer.accept(','));
            lexer.expect(')');
        }
        return parameters;
    }

    private Linkage linkage() {
        Linkage linkage = linkage(lexer.text());
        if (linkage != null) {
            lexer.advance();
        }
        return Objects.requireNonNullElse(linkage, Linkage.INTERNAL);
    }

    private Type type() {
        Linkage linkage = linkage();
        Space space = space(lexer.text());
        if (space == null) {
            throw lexer.expected("a state space");
        }
        lexer.advance();
        List<String> attributes = new ArrayList<>();
        List<String> qualifiers = new ArrayList<>();
        int align = 0;
        int lanes = 1;
        String name = null;
        while (lexer.isKeyword()) {
            if (!qualifiers.isEmpty() || (name != null && lexer.is(".ptr"))) {
                // An alignment after .ptr is that of the memory pointed to.
                qualifiers.add(lexer.is(".align") ? lexer.take() + " " + size(Integer.MAX_VALUE) : attribute());
            } else if (lexer.is(".align")) {
                lexer.advance();
                align = (int) size(Integer.MAX_VALUE);
            } else if (lexer.is(".v2") || lexer.is(".v4") || lexer.is(".v8")) {
                lanes = lexer.take().charAt(2) - '0';
            } else if (lexer.is(".attribute")) {
                attributes.add(attribute());
            } else if (name != null && isKnownType(name)) {
                qualifiers.add(lexer.take());
            } else {
                if (name != null) {
                    attributes.add("." + name);
                }
                name = lexer.take().substring(1);
            }
        }
        if (name == null) {
            throw lexer.expected("a type");
        }
        return new Type(linkage, space, attributes, align, lanes, name, qualifiers);
    }

    private static boolean isKnownType(String name) {
        return Variable.scalarSize(name) > 0;
    }

    private String attribute() {
        boolean takesArguments = lexer.is(".attribute");
        StringBuilder written = new StringBuilder(lexer.take());
        if (takesArguments) {
            if (lexer.kind() != '(') {
                throw lexer.expected("'('");
            }
            int depth = 0;
            int previous = '(';
            do {
                int kind = lexer.kind();
                switch (kind) {
                    case '(' -> depth++;
                    case ')' -> depth--;
                    case ',' -> {}
                    case Lexer.DOT_WORD, Lexer.NUMBER -> written.append(previous == '(' || previous == ',' ? "" : " ");
                    default -> throw lexer.expected("an attribute");
                }
                previous = kind;
                written.append(lexer.take());
            } while (depth > 0);
        }
        return written.toString();
    }

    private Variable variable(Type type, int line, InitialiserReader initialisers) {
        String name = lexer.take(Lexer.NAME, "a name");
        int count = count();
        List<Long> dimensions = new ArrayList<>();
        while (lexer.accept('[')) {
            dimensions.add(lexer.kind() == ']' ? Variable.UNSIZED : size(Long.MAX_VALUE));
            lexer.expect(']');
        }
        return new Variable(
                type.linkage,
                type.space,
                type.attributes,
                type.align,
                type.lanes,
                type.name,
                type.qualifiers,
                name,
                count,
                dimensions,
                lexer.accept('=') ? initialisers.read(name) : null,
                line);
    }

    private long size(long largest) {
        if (lexer.kind() == Lexer.NUMBER
                && Literals.read(lexer) instanceof Operand.Int size
                && size.value() >= 0
                && size.value() <= largest) {
            lexer.advance();
            return size.value();
        }
        throw lexer.expected("a size from 0 to " + largest);
    }
}
