package dev.kernelveil.protect.embed;

import dev.kernelveil.keys.BlobFile.Frame;
import dev.kernelveil.keys.BlobFile.Spelling;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A header for C and C++ that needs no other file. */
final class CHeader {
    private static final Pattern OWN_INCLUDE = Pattern.compile("#include \"(.+)\"\n");

    private CHeader() {}

    /** Only letters, digits and single underscores get from the file's name into the code. */
    static String nameOf(Path output) {
        String name = Form.stemOf(output).replaceAll("[^A-Za-z0-9]+", "_").replaceAll("^_|_$", "");
        return name.matches("(?!kernelveil$)[A-Za-z].*") ? name : ("sealed_" + name).replaceAll("_$", "");
    }

    static Frame frame(Path output, String fileId) {
        String reader = OWN_INCLUDE
                .matcher(ReaderSource.of("reader.h"))
                .replaceAll(include -> Matcher.quoteReplacement(ReaderSource.of(include.group(1)) + "\n"));
        String name = nameOf(output);
        // The guard is the file's id, so two different headers of one name clash loudly instead of hiding each other.
        String before = """
                //
                //     kernelveil_image image = %1$s_unseal();
                //     CUresult result = cuModuleLoadData(&module, image.data);
                //     kernelveil_wipe(&image);
                //
                // clang-format off
                #ifndef KERNELVEIL_READER_1
                #define KERNELVEIL_READER_1
                %3$s#endif

                #ifndef KERNELVEIL_BLOB_%2$s
                #define KERNELVEIL_BLOB_%2$s
                static inline kernelveil_image %1$s_unseal(void) {
                    static const uint8_t blob[] = {
                """.formatted(name, fileId, reader);
        String after = """
                    };
                    return kernelveil_unseal("%s", blob, sizeof blob);
                }
                #endif
                """.formatted(name);
        return Frame.around(Spelling.C, before, after);
    }
}
