package dev.kernelveil.formats.archive;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** The list of a conda package's files, with the hashes and sizes that installers check. */
final class CondaPaths {
    static final String PATH = "info/paths.json";

    private CondaPaths() {}

    /** Replaces only the values, so that the rest keeps its bytes. */
    static Bytes updated(Bytes json, Function<String, Optional<Bytes>> changed) {
        NavigableMap<Span, String> edits = new TreeMap<>();
        Map<String, Span> values = new HashMap<>();
        String path = "";
        try (JsonParser parser = new JsonFactory().createParser(ObjectReadContext.empty(), json.array())) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token == JsonToken.END_OBJECT) {
                    changed.apply(path).ifPresent(content -> addEdits(values, content, edits));
                    values.clear();
                    path = "";
                } else if (token.isScalarValue() && parser.currentName() != null) {
                    String text = parser.getString();
                    long start =
                            parser.currentTokenLocation().getByteOffset() + (token == JsonToken.VALUE_STRING ? 1 : 0);
                    values.put(parser.currentName(), Span.of(start, text.length()));
                    path = parser.currentName().equals("_path") ? text : path;
                }
            }
        } catch (JacksonException e) {
            throw new BadInputException(PATH + ": not valid JSON: " + e.getOriginalMessage(), e);
        }
        ByteSink result = new ByteSink(json.size());
        long done = 0;
        for (Map.Entry<Span, String> edit : edits.entrySet()) {
            result.add(json.slice(new Span(done, edit.getKey().start()))).add(Bytes.of(edit.getValue()));
            done = edit.getKey().end();
        }
        return result.add(json.from(done)).bytes();
    }

    private static void addEdits(Map<String, Span> values, Bytes content, Map<Span, String> edits) {
        Span hash = values.get("sha256");
        Span size = values.get("size_in_bytes");
        if (hash != null && hash.size() > "null".length() && size != null) {
            edits.put(hash, HexFormat.of().formatHex(content.sha256()));
            edits.put(size, Long.toString(content.size()));
        }
    }
}
