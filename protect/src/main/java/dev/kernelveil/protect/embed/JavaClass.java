package dev.kernelveil.protect.embed;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.keys.BlobFile.Frame;
import dev.kernelveil.keys.BlobFile.Spelling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A class that holds a blob, and opens it with the runtime jar. The folders below src/main/java name its package. */
record JavaClass(List<String> folders, String name) {
    private static final Set<String> RESERVED = Set.of("""
            _ abstract assert boolean break byte case catch char class const continue default do double else enum \
            extends false final finally float for goto if implements import instanceof int interface long native new \
            null package private protected public return short static strictfp super switch synchronized this throw \
            throws transient true try void volatile while""".split(" ", -1));

    static JavaClass of(Path output) {
        List<String> parts = new ArrayList<>();
        output.normalize().forEach(part -> parts.add(part.toString()));
        parts.set(parts.size() - 1, Form.stemOf(output));
        int first = parts.size() - 1;
        for (int i = 3; i < parts.size(); i++) {
            if (parts.get(i - 3).equals("src") && parts.get(i - 1).equals("java")) {
                first = i;
            }
        }
        List<String> names = parts.subList(first, parts.size());
        for (String name : names) {
            if (!name.matches("[A-Za-z_]\\w*") || RESERVED.contains(name)) {
                throw new BadInputException("cannot become " + output + ", since '" + name
                        + "' cannot name a Java class or package; use ASCII letters, digits and '_', and no keyword");
            }
        }
        return new JavaClass(List.copyOf(names.subList(0, names.size() - 1)), names.getLast());
    }

    String qualifiedName() {
        return folders.isEmpty() ? name : String.join(".", folders) + "." + name;
    }

    Frame frame() {
        String declaration = folders.isEmpty() ? "" : "package " + String.join(".", folders) + ";\n";
        String before = """
                %1$s
                public final class %2$s {
                    private %2$s() {}

                    /** Closing the image wipes it. */
                    public static dev.kernelveil.runtime.GpuImage unseal() {
                        return dev.kernelveil.runtime.GpuImage.unsealBase64(
                """.formatted(declaration, name);
        return Frame.around(Spelling.JAVA, before, "\"\");\n    }\n}\n");
    }
}
