package dev.kernelveil.ptx;

import java.util.List;

/** One element of a module, a function body or a section. */
public sealed interface Statement
        permits Directive,
                Instruction,
                PtxFunction,
                Variable,
                Statement.Block,
                Statement.CallPrototype,
                Statement.Label,
                Statement.Section,
                Statement.Targets {
    /** The source line where the statement starts, counted from 1. */
    int line();

    /** Statements in braces, with a scope of their own. */
    record Block(List<Statement> statements, int line) implements Statement {
        public Block {
            statements = List.copyOf(statements);
        }
    }

    record Label(String name, int line) implements Statement {}

    /** The named signature that an indirect call refers to. */
    record CallPrototype(String name, Signature signature, int line) implements Statement {}

    /** The named list of places that an indirect branch or call can reach. {@code L<2>} is read as L0 and L1. */
    record Targets(String name, Kind kind, List<String> targets, int line) implements Statement {
        public enum Kind {
            BRANCH,
            CALL
        }

        public Targets {
            targets = List.copyOf(targets);
        }
    }

    /** A {@code .section} of labels and data directives. The name keeps its dot. */
    record Section(String name, List<Statement> contents, int line) implements Statement {
        public Section {
            contents = List.copyOf(contents);
        }
    }
}
