package dev.kernelveil.ptx;

import java.util.List;
import java.util.Locale;

/** Writes the IR as PTX, one statement a line. */
final class Printer {
    private final StringBuilder out = new StringBuilder();
    private final OperandPrinter operands = new OperandPrinter(out);

    private Printer() {}

    static String print(List<Statement> statements) {
        Printer printer = new Printer();
        printer.statements(statements, 0);
        return printer.out.toString();
    }

    private void statements(List<? extends Statement> statements, int depth) {
        for (Statement statement : statements) {
            out.repeat('\t', statement instanceof Statement.Label ? Math.max(0, depth - 1) : depth);
            statement(statement, depth);
            out.append('\n');
        }
    }

    private void statement(Statement statement, int depth) {
        switch (statement) {
            case Instruction instruction -> instruction(instruction);
            case Statement.Label label -> out.append(label.name()).append(':');
            case Directive directive -> directive(directive);
            case Variable variable -> {
                variable(variable);
                out.append(';');
            }
            case Statement.Block block -> block(block.statements(), depth);
            case PtxFunction function -> function(function, depth);
            case Statement.CallPrototype prototype -> {
                out.append(prototype.name()).append(": .callprototype ");
                signature("_", prototype.signature(), depth);
                out.append(';');
            }
            case Statement.Targets list ->
                out.append(list.name())
                        .append(list.kind() == Statement.Targets.Kind.BRANCH ? ": .branchtargets " : ": .calltargets ")
                        .append(String.join(", ", list.targets()))
                        .append(';');
            case Statement.Section section -> {
                out.append(".section ").append(section.name()).append(' ');
                block(section.contents(), depth);
            }
        }
    }

    private void block(List<Statement> statements, int depth) {
        out.append("{\n");
        statements(statements, depth + 1);
        out.repeat('\t', depth).append('}');
    }

    private void instruction(Instruction instruction) {
        if (instruction.guard() instanceof Instruction.Guard(String predicate, boolean negated)) {
            out.append(negated ? "@!" : "@").append(predicate).append(' ');
        }
        out.append(instruction.opcode());
        for (String modifier : instruction.modifiers()) {
            out.append('.').append(modifier);
        }
        operands.list(instruction.operands().isEmpty() ? "" : " ", instruction.operands(), ";");
    }

    private void directive(Directive directive) {
        out.append(directive.name());
        for (String token : directive.tokens()) {
            out.append(token.equals(",") ? "" : " ").append(token);
        }
        out.append(directive.terminated() ? ";" : "");
    }

    private void function(PtxFunction function, int depth) {
        linkage(function.linkage());
        out.append(function.kernel() ? ".entry " : ".func ");
        words(function.attributes());
        signature(function.name(), function.signature(), depth);
        Statement.Block body = function.body();
        if (body != null) {
            out.append('\n').repeat('\t', depth);
            block(body.statements(), depth);
        } else {
            out.append(';');
        }
    }

    private void signature(String name, Signature signature, int depth) {
        if (!signature.results().isEmpty()) {
            parameters(signature.results());
            out.append(' ');
        }
        out.append(name);
        parameters(signature.parameters());
        for (Directive directive : signature.directives()) {
            out.append('\n').repeat('\t', depth);
            directive(directive);
        }
    }

    private void parameters(List<Variable> parameters) {
        out.append('(');
        for (int i = 0; i < parameters.size(); i++) {
            out.append(i == 0 ? "" : ", ");
            variable(parameters.get(i));
        }
        out.append(')');
    }

    private void variable(Variable variable) {
        linkage(variable.linkage());
        keyword(variable.space());
        words(variable.attributes());
        if (variable.align() != 0) {
            out.append(".align ").append(variable.align()).append(' ');
        }
        if (variable.lanes() != 1) {
            out.append(".v").append(variable.lanes()).append(' ');
        }
        out.append('.').append(variable.type()).append(' ');
        words(variable.qualifiers());
        out.append(variable.name());
        if (variable.numbered()) {
            out.append('<').append(variable.count()).append('>');
        }
        for (long size : variable.dimensions()) {
            out.append(size == Variable.UNSIZED ? "[]" : "[" + size + "]");
        }
        Initialiser initialiser = variable.initialiser();
        if (initialiser != null) {
            out.append(" = ");
            operands.initialiser(initialiser);
        }
    }

    private void linkage(Linkage linkage) {
        if (linkage != Linkage.INTERNAL) {
            keyword(linkage);
        }
    }

    private void keyword(Enum<?> keyword) {
        out.append('.').append(keyword.name().toLowerCase(Locale.ROOT)).append(' ');
    }

    private void words(List<String> words) {
        for (String word : words) {
            out.append(word).append(' ');
        }
    }
}
