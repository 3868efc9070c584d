package dev.kernelveil.ptx;

import java.util.List;

/** A PTX module as an immutable tree. It holds everything but comments and layout. */
public record PtxModule(List<Statement> statements) {
    public PtxModule {
        statements = List.copyOf(statements);
    }

    /** Refuses text that is not PTX with a {@link dev.kernelveil.formats.BadInputException} that gives line and column. */
    public static PtxModule parse(byte[] text) {
        return new Parser(new Lexer(text)).module();
    }

    public String print() {
        return Printer.print(statements);
    }

    /** Such as "8.7". */
    public String version() {
        return firstArgumentOf(".version");
    }

    /** Such as "sm_90a". */
    public String target() {
        return firstArgumentOf(".target");
    }

    /** Definitions and declarations, in order. */
    public List<PtxFunction> functions() {
        return all(PtxFunction.class);
    }

    public List<Variable> variables() {
        return all(Variable.class);
    }

    private String firstArgumentOf(String name) {
        return all(Directive.class).stream()
                .filter(directive -> directive.name().equals(name))
                .findFirst()
                .orElseThrow()
                .tokens()
                .getFirst();
    }

    private <T> List<T> all(Class<T> type) {
        return statements.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
