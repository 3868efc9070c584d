package dev.kernelveil.ptx;

import java.util.ArrayList;
import java.util.List;

/** Finds where a directive that declares nothing ends. Several have no semicolon, and line ends do not count. */
final class Directives {
    private Directives() {}

    /** Reads the {@code .version} and {@code .target} that every module starts with. */
    static List<Directive> readHeader(Lexer lexer) {
        List<Directive> header = new ArrayList<>();
        for (String name : List.of(".version", ".target")) {
            while (lexer.kind() == Lexer.DEBUG_LINE) {
                skip(lexer, Form.DEBUG_LINE);
            }
            if (!lexer.is(name)) {
                throw lexer.expected(name);
            }
            header.add(read(lexer, Form.HEADER));
        }
        return header;
    }

    static Directive read(Lexer lexer, Form form) {
        Lexer.Mark mark = lexer.mark();
        skip(lexer, form);
        return readBack(lexer, mark);
    }

    /** Reads a directive that follows a function's parameters. */
    static Directive readOfFunction(Lexer lexer) {
        if (lexer.is(".pragma")) {
            return read(lexer, Form.TERMINATED);
        }
        Lexer.Mark mark = lexer.mark();
        do {
            lexer.advance();
        } while (lexer.kind() == Lexer.NUMBER || lexer.kind() == ',' || lexer.kind() == Lexer.STRING);
        return readBack(lexer, mark);
    }

    /** Reads one data directive of a section, such as {@code .b32 .debug_loc+8}. */
    static Directive readData(Lexer lexer) {
        Lexer.Mark mark = lexer.mark();
        if (!lexer.isKeyword()) {
            throw lexer.expected("a label or data");
        }
        lexer.advance();
        do {
            lexer.accept('-');
            if (!lexer.accept(Lexer.NUMBER) && !lexer.accept(Lexer.NAME) && !lexer.accept(Lexer.DOT_WORD)) {
                throw lexer.expected("a number or a name");
            }
        } while (lexer.accept(',') || lexer.accept('+') || lexer.accept('-'));
        return readBack(lexer, mark);
    }

    /** Moves from {@code .section} to its opening brace, and returns the section's name. */
    static String enterSection(Lexer lexer) {
        lexer.advance();
        String name = lexer.isKeyword() ? lexer.take() : lexer.take(Lexer.NAME, "a section name");
        if (lexer.kind() != '{') {
            throw lexer.expected("'{'");
        }
        return name;
    }

    static boolean isDebugSection(String name) {
        return name.startsWith(".debug_") || name.startsWith(".nv_debug_");
    }

    static void skip(Lexer lexer, Form form) {
        switch (form) {
            case HEADER -> skipHeader(lexer);
            case LOCATION -> skipLocation(lexer);
            case DEBUG_LINE -> {
                do {
                    lexer.advance();
                } while (lexer.kind() != Lexer.END && !lexer.startsLine());
            }
            case SECTION -> {
                enterSection(lexer);
                lexer.skipBlock();
            }
            case TERMINATED -> {
                do {
                    lexer.advance();
                } while (lexer.kind() == Lexer.NAME || lexer.kind() == Lexer.STRING || lexer.kind() == ',');
                lexer.expect(';');
            }
            case UNKNOWN -> skipUnknown(lexer);
            case VARIABLE, FUNCTION -> throw new IllegalArgumentException(form + " is a declaration");
        }
    }

    private static void skipHeader(Lexer lexer) {
        boolean target = lexer.is(".target");
        boolean version = lexer.is(".version");
        lexer.advance();
        if (version && !lexer.text().matches("\\d{1,3}\\.\\d{1,3}")) {
            throw lexer.expected("a version, such as 8.0");
        }
        do {
            lexer.take(target ? Lexer.NAME : Lexer.NUMBER, target ? "a target" : "a number");
        } while (target && lexer.accept(','));
    }

    private static void skipLocation(Lexer lexer) {
        lexer.advance();
        while (true) {
            if (lexer.accept(',')) {
                if (lexer.is("function_name")) {
                    lexer.advance();
                }
                if (!lexer.accept(Lexer.NAME)) {
                    lexer.accept(Lexer.DOT_WORD);
                }
            } else if (!lexer.accept(Lexer.NUMBER) && !lexer.accept(Lexer.STRING) && !lexer.accept('+')) {
                return;
            }
        }
    }

    /** With no grammar to go by, a semicolon or the end of the line ends it, outside brackets and lists. */
    private static void skipUnknown(Lexer lexer) {
        int depth = 0;
        int previous = lexer.kind();
        lexer.advance();
        while (true) {
            int kind = lexer.kind();
            if (depth == 0) {
                boolean continued = !lexer.startsLine() || previous == ',' || kind == ',';
                if (lexer.accept(';') || kind == '}' || kind == Lexer.END || !continued) {
                    return;
                }
            }
            if (lexer.is(".entry") || lexer.is(".func")) {
                throw lexer.error("this function starts with an unknown directive");
            }
            if (kind == '{' || kind == '(' || kind == '[') {
                depth++;
            } else if (kind == Lexer.END || ((kind == '}' || kind == ')' || kind == ']') && --depth < 0)) {
                throw lexer.error("the brackets of this directive do not match");
            }
            previous = kind;
            lexer.advance();
        }
    }

    /** The directive between {@code mark} and the lexer's place. */
    private static Directive readBack(Lexer lexer, Lexer.Mark mark) {
        int end = lexer.start();
        lexer.reset(mark);
        String name = lexer.take();
        List<String> tokens = new ArrayList<>();
        while (lexer.start() < end) {
            tokens.add(lexer.take());
        }
        boolean terminated = !tokens.isEmpty() && tokens.getLast().equals(";");
        return new Directive(name, terminated ? tokens.subList(0, tokens.size() - 1) : tokens, terminated, mark.line());
    }
}
