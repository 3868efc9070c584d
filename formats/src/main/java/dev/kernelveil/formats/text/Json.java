package dev.kernelveil.formats.text;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.util.Collection;
import java.util.function.Consumer;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;

/** Prints one JSON object, streamed, without the start-up cost of data binding. */
public final class Json {
    private Json() {}

    public static void printObject(PrintWriter out, Consumer<JsonGenerator> properties) {
        ObjectWriteContext indented = new ObjectWriteContext.Base() {
            @Override
            public PrettyPrinter getPrettyPrinter() {
                return new DefaultPrettyPrinter().withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE);
            }
        };
        writeObject(indented, out, properties);
        out.println();
    }

    public static String compactObject(Consumer<JsonGenerator> properties) {
        StringWriter text = new StringWriter();
        writeObject(ObjectWriteContext.empty(), text, properties);
        return text.toString();
    }

    private static void writeObject(ObjectWriteContext layout, Writer out, Consumer<JsonGenerator> properties) {
        JsonFactory factory = JsonFactory.builder()
                // Beyond ASCII lie more characters that steer a terminal.
                .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
                .build();
        try (JsonGenerator json = factory.createGenerator(layout, out)) {
            json.writeStartObject();
            properties.accept(json);
            json.writeEndObject();
        }
    }

    public static <T> void objects(JsonGenerator json, String name, Collection<T> items, Consumer<T> properties) {
        json.writeArrayPropertyStart(name);
        for (T item : items) {
            json.writeStartObject();
            properties.accept(item);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    public static void strings(JsonGenerator json, String name, Collection<String> values) {
        json.writeArrayPropertyStart(name);
        values.forEach(json::writeString);
        json.writeEndArray();
    }
}
