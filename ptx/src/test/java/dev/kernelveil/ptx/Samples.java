package dev.kernelveil.ptx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The PTX that the tests share, and the edit that {@code protect} makes to it. */
final class Samples {
    static final String HEADER = ".version 8.7\n.target sm_90\n.address_size 64\n";

    private Samples() {}

    static List<String> names() {
        return List.of("features-plain", "features-debug", "features-rdc", "corners", "triton-style");
    }

    static byte[] read(String name) {
        try (InputStream in = Samples.class.getResourceAsStream(name + ".ptx")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static byte[] module(String statements) {
        return (HEADER + statements).getBytes(UTF_8);
    }

    static String string(byte[] text) {
        return new String(text, UTF_8);
    }

    static String alias(String name) {
        return "s" + Integer.toUnsignedString(name.hashCode());
    }

    static void renameDefined(PtxEditor editor) {
        Set<String> defined = editor.symbols().stream()
                .filter(PtxSymbol::defined)
                .map(PtxSymbol::name)
                .collect(Collectors.toSet());
        editor.rename(name -> defined.contains(name) ? alias(name) : name);
    }

    static byte[] renamedAndStripped(byte[] text) {
        PtxEditor editor = PtxEditor.of(text);
        renameDefined(editor);
        editor.stripDebug();
        return editor.write();
    }
}
