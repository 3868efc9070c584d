package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Reads and writes the byte arrays that hold text. */
final class Texts {
    /** A text is padded out to its array's size, so that size has to be bounded. */
    private static final int LARGEST_ARRAY = 1 << 24;

    record Found(Outline.Initialised array, String text) {}

    private Texts() {}

    /** By variable name, in the module's order. */
    static Map<String, Found> find(byte[] module, Outline outline) {
        Lexer lexer = new Lexer(module);
        Map<String, Found> found = new LinkedHashMap<>();
        for (Outline.Initialised array : outline.initialised) {
            Variable variable = array.variable();
            if ((variable.type().equals("b8") || variable.type().equals("u8"))
                    && variable.lanes() == 1
                    && variable.dimensions().size() == 1
                    && array.size() <= LARGEST_ARRAY) {
                lexer.reset(array.initialiser().first());
                String text = read(lexer, array.size());
                if (text != null) {
                    found.put(variable.name(), new Found(array, text));
                }
            }
        }
        return found;
    }

    static String initialiser(byte[] text, long size) {
        StringJoiner elements = new StringJoiner(",", "{", "}");
        for (int i = 0; i < size; i++) {
            elements.add(i < text.length ? Integer.toString(text[i] & 0xff) : "0");
        }
        return elements.toString();
    }

    /** Gives up at the first byte that is not text, so a large table costs nothing. */
    private static @Nullable String read(Lexer lexer, long size) {
        if (!lexer.accept('{')) {
            return null;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        boolean ended = false;
        do {
            if (lexer.kind() != Lexer.NUMBER || !(Literals.read(lexer) instanceof Operand.Int element)) {
                return null;
            }
            if (element.value() == 0) {
                ended = true;
            } else if (ended || !isPrintable(element.value())) {
                return null;
            } else {
                bytes.write((int) element.value());
            }
            lexer.advance();
        } while (lexer.accept(','));
        String text = bytes.toString(UTF_8);
        boolean malformed = text.indexOf(0xfffd) >= 0;
        return lexer.kind() != '}' || text.isEmpty() || bytes.size() >= size || malformed ? null : text;
    }

    private static boolean isPrintable(long b) {
        return (b >= ' ' && b <= 0xff && b != 0x7f) || b == '\n' || b == '\r' || b == '\t';
    }
}
