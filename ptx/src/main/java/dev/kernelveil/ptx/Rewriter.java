package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import java.util.Map;

/** Copies a module token by token, applying the edits. It knows where a name is a name and not a keyword or opcode. */
final class Rewriter {
    private static final String EMPTY_DEBUG_SECTIONS = ".section .debug_abbrev{}\n.section .debug_info{}\n";

    /**
     * What to change.
     *
     * @param initialisers new ones, by the offset where the old one starts
     */
    record Edits(boolean rename, boolean strip, boolean keepDebugTarget, Map<Integer, byte[]> initialisers) {}

    private final byte[] text;
    private final Lexer lexer;
    private final Declarations declarations;
    private final ModuleNames module;
    private final Edits edits;
    private final Draft draft;
    private LocalNames names;

    Rewriter(byte[] text, ModuleNames module, Edits edits) {
        this.text = text;
        this.module = module;
        this.edits = edits;
        lexer = new Lexer(text);
        declarations = new Declarations(lexer);
        draft = new Draft(text, edits.strip);
        names = new LocalNames(text, module);
    }

    byte[] write() {
        while (lexer.kind() != Lexer.END) {
            int place = lexer.start();
            directive(false);
            names.finish(edits.rename, lexer, place);
            draft.fillHoles();
            names = new LocalNames(text, module);
        }
        return draft.finish(edits.strip && edits.keepDebugTarget ? EMPTY_DEBUG_SECTIONS : "");
    }

    private void directive(boolean inFunction) {
        Form form = Form.at(lexer);
        Lexer.Mark first = lexer.mark();
        switch (form) {
            case VARIABLE -> variables(first, inFunction);
            case FUNCTION -> function(first, inFunction);
            case SECTION -> {
                boolean debug = Directives.isDebugSection(Directives.enterSection(lexer));
                lexer.skipBlock();
                if (edits.strip && debug) {
                    return;
                }
                copyWithNames(rewind(first));
            }
            case LOCATION, DEBUG_LINE -> {
                Directives.skip(lexer, form);
                if (edits.strip) {
                    return;
                }
                if (form == Form.LOCATION) {
                    copyAsItIs(rewind(first));
                } else {
                    copyWithNames(rewind(first));
                }
            }
            case HEADER -> header(first);
            case TERMINATED, UNKNOWN -> {
                Directives.skip(lexer, form);
                copyWithNames(rewind(first));
            }
        }
        draft.endLine();
    }

    private void header(Lexer.Mark first) {
        Directive header = Directives.read(lexer, Form.HEADER);
        List<String> kept = header.arguments().stream()
                .filter(argument -> edits.keepDebugTarget || !argument.equals("debug"))
                .toList();
        if (edits.strip && !kept.isEmpty()) {
            byte[] line = (header.name() + " " + String.join(", ", kept)).getBytes(US_ASCII);
            draft.replace(first.start(), lexer.previousEnd(), line);
        } else {
            copyAsItIs(rewind(first));
        }
    }

    private void variables(Lexer.Mark first, boolean inFunction) {
        List<Variable> variables = declarations.variables(_ -> declarations.skipInitialiser());
        int end = rewind(first);
        for (Variable variable : variables) {
            if (inFunction && variable.linkage() == Linkage.INTERNAL) {
                names.declare(variable);
            }
        }
        boolean opaque = variables.getFirst().opaque();
        while (lexer.start() < end) {
            boolean initialiser = lexer.kind() == '=';
            copyDeclared();
            if (initialiser) {
                initialiser(opaque);
            }
        }
    }

    private void initialiser(boolean opaque) {
        byte[] replacement = edits.initialisers.get(lexer.start());
        Lexer.Mark first = lexer.mark();
        declarations.skipInitialiser();
        if (replacement != null) {
            draft.replace(first.start(), lexer.previousEnd(), replacement);
        } else if (opaque) {
            copyAsItIs(rewind(first));
        } else {
            copyWithNames(rewind(first));
        }
    }

    private void function(Lexer.Mark first, boolean inFunction) {
        Signature signature = declarations.functionHeader().signature();
        boolean defined = lexer.kind() == '{' && !inFunction;
        if (!defined) {
            lexer.accept(';');
        }
        copySignature(signature, rewind(first));
        if (defined) {
            draft.endLine();
            body();
        }
        names.close();
    }

    /** Opens the scope of the parameters. */
    private void copySignature(Signature signature, int end) {
        names.open();
        signature.results().forEach(names::declare);
        signature.parameters().forEach(names::declare);
        int depth = 0;
        while (lexer.start() < end) {
            depth += lexer.kind() == '(' ? 1 : lexer.kind() == ')' ? -1 : 0;
            if (depth == 0 && lexer.kind() == Lexer.NAME && !lexer.is("_")) {
                draft.name(lexer.start(), lexer.end(), names.useOutside(lexer.start(), lexer.end()));
                lexer.advance();
            } else {
                copyDeclared();
            }
        }
    }

    private void body() {
        int depth = 0;
        while (true) {
            switch (lexer.kind()) {
                case Lexer.NAME -> labelOrInstruction();
                case '@' -> guardedInstruction();
                case Lexer.DOT_WORD, Lexer.DEBUG_LINE -> directive(true);
                case '{' -> {
                    depth++;
                    names.open();
                    copy();
                    draft.endLine();
                }
                case '}' -> {
                    names.close();
                    copy();
                    if (--depth == 0) {
                        return;
                    }
                    draft.endLine();
                }
                default -> throw lexer.expected("a statement or '}'");
            }
        }
    }

    private void guardedInstruction() {
        copy();
        if (lexer.kind() == '!') {
            copy();
        }
        if (lexer.kind() != Lexer.NAME) {
            throw lexer.expected("a predicate");
        }
        name(lexer.start(), lexer.end());
        lexer.advance();
        if (lexer.kind() != Lexer.NAME) {
            throw lexer.expected("an opcode");
        }
        copy();
        restOfInstruction();
    }

    private void labelOrInstruction() {
        int from = lexer.start();
        int to = lexer.end();
        lexer.advance();
        if (lexer.kind() == ':') {
            label(from, to);
        } else {
            draft.token(from, to);
            restOfInstruction();
        }
    }

    private void restOfInstruction() {
        int braces = 0;
        while (true) {
            int kind = lexer.kind();
            if (kind == Lexer.NAME) {
                name(lexer.start(), lexer.end());
            } else {
                if (kind == '{') {
                    braces++;
                } else if (kind == Lexer.END || (kind == '}' && --braces < 0) || (kind == ';' && braces > 0)) {
                    throw lexer.expected(braces > 0 ? "'}'" : "';'");
                }
                draft.token(lexer.start(), lexer.end());
            }
            lexer.advance();
            if (kind == ';') {
                draft.endLine();
                return;
            }
        }
    }

    private void label(int from, int to) {
        boolean kept = names.isCompilerRegister(from, to);
        if (kept) {
            draft.token(from, to);
        } else {
            draft.name(from, to, names.label(from, to));
        }
        copy();
        if (lexer.is(".callprototype")) {
            Lexer.Mark first = lexer.mark();
            Signature signature = declarations.callPrototype();
            copySignature(signature, rewind(first));
            names.close();
        } else if (lexer.is(".branchtargets") || lexer.is(".calltargets")) {
            targets();
        } else if (!kept) {
            draft.endLabel();
            return;
        }
        // Only a plain label can be dropped.
        names.use(from, to);
        draft.endLine();
    }

    private void targets() {
        do {
            copy();
            int from = lexer.start();
            int to = lexer.end();
            lexer.take(Lexer.NAME, "a target");
            Lexer.Mark after = lexer.mark();
            int count = declarations.count();
            if (count == Variable.SINGLE) {
                name(from, to);
            } else if (names.isCompilerStem(text, from, to)) {
                draft.token(from, to);
            } else {
                draft.name(from, to, names.labelSet(from, to, count));
            }
            copyAsItIs(rewind(after));
        } while (lexer.kind() == ',');
        if (lexer.kind() != ';') {
            throw lexer.expected("';'");
        }
        copy();
    }

    /** Copies one token of a declaration, where a name before {@code <} is the stem of a numbered set. */
    private void copyDeclared() {
        if (lexer.kind() != Lexer.NAME) {
            copy();
            return;
        }
        int from = lexer.start();
        int to = lexer.end();
        lexer.advance();
        if (lexer.kind() != '<') {
            name(from, to);
            return;
        }
        LocalNames.Spelling stem = names.stem(from, to);
        if (stem != null) {
            draft.name(from, to, stem);
        } else {
            draft.token(from, to);
        }
    }

    private void copyWithNames(int end) {
        while (lexer.start() < end) {
            int from = lexer.start();
            int to = lexer.end();
            boolean name = lexer.kind() == Lexer.NAME;
            boolean generic = name && lexer.is("generic");
            lexer.advance();
            if (name && !(generic && lexer.kind() == '(')) {
                name(from, to);
            } else {
                draft.token(from, to);
            }
        }
    }

    private void copyAsItIs(int end) {
        while (lexer.start() < end) {
            copy();
        }
    }

    private void copy() {
        draft.token(lexer.start(), lexer.end());
        lexer.advance();
    }

    private void name(int from, int to) {
        if (names.isCompilerRegister(from, to) || (to - from == 1 && text[from] == '_')) {
            draft.token(from, to);
            return;
        }
        int stemEnd = NumberedName.stemEnd(text, from, to);
        LocalNames.Spelling stem = names.setOf(from, stemEnd, to);
        if (stem != null) {
            draft.name(from, stemEnd, stem);
            draft.token(stemEnd, to);
        } else {
            draft.name(from, to, names.use(from, to));
        }
    }

    /** Goes back to {@code first} to copy what was just read, and returns where that ends. */
    private int rewind(Lexer.Mark first) {
        int end = lexer.start();
        lexer.reset(first);
        return end;
    }
}
