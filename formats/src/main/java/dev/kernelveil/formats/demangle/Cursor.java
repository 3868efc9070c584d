package dev.kernelveil.formats.demangle;

import java.util.ArrayList;
import java.util.List;

/** The state of one parse: the position in the name, the nesting depth and the substitution candidates seen so far. */
final class Cursor {
    /** How the scope in a dependent name such as {@code A<T>::value} is mangled. The name does not say which. */
    enum Dialect {
        /** As a list of plain names. */
        STANDARD,
        /** As one type, whose parts are substitution candidates. */
        GCC
    }

    static final char END = '\0';
    static final int MAX_DEPTH = 256;

    /** Small enough that appending a digit, or adding an offset, cannot overflow. */
    private static final int MAX_NUMBER = 50_000_000;

    private final String name;
    private final Dialect dialect;
    private final List<Node> candidates = new ArrayList<>();
    private int position;
    private int depth;

    Cursor(String name, int position, Dialect dialect) {
        this.name = name;
        this.position = position;
        this.dialect = dialect;
    }

    static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    static boolean isIdentifierPart(char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) || c == '_' || c == '$';
    }

    Dialect dialect() {
        return dialect;
    }

    boolean atEnd() {
        return position == name.length();
    }

    boolean atDigit() {
        return isDigit(peek());
    }

    boolean at(String text) {
        return name.startsWith(text, position);
    }

    char peek() {
        return peek(0);
    }

    char peek(int ahead) {
        return position + ahead < name.length() ? name.charAt(position + ahead) : END;
    }

    /** The next two characters, which name an operator or a production, without taking them. */
    String peekCode() {
        return name.substring(position, Math.min(position + 2, name.length()));
    }

    char next() {
        require(!atEnd());
        return name.charAt(position++);
    }

    String nextCode() {
        return next(2);
    }

    String next(int length) {
        require(length <= name.length() - position);
        position += length;
        return name.substring(position - length, position);
    }

    String rest() {
        return next(name.length() - position);
    }

    boolean take(char c) {
        boolean found = peek() == c;
        if (found) {
            position++;
        }
        return found;
    }

    boolean take(String text) {
        boolean found = at(text);
        if (found) {
            position += text.length();
        }
        return found;
    }

    void expect(char c) {
        require(take(c));
    }

    void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new NotUnderstood();
        }
    }

    /** A decimal number of any size, kept as text. */
    String digits() {
        int length = 0;
        while (isDigit(peek(length))) {
            length++;
        }
        require(length > 0);
        return next(length);
    }

    String signedDigits() {
        return take('n') ? "-".concat(digits()) : digits();
    }

    int number() {
        require(atDigit());
        int value = 0;
        while (atDigit()) {
            value = value * 10 + (next() - '0');
            require(value <= MAX_NUMBER);
        }
        return value;
    }

    /** Reads {@code _}, {@code 0_}, {@code 1_} and so on as 1, 2, 3. */
    int ordinal() {
        int ordinal = atDigit() ? number() + 2 : 1;
        expect('_');
        return ordinal;
    }

    /** Reads {@code _}, {@code 0_}, ..., {@code Z_}, {@code 10_} and so on as 0, 1, ..., 36, 37. */
    int sequenceId() {
        if (take('_')) {
            return 0;
        }
        int value = 0;
        while (!take('_')) {
            char c = next();
            require(isDigit(c) || (c >= 'A' && c <= 'Z'));
            value = value * 36 + Character.digit(c, 36);
            require(value <= MAX_NUMBER);
        }
        return value + 1;
    }

    /** An identifier that is preceded by its length. */
    String identifier() {
        String identifier = next(number());
        require(!identifier.isEmpty());
        for (int i = 0; i < identifier.length(); i++) {
            require(isIdentifierPart(identifier.charAt(i)));
        }
        return identifier;
    }

    /** Numbers {@code node} as the next substitution candidate. */
    Node remember(Node node) {
        candidates.add(node);
        return node;
    }

    Node recall(int index) {
        require(index < candidates.size());
        return candidates.get(index);
    }

    /** Every cycle in the grammar passes through here, which bounds the stack. */
    void descend() {
        require(++depth <= MAX_DEPTH);
    }

    void ascend() {
        depth--;
    }

    Node ascend(Node result) {
        ascend();
        return result;
    }
}
