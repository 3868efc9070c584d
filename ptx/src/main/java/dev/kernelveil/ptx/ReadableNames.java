package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.demangle.Demangler;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Replaces each mangled name in PTX text by an identifier that reads like the source's. Comments stay as they are. */
final class ReadableNames {
    static final Pattern PARAMETER = Pattern.compile("(.+)(_param_(\\d{1,4}))");

    private final Set<String> taken = new HashSet<>(Set.of("WARP_SZ", "generic"));
    private final Map<String, String> given = new HashMap<>();
    private final Map<String, Integer> uses = new HashMap<>();

    private ReadableNames() {}

    /** @param undefined the names that belong to other modules, and so have to stay */
    static byte[] apply(String printed, Set<String> undefined) {
        byte[] text = printed.getBytes(UTF_8);
        ReadableNames names = new ReadableNames();
        undefined.forEach(name -> names.given.put(name, name));
        // Opcodes count as taken too, since ptxas reserves them.
        for (Lexer lexer = new Lexer(text); lexer.kind() != Lexer.END; lexer.advance()) {
            if (lexer.kind() == Lexer.NAME && !lexer.startsWith("%")) {
                names.taken.add(lexer.text());
            }
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream(text.length);
        int copied = 0;
        for (Lexer lexer = new Lexer(text); lexer.kind() != Lexer.END; lexer.advance()) {
            if (lexer.kind() == Lexer.NAME && lexer.startsWith("_Z")) {
                out.write(text, copied, lexer.start() - copied);
                out.writeBytes(names.of(lexer.text()).getBytes(UTF_8));
                copied = lexer.end();
            }
        }
        out.write(text, copied, text.length - copied);
        return out.toByteArray();
    }

    private String of(String name) {
        String known = given.get(name);
        if (known == null) {
            Matcher parameter = PARAMETER.matcher(name);
            Optional<String> wanted = parameter.matches()
                    ? Optional.of(of(parameter.group(1)) + parameter.group(2))
                    : Demangler.qualifiedName(name).map(ReadableNames::identifier);
            known = wanted.filter(choice -> !choice.equals(name))
                    .map(this::unique)
                    .orElse(name);
            given.put(name, known);
        }
        return known;
    }

    /** A name without an underscore could be an opcode that this module happens not to use. */
    private static String identifier(String qualified) {
        String plain = qualified.replace("<unnamed>::", "").replace("::", "$").replaceAll("[^\\w$]+", "_");
        return plain.contains("_") || plain.contains("$") ? plain : "_" + plain;
    }

    private String unique(String wanted) {
        String choice = wanted;
        while (choice.length() < 2 || !taken.add(choice)) {
            choice = wanted + "_" + (uses.merge(wanted, 1, Integer::sum) + 1);
        }
        return choice;
    }
}
