package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What each function has to know of the names outside it. */
final class ModuleNames {
    private final NameTable<byte[]> newNames = new NameTable<>();
    private final NameTable<Boolean> taken = new NameTable<>();
    private final NameTable<Boolean> inKeptData = new NameTable<>();
    private final NameTable<Boolean> inDroppedData = new NameTable<>();
    private boolean anyLikeRegister;
    private int leadingDollars;

    ModuleNames(byte[] text, Outline outline, Map<String, String> renamed, boolean strip) {
        for (String name : outline.symbols.keySet()) {
            add(name, renamed.getOrDefault(name, name));
        }
        for (String name : outline.fixedNames.keySet()) {
            add(name, name);
        }
        collect(text, outline.otherData, inKeptData);
        collect(text, outline.debugData, strip ? inDroppedData : inKeptData);
    }

    static int leadingDollars(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to && bytes[at] == '$') {
            at++;
        }
        return at - from;
    }

    /** The most dollar signs that any module-level name of the output starts with. */
    int leadingDollars() {
        return leadingDollars;
    }

    boolean anyLikeRegister() {
        return anyLikeRegister;
    }

    /** Null unless the name is declared at module level. */
    byte @Nullable [] newName(byte[] bytes, int from, int to) {
        return newNames.get(bytes, from, to);
    }

    boolean isTaken(byte[] bytes, int from, int to) {
        return taken.get(bytes, from, to) != null;
    }

    boolean isInKeptData(byte[] bytes, int from, int to) {
        return !inKeptData.isEmpty() && inKeptData.get(bytes, from, to) != null;
    }

    boolean isInDroppedData(byte[] bytes, int from, int to) {
        return !inDroppedData.isEmpty() && inDroppedData.get(bytes, from, to) != null;
    }

    private void add(String name, String newName) {
        byte[] bytes = newName.getBytes(US_ASCII);
        newNames.put(name, bytes);
        taken.put(newName, true);
        anyLikeRegister |= name.startsWith("%");
        leadingDollars = Math.max(leadingDollars, leadingDollars(bytes, 0, bytes.length));
    }

    private static void collect(byte[] text, List<Outline.Span> spans, NameTable<Boolean> into) {
        Lexer lexer = new Lexer(text);
        for (Outline.Span span : spans) {
            for (lexer.reset(span.first()); lexer.start() < span.end(); lexer.advance()) {
                if (lexer.kind() == Lexer.NAME) {
                    into.put(text, lexer.start(), lexer.end(), true);
                }
            }
        }
    }
}
