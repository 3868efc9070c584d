package dev.kernelveil.ptx;

/** The shapes of statement that begin with a directive. */
enum Form {
    VARIABLE,
    FUNCTION,
    /** {@code .version}, {@code .target} and {@code .address_size}. */
    HEADER,
    /** {@code .loc} and {@code .file}. */
    LOCATION,
    /** {@code @@DWARF} and {@code #line}. */
    DEBUG_LINE,
    SECTION,
    /** A known directive that runs to a semicolon. */
    TERMINATED,
    UNKNOWN;

    /** The form of the statement at the lexer, which stays where it is. */
    static Form at(Lexer lexer) {
        if (lexer.kind() == Lexer.DEBUG_LINE) {
            return DEBUG_LINE;
        }
        if (!lexer.isKeyword()) {
            throw lexer.expected("a directive");
        }
        if (lexer.is(".loc")) {
            return LOCATION;
        }
        String word = lexer.text();
        if (Declarations.linkage(word) == null) {
            return of(word);
        }
        Lexer.Mark mark = lexer.mark();
        lexer.advance();
        Form form = of(lexer.text());
        lexer.reset(mark);
        return form == FUNCTION ? FUNCTION : VARIABLE;
    }

    private static Form of(String word) {
        return switch (word) {
            case ".entry", ".func" -> FUNCTION;
            case ".version", ".target", ".address_size" -> HEADER;
            case ".file" -> LOCATION;
            case ".section" -> SECTION;
            case ".pragma", ".alias" -> TERMINATED;
            default -> Declarations.space(word) == null ? UNKNOWN : VARIABLE;
        };
    }
}
