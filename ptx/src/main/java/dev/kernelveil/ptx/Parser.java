package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Builds the IR from tokens. */
final class Parser {
    private final Lexer lexer;
    private final Declarations declarations;
    private final OperandParser operands;
    /** A few hundred opcodes and modifiers make up millions of instructions. */
    private final Map<String, String> words = new HashMap<>();

    private int depth;
    private long expandedTargets;

    Parser(Lexer lexer) {
        this.lexer = lexer;
        declarations = new Declarations(lexer);
        operands = new OperandParser(lexer);
    }

    PtxModule module() {
        List<Statement> statements = new ArrayList<>(Directives.readHeader(lexer));
        while (lexer.kind() != Lexer.END) {
            directive(statements);
        }
        return new PtxModule(statements);
    }

    PtxFunction function() {
        PtxFunction header = declarations.functionHeader();
        if (lexer.kind() == '{' && depth == 0) {
            return header.withBody(block());
        }
        lexer.accept(';');
        return header;
    }

    private void directive(List<Statement> into) {
        Form form = Form.at(lexer);
        switch (form) {
            case VARIABLE -> into.addAll(declarations.variables(_ -> operands.initialiser()));
            case FUNCTION -> into.add(function());
            case SECTION -> into.add(section());
            default -> into.add(Directives.read(lexer, form));
        }
    }

    private Statement section() {
        int line = lexer.line();
        String name = Directives.enterSection(lexer);
        lexer.advance();
        List<Statement> contents = new ArrayList<>();
        while (!lexer.accept('}')) {
            if (lexer.kind() == Lexer.NAME) {
                int labelLine = lexer.line();
                contents.add(new Statement.Label(lexer.take(), labelLine));
                lexer.expect(':');
            } else {
                contents.add(Directives.readData(lexer));
            }
        }
        return new Statement.Section(name, contents, line);
    }

    private Statement.Block block() {
        if (++depth > Lexer.MAX_DEPTH) {
            throw lexer.error("blocks are nested too deeply");
        }
        int line = lexer.line();
        lexer.advance();
        List<Statement> statements = new ArrayList<>();
        while (!lexer.accept('}')) {
            switch (lexer.kind()) {
                case '{' -> statements.add(block());
                case '@', Lexer.NAME -> statements.add(labelOrInstruction());
                case Lexer.DOT_WORD, Lexer.DEBUG_LINE -> directive(statements);
                default -> throw lexer.expected("a statement or '}'");
            }
        }
        depth--;
        return new Statement.Block(statements, line);
    }

    private Statement labelOrInstruction() {
        int line = lexer.line();
        Instruction.Guard guard = null;
        if (lexer.accept('@')) {
            boolean negated = lexer.accept('!');
            guard = new Instruction.Guard(lexer.take(Lexer.NAME, "a predicate"), negated);
        }
        String first = lexer.take(Lexer.NAME, "an opcode");
        if (guard == null && lexer.accept(':')) {
            return labelled(first, line);
        }
        List<String> modifiers = new ArrayList<>();
        while (lexer.kind() == Lexer.DOT_WORD) {
            modifiers.add(words.computeIfAbsent(lexer.take(), word -> word.substring(1)));
        }
        List<Operand> read = new ArrayList<>();
        if (lexer.kind() != ';') {
            do {
                read.add(operands.operand());
            } while (lexer.accept(','));
        }
        lexer.expect(';');
        return new Instruction(guard, words.computeIfAbsent(first, word -> word), modifiers, read, line);
    }

    private Statement labelled(String name, int line) {
        if (lexer.is(".callprototype")) {
            return new Statement.CallPrototype(name, declarations.callPrototype(), line);
        }
        if (lexer.is(".branchtargets")) {
            return new Statement.Targets(name, Statement.Targets.Kind.BRANCH, targets(), line);
        }
        if (lexer.is(".calltargets")) {
            return new Statement.Targets(name, Statement.Targets.Kind.CALL, targets(), line);
        }
        return new Statement.Label(name, line);
    }

    private List<String> targets() {
        lexer.advance();
        List<String> targets = new ArrayList<>();
        do {
            String target = lexer.take(Lexer.NAME, "a target");
            int count = declarations.count();
            if (count == Variable.SINGLE) {
                targets.add(target);
            } else {
                expandedTargets += (long) count * target.length();
                if (count == 0 || expandedTargets > NumberedName.MAX_EXPANDED_BYTES) {
                    throw lexer.error("a list cannot hold " + count + " targets");
                }
                for (int i = 0; i < count; i++) {
                    targets.add(target + i);
                }
            }
        } while (lexer.accept(','));
        lexer.expect(';');
        return targets;
    }
}
