package dev.kernelveil.protect.image;

import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.ptx.PtxText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Removes debug data, command lines, and the paths and signatures of device asserts.
 *
 * @param proofs for each text in the module's PTX, whether only asserts use it
 */
public record StripPass(SourceTexts texts, Map<String, Boolean> proofs) implements Pass {
    private static final Set<String> LINE_OPTIONS = Set.of("--generate-line-info", "-lineinfo");

    @Override
    public void apply(OpenImage.OfCubin cubin) {
        cubin.editor().stripDebugData();
        boolean asserts =
                cubin.symbols().stream().anyMatch(symbol -> symbol.name().equals("__assertfail"));
        for (Cubin.Text text : cubin.editor().cubin().texts()) {
            Boolean proof = proofs.get(text.text());
            boolean onlyAsserts = proof != null
                    ? proof
                    : asserts && SourceTexts.isMadeForAsserts(text.symbol().name(), text.text());
            texts.replacementFor(text.symbol().name(), text.text(), onlyAsserts)
                    .ifPresent(replacement -> cubin.editor().replaceText(text, replacement));
        }
    }

    @Override
    public void apply(OpenImage.OfPtx ptx) {
        ptx.editor().stripDebug();
        ptx.editor().keepDebugTarget();
        for (PtxText text : ptx.editor().texts()) {
            String bytes = SourceTexts.bytesOf(text);
            texts.replacementFor(text.variable(), bytes, proofs.getOrDefault(bytes, false))
                    .ifPresent(replacement -> ptx.editor().replaceText(text.variable(), replacement));
        }
    }

    FatbinEntry stripHeader(FatbinEntry entry) {
        texts.noteStripped(entry.sourceName());
        FatbinEntry stripped = entry.withoutSource();
        return entry.kind() == ImageKind.PTX ? stripped.withOptions(withoutDebug(entry.options())) : stripped;
    }

    /** -g stays: it also turns optimisation off, which decides how floating-point operations fuse. */
    public static String withoutDebug(String options) {
        List<String> words = new ArrayList<>(List.of(options.split(" ", -1)));
        words.removeIf(LINE_OPTIONS::contains);
        return String.join(" ", words);
    }
}
