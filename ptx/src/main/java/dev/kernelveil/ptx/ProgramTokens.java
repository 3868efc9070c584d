package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The tokens that make up a program, for {@link PtxComparison}: no debug data, no unreferenced labels, and each name
 * bound to its declaration. It shares no grammar with the editor on purpose, so that it cannot share a mistake.
 */
final class ProgramTokens {
    private static final List<String> SPACES =
            List.of(".reg", ".param", ".shared", ".local", ".global", ".const", ".tex", ".sreg");
    private static final List<String> LINKAGES = List.of(".visible", ".extern", ".weak", ".common");
    private static final List<String> LISTS = List.of(".branchtargets", ".calltargets", ".alias", ".pragma");
    private static final List<String> NAMED_BY_LABEL = List.of(".callprototype", ".branchtargets", ".calltargets");

    final byte[] text;
    private final Lexer lexer;
    private final Bindings bindings = new Bindings();
    private long expandedTargets;

    // One module-level statement at a time. A label is a single entry, marked by a negative end.
    private int[] starts = new int[1 << 10];
    private int[] ends = new int[starts.length];
    private Bindings.@Nullable Use[] uses = new Bindings.Use[starts.length];
    private int size;
    private int current = -1;

    ProgramTokens(byte[] text) {
        this.text = text;
        lexer = new Lexer(text);
    }

    /** Moves to the next token; false at the end. */
    boolean next() {
        while (true) {
            if (++current >= size) {
                size = 0;
                current = 0;
                while (lexer.kind() != Lexer.END && (size == 0 || bindings.depth() > 0)) {
                    statement();
                }
                if (bindings.depth() > 0) {
                    throw lexer.expected("'}'");
                }
                if (size == 0) {
                    return false;
                }
            }
            Bindings.Use use = uses[current];
            if (!isLabel() || (use != null && use.local != null && use.local.referenced)) {
                return true;
            }
        }
    }

    int start() {
        return size == 0 ? lexer.start() : starts[current];
    }

    int end() {
        return size == 0 ? lexer.start() : Math.abs(ends[current]);
    }

    boolean isLabel() {
        return ends[current] < 0;
    }

    /** The token's first byte, or 0 at the end. */
    byte first() {
        return size == 0 ? 0 : text[start()];
    }

    /** Null for a token that is not a name. */
    Bindings.@Nullable Use use() {
        return uses[current];
    }

    String describe() {
        return size == 0 ? "the end of the text" : Lexer.quote(new String(text, start(), end() - start(), UTF_8));
    }

    String place() {
        return lexer.place(start());
    }

    private void statement() {
        switch (lexer.kind()) {
            case '{' -> {
                open();
                literal();
            }
            case '}' -> {
                if (bindings.depth() == 0) {
                    throw lexer.error("this '}' closes nothing");
                }
                bindings.close();
                literal();
            }
            case '@' -> {
                literal();
                if (lexer.kind() == '!') {
                    literal();
                }
                reference();
                literal();
                operands();
            }
            case Lexer.NAME -> labelOrInstruction();
            case Lexer.DEBUG_LINE -> {
                for (int line = lexer.line(); lexer.kind() != Lexer.END && lexer.line() == line; ) {
                    lexer.advance();
                }
            }
            case Lexer.DOT_WORD -> directive();
            default -> literal();
        }
    }

    private void labelOrInstruction() {
        int from = lexer.start();
        int to = lexer.end();
        lexer.advance();
        if (bindings.depth() == 0 || !lexer.accept(':')) {
            add(from, to, null);
            operands();
            return;
        }
        Bindings.Use label = declaredOnce(bindings.declareLabel(bindings.name(text, from, to)), from);
        if (label.local != null && isOneOf(NAMED_BY_LABEL)) {
            label.local.referenced = true;
        }
        add(from, -to, label);
    }

    private void operands() {
        while (lexer.kind() != ';') {
            reference();
        }
        literal();
    }

    private void directive() {
        if (lexer.is(".loc") || lexer.is(".file")) {
            location();
        } else if (isOneOf(SPACES)) {
            variables();
        } else if (isFunction() || lexer.is(".callprototype")) {
            function();
        } else if (lexer.is(".target")) {
            literal();
            do {
                if (lexer.is("debug")) {
                    lexer.advance();
                } else {
                    literal();
                }
            } while (lexer.accept(','));
        } else if (lexer.is(".version") || lexer.is(".address_size")) {
            literal();
            literal();
        } else if (isOneOf(LINKAGES)) {
            literal();
        } else if (isOneOf(LISTS)) {
            list();
        } else if (lexer.is(".section")) {
            section();
        } else {
            unknown();
        }
    }

    private void location() {
        do {
            boolean symbolFollows = lexer.is("function_name");
            lexer.advance();
            if (symbolFollows) {
                lexer.advance();
            }
        } while (lexer.kind() == Lexer.NUMBER
                || lexer.kind() == Lexer.STRING
                || lexer.kind() == ','
                || lexer.kind() == '+'
                || (text[lexer.previousEnd() - 1] == ',' && (lexer.is("function_name") || lexer.is("inlined_at"))));
    }

    private void section() {
        int before = size;
        literal();
        boolean debug = lexer.startsWith(".debug_") || lexer.startsWith(".nv_debug_");
        literal();
        if (lexer.kind() != '{') {
            throw lexer.expected("'{'");
        }
        if (debug) {
            size = before;
            lexer.skipBlock();
            return;
        }
        while (lexer.kind() != '}') {
            reference();
        }
        literal();
    }

    private void list() {
        while (lexer.kind() != ';') {
            int from = lexer.start();
            int to = lexer.end();
            if (!lexer.accept(Lexer.NAME)) {
                literal();
            } else if (lexer.kind() != '<') {
                add(from, to, bindings.use(bindings.name(text, from, to)));
            } else {
                int count = peekCount();
                expandedTargets += (long) count * (to - from);
                if (expandedTargets > NumberedName.MAX_EXPANDED_BYTES) {
                    throw lexer.error("a list cannot hold " + count + " targets");
                }
                for (int i = 0; i < count; i++) {
                    byte[] label = (new String(text, from, to - from, US_ASCII) + i).getBytes(US_ASCII);
                    add(from, to, bindings.use(bindings.name(label, 0, label.length)));
                }
            }
        }
        literal();
    }

    private void unknown() {
        int nesting = 0;
        boolean comma;
        do {
            nesting += nestingChange();
            comma = lexer.kind() == ',';
            reference();
        } while (nesting > 0
                || (lexer.kind() != ';'
                        && lexer.kind() != '}'
                        && lexer.kind() != Lexer.END
                        && (comma || lexer.kind() == ',' || !lexer.startsLine())));
    }

    private void variables() {
        boolean opaque = false;
        boolean initialiser = false;
        int nesting = 0;
        while (lexer.kind() != ';') {
            nesting += nestingChange();
            initialiser = lexer.kind() == '=' || (initialiser && (lexer.kind() != ',' || nesting > 0));
            opaque |= lexer.is(".texref") || lexer.is(".samplerref") || lexer.is(".surfref");
            if (!initialiser) {
                declaration(bindings.depth() == 0);
            } else if (opaque) {
                literal();
            } else {
                reference();
            }
        }
        literal();
    }

    /** A body shares the scope of its parameters. */
    private void function() {
        boolean nested = bindings.depth() > 0;
        open();
        literal();
        int nesting = 0;
        while (nesting > 0 || !(lexer.kind() == ';' || lexer.kind() == '{' || startsModuleStatement())) {
            nesting += nestingChange();
            if (lexer.is(".pragma")) {
                list();
            } else {
                declaration(nesting == 0);
            }
        }
        if (lexer.kind() == '{' && !nested) {
            literal();
        } else {
            bindings.close();
        }
    }

    private boolean startsModuleStatement() {
        return lexer.kind() == Lexer.END
                || lexer.kind() == Lexer.DEBUG_LINE
                || isFunction()
                || isOneOf(LINKAGES)
                || isOneOf(SPACES)
                || isOneOf(List.of(".file", ".loc", ".section", ".alias"));
    }

    private void declaration(boolean inModule) {
        if (lexer.kind() != Lexer.NAME || lexer.is("_")) {
            literal();
            return;
        }
        int from = lexer.start();
        int to = lexer.end();
        Bindings.Name name = bindings.name(text, from, to);
        lexer.advance();
        if (lexer.kind() == '<') {
            add(from, to, inModule ? null : bindings.declareSet(name, peekCount()));
        } else {
            add(from, to, inModule ? bindings.declareInModule(name) : declaredOnce(bindings.declare(name), from));
        }
    }

    private Bindings.Use declaredOnce(Bindings.@Nullable Use declared, int at) {
        if (declared == null) {
            throw lexer.errorAt(at, "this name is declared twice in its block");
        }
        return declared;
    }

    private int peekCount() {
        Lexer.Mark mark = lexer.mark();
        lexer.advance();
        if (lexer.kind() == Lexer.NUMBER && Literals.read(lexer) instanceof Operand.Int count) {
            lexer.reset(mark);
            return Math.clamp(count.value(), 0, Integer.MAX_VALUE);
        }
        throw lexer.expected("a count");
    }

    private void open() {
        if (bindings.depth() == Lexer.MAX_DEPTH) {
            throw lexer.error("blocks are nested too deeply");
        }
        bindings.open();
    }

    private int nestingChange() {
        return switch (lexer.kind()) {
            case '(', '[', '{' -> 1;
            case ')', ']', '}' -> -1;
            default -> 0;
        };
    }

    private boolean isFunction() {
        return lexer.is(".entry") || lexer.is(".func");
    }

    private boolean isOneOf(List<String> words) {
        for (String word : words) {
            if (lexer.is(word)) {
                return true;
            }
        }
        return false;
    }

    private void reference() {
        if (lexer.kind() != Lexer.NAME) {
            literal();
            return;
        }
        int from = lexer.start();
        int to = lexer.end();
        boolean generic = lexer.is("generic");
        lexer.advance();
        add(from, to, generic && lexer.kind() == '(' ? null : bindings.use(bindings.name(text, from, to)));
    }

    private void literal() {
        if (lexer.kind() == Lexer.END) {
            throw lexer.expected("the rest of the statement");
        }
        add(lexer.start(), lexer.end(), null);
        lexer.advance();
    }

    private void add(int from, int to, Bindings.@Nullable Use use) {
        if (size == starts.length) {
            starts = Arrays.copyOf(starts, size * 2);
            ends = Arrays.copyOf(ends, size * 2);
            uses = Arrays.copyOf(uses, size * 2);
        }
        starts[size] = from;
        ends[size] = to;
        uses[size++] = use;
    }
}
