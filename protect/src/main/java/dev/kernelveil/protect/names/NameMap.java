package dev.kernelveil.protect.names;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.keys.Alias;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What each alias stands for. Whoever has it can undo the renaming, so it must not be shipped. */
public final class NameMap {
    private static final String VERSION = "1";
    private static final String AMBIGUOUS = "";
    private static final String BYTE_ORDER_MARK = "\357\273\277";

    private final Map<String, String> originals;
    private final Map<String, String> byStem = new HashMap<>();
    private final Map<String, String> demangled = new HashMap<>();
    private final SortedSet<String> unknown = new TreeSet<>();

    public NameMap(Map<String, String> originals) {
        this.originals = originals;
        originals.forEach((alias, name) -> byStem.merge(Aliases.stem(alias), name, (one, other) -> AMBIGUOUS));
    }

    /** What looked like aliases in the lines retraced so far, but is not in this map. */
    public SortedSet<String> unknown() {
        return unknown;
    }

    public static boolean isMap(Bytes bytes) {
        return bytes.holdsAt(0, Bytes.of(Alias.MAP_MARKER))
                || bytes.holdsAt(0, Bytes.of(BYTE_ORDER_MARK + Alias.MAP_MARKER));
    }

    public static NameMap parse(Bytes bytes) {
        List<String> lines = new String(bytes.array(), ISO_8859_1).lines().toList();
        if (!lines.getFirst().strip().endsWith(Alias.MAP_MARKER + VERSION)) {
            throw new BadInputException("was written by a newer kernelveil, in a format that this one cannot read");
        }
        Map<String, String> originals = new HashMap<>();
        for (int i = 1; i < lines.size(); i++) {
            String line = lines.get(i).strip();
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            int end = Alias.endAt(line, 0);
            if (end < Alias.SHORTEST || end == line.length() || !Character.isWhitespace(line.charAt(end))) {
                throw new BadInputException("line " + (i + 1) + ": expected an alias, a tab and a name");
            }
            originals.put(line.substring(0, end), line.substring(end).strip());
        }
        return new NameMap(originals);
    }

    public Bytes encode(String secretId) {
        StringBuilder text =
                new StringBuilder(Alias.MAP_MARKER + VERSION + "\n# Secret " + secretId + ". Do not ship this file.\n");
        new TreeMap<>(originals).forEach((alias, name) -> text.append(alias + "\t" + name + "\n"));
        return Bytes.of(text.toString());
    }

    private static boolean isWordAt(String text, int index) {
        return index >= 0
                && index < text.length()
                && (Character.isLetterOrDigit(text.charAt(index)) || text.charAt(index) == '_');
    }

    /** Puts the real names back into one line, and leaves all else as it is. */
    public String retrace(String line, boolean demangle) {
        StringBuilder result = new StringBuilder();
        int done = 0;
        int lineEnd = line.stripTrailing().length();
        boolean inQuotes = false;
        for (int at = line.indexOf(Alias.PREFIX); at >= 0; at = line.indexOf(Alias.PREFIX, Math.max(at + 1, done))) {
            int end = Alias.endAt(line, at);
            boolean full = end - at == Alias.LENGTH;
            boolean alone = !isWordAt(line, at - 1) && !isWordAt(line, end);
            String original = full || alone ? originalOf(line.substring(at, end)) : null;
            if (original != null) {
                String name = demangle ? demangled.computeIfAbsent(original, Demangler::demangle) : original;
                for (int i = done; i < at; i++) {
                    inQuotes ^= line.charAt(i) == '"';
                }
                boolean quote = !inQuotes && name.contains(",") && isCsvCell(line, at, end, end == lineEnd);
                result.append(line, done, at).append(quote ? '"' + name.replace("\"", "\"\"") + '"' : name);
                done = end;
            } else if (full && alone) {
                unknown.add(line.substring(at, end));
            }
        }
        return result.append(line, done, line.length()).toString();
    }

    /** In a marked copy, only the stem of an alias is the one in the map. */
    private @Nullable String originalOf(String alias) {
        String original = originals.getOrDefault(alias, Alias.isOne(alias) ? byStem.get(Aliases.stem(alias)) : null);
        return AMBIGUOUS.equals(original) ? null : original;
    }

    /** Profilers quote a cell only if it needs it, which an alias does not and a signature does. */
    private static boolean isCsvCell(String line, int start, int end, boolean last) {
        boolean first = start == 0;
        return (first || line.charAt(start - 1) == ',') && (last || line.charAt(end) == ',') && !(first && last);
    }
}
