package dev.kernelveil.formats.demangle;

import org.jspecify.annotations.Nullable;

/** An operator, with the number of operands that follow its code in an expression. */
record Operator(String spelling, int operands) {
    /** For operators whose operands have a grammar of their own. */
    static final int IRREGULAR = 0;

    static Operator read(Cursor in) {
        Operator operator = peek(in);
        if (operator == null) {
            throw new NotUnderstood();
        }
        in.nextCode();
        return operator;
    }

    static @Nullable Operator peek(Cursor in) {
        return switch (in.peekCode()) {
            case "nw" -> new Operator("new ", IRREGULAR);
            case "na" -> new Operator("new[] ", IRREGULAR);
            case "cl" -> new Operator("()", IRREGULAR);
            case "ix" -> new Operator("[]", IRREGULAR);
            case "pt" -> new Operator("->", IRREGULAR);
            case "qu" -> new Operator("?", IRREGULAR);
            case "dl" -> new Operator("delete ", 1);
            case "da" -> new Operator("delete[] ", 1);
            case "aw" -> new Operator("co_await", 1);
            case "ps" -> new Operator("+", 1);
            case "ng" -> new Operator("-", 1);
            case "ad" -> new Operator("&", 1);
            case "de" -> new Operator("*", 1);
            case "co" -> new Operator("~", 1);
            case "nt" -> new Operator("!", 1);
            case "pp" -> new Operator("++", 1);
            case "mm" -> new Operator("--", 1);
            case "pl" -> new Operator("+", 2);
            case "mi" -> new Operator("-", 2);
            case "ml" -> new Operator("*", 2);
            case "dv" -> new Operator("/", 2);
            case "rm" -> new Operator("%", 2);
            case "an" -> new Operator("&", 2);
            case "or" -> new Operator("|", 2);
            case "eo" -> new Operator("^", 2);
            case "ls" -> new Operator("<<", 2);
            case "rs" -> new Operator(">>", 2);
            case "aS" -> new Operator("=", 2);
            case "pL" -> new Operator("+=", 2);
            case "mI" -> new Operator("-=", 2);
            case "mL" -> new Operator("*=", 2);
            case "dV" -> new Operator("/=", 2);
            case "rM" -> new Operator("%=", 2);
            case "aN" -> new Operator("&=", 2);
            case "oR" -> new Operator("|=", 2);
            case "eO" -> new Operator("^=", 2);
            case "lS" -> new Operator("<<=", 2);
            case "rS" -> new Operator(">>=", 2);
            case "eq" -> new Operator("==", 2);
            case "ne" -> new Operator("!=", 2);
            case "lt" -> new Operator("<", 2);
            case "gt" -> new Operator(">", 2);
            case "le" -> new Operator("<=", 2);
            case "ge" -> new Operator(">=", 2);
            case "ss" -> new Operator("<=>", 2);
            case "aa" -> new Operator("&&", 2);
            case "oo" -> new Operator("||", 2);
            case "cm" -> new Operator(",", 2);
            case "pm" -> new Operator("->*", 2);
            case "ds" -> new Operator(".*", 2);
            default -> null;
        };
    }
}
