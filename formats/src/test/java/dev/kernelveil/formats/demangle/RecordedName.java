package dev.kernelveil.formats.demangle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** A mangled name and what cu++filt printed for it. */
record RecordedName(String mangled, String demangled) {
    static List<RecordedName> in(String resource) throws IOException {
        try (InputStream lines = RecordedName.class.getResourceAsStream(resource)) {
            return new String(lines.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> line.split("\t", 2))
                    .map(columns -> new RecordedName(columns[0], columns[1]))
                    .toList();
        }
    }
}
