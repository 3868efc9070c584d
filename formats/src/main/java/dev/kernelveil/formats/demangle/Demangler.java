package dev.kernelveil.formats.demangle;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns names mangled under the Itanium C++ ABI back into C++, in the notation of NVIDIA's {@code cu++filt}.
 *
 * <p>That notation has its oddities, which are kept so that users can compare and search across the two tools: template
 * parameters stay {@code T1}, {@code T2}, literals carry a cast, and operands get no parentheses. Valid names that
 * {@code cu++filt} rejects, such as GCC's {@code _ZL3foov} and {@code _Z3foov.cold}, are printed in the same notation.
 *
 * <p>Names come from untrusted files. One that is longer than 2^18 characters, nests deeper than 256 levels, or would
 * take more than 2^20 characters or steps to print counts as not understood. Safe to call from any thread.
 */
public final class Demangler {
    private static final int MAX_LENGTH = 1 << 18;

    private Demangler() {}

    /** The declaration that {@code name} stands for, or {@code name} itself if it is not mangled or not understood. */
    public static String demangle(String name) {
        Node symbol = parse(name);
        try {
            return symbol == null ? name : Printer.declaration(symbol);
        } catch (NotUnderstood tooLarge) {
            return name;
        }
    }

    /**
     * The scopes and identifier alone, such as {@code ns::Outer::kernel}: no template arguments, ABI tags, return type
     * or parameters. An anonymous namespace reads {@code <unnamed>}. A vtable, thunk or guard variable gives the name of
     * what it belongs to, and a kernel's private copy of a function that function's. Empty if {@code name} is not
     * mangled or not understood.
     */
    public static Optional<String> qualifiedName(String name) {
        Node symbol = parse(name);
        try {
            return symbol == null ? Optional.empty() : Optional.of(Printer.qualifiedName(symbol));
        } catch (NotUnderstood tooLarge) {
            return Optional.empty();
        }
    }

    private static @Nullable Node parse(String name) {
        int start = Symbols.startOfMangling(name);
        if (start < 0 || name.length() > MAX_LENGTH) {
            return null;
        }
        Node symbol = parse(new Cursor(name, start, Cursor.Dialect.STANDARD));
        if (symbol == null && name.contains("sr")) {
            return parse(new Cursor(name, start, Cursor.Dialect.GCC));
        }
        return symbol;
    }

    private static @Nullable Node parse(Cursor in) {
        try {
            return Symbols.read(in);
        } catch (NotUnderstood malformed) {
            return null;
        }
    }
}
