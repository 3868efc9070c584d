package dev.kernelveil.protect.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kernelveil.formats.text.SourcePath;
import dev.kernelveil.protect.names.NamePolicy;
import dev.kernelveil.ptx.PtxText;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** The source paths and function signatures in device data: which are replaced, by what, and which stay. */
public final class SourceTexts {

    private final NamePolicy names;
    private final Set<String> stripped = ConcurrentHashMap.newKeySet();
    private final Set<String> remaining = ConcurrentHashMap.newKeySet();

    public SourceTexts(NamePolicy names) {
        this.names = names;
    }

    /** With one char for each byte, as the same text has in a cubin. */
    public static String bytesOf(PtxText text) {
        return new String(text.text().getBytes(UTF_8), ISO_8859_1);
    }

    /** One use outside an assert, in any image, outweighs the others. */
    static void addProofs(OpenImage image, Map<String, Boolean> proofs) {
        if (image instanceof OpenImage.OfPtx ptx) {
            for (PtxText text : ptx.editor().texts()) {
                proofs.merge(bytesOf(text), text.onlyAssertPlace(), Boolean::logicalAnd);
            }
        }
    }

    /** Without PTX to prove it, this is told from the compiler's name for the variable and the shape of the text. */
    static boolean isMadeForAsserts(String variable, String text) {
        if (variable.contains("__PRETTY_FUNCTION__")
                || variable.contains("__func__")
                || variable.contains("__FUNCTION__")) {
            return true;
        }
        boolean literal = variable.startsWith("$str") || variable.startsWith("_$_str");
        return variable.startsWith("__unnamed_") ? isSignature(text) : literal && SourcePath.isOne(text);
    }

    private static boolean isSignature(String text) {
        return text.indexOf('(') > 0 && text.indexOf(')') > text.indexOf('(') && !text.contains("%");
    }

    Optional<String> replacementFor(String variable, String text, boolean onlyAssertsUseIt) {
        if (onlyAssertsUseIt && !names.isAskedFor(text)) {
            stripped.add(text);
            return Optional.of(names.aliases().standInFor(text));
        }
        if (onlyAssertsUseIt || isMadeForAsserts(variable, text)) {
            remaining.add(text);
        }
        return Optional.empty();
    }

    void noteStripped(String sourceNames) {
        if (!sourceNames.isBlank()) {
            stripped.add(sourceNames.strip());
        }
    }

    public SortedSet<String> stripped() {
        SortedSet<String> gone = new TreeSet<>(stripped);
        gone.removeAll(remaining);
        return gone;
    }

    public SortedSet<String> remaining() {
        return new TreeSet<>(remaining);
    }
}
