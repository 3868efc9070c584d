package dev.kernelveil.cli;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.formats.scan.Scanner;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.formats.text.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JsonGenerator;

@Command(
        description = "Lists the GPU code in a file, folder or archive, one row for each image.",
        footer = {"", "Example:", "  kernelveil list libsdk.so"})
final class ListCommand implements Callable<Integer> {
    enum Format {
        TEXT,
        JSON
    }

    /** What is left of an image once its file is closed. {@code fatbin} counts from 1 in each file; 0 is none. */
    private record Row(
            String file, String kind, String arch, long size, long stored, String codec, long offset, int fatbin) {}

    @Parameters(paramLabel = "IN")
    private Path input = Path.of("");

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default) or json.")
    private Format format = Format.TEXT;

    private final Terminal terminal;
    private final List<Row> images = new ArrayList<>();
    private final List<Row> packed = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();
    private long fatbins;

    ListCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Walker.Visitor visitor = new Walker.Visitor() {
            @Override
            public void file(Place place, Bytes bytes, Inventory inventory) {
                add(place, inventory);
            }

            @Override
            public void unread(Place place, String reason) {
                problems.add(place + ": " + reason);
            }
        };
        new Walker(new Scanner(List.of()), visitor).walk(input);
        if (format == Format.JSON) {
            printJson();
        } else if (problems.isEmpty() || !images.isEmpty() || !packed.isEmpty()) {
            printText();
        }
        return terminal.failIfAny(problems);
    }

    private void add(Place place, Inventory inventory) {
        fatbins += inventory.fatbinCount();
        int fatbin = 0;
        long fatbinOffset = -1;
        for (GpuCode code : inventory.code()) {
            boolean inFatbin = code instanceof GpuCode.Cuda cuda && cuda.carrier() instanceof Carrier.OfFatbin;
            if (inFatbin && code.offset() != fatbinOffset) {
                fatbin++;
                fatbinOffset = code.offset();
            }
            String codec = code.codec().name().toLowerCase(Locale.ROOT);
            Row row = new Row(
                    place.path(),
                    code.kind().label(),
                    code.arch(),
                    code.size(),
                    code.storedSize(),
                    codec,
                    code.offset(),
                    inFatbin ? fatbin : 0);
            (code instanceof GpuCode.Packed ? packed : images).add(row);
        }
    }

    private void printJson() {
        Json.printObject(terminal.out(), json -> {
            json.writeNumberProperty("fatbins", fatbins);
            Json.objects(json, "images", images, row -> properties(json, row));
            Json.objects(json, "packed", packed, row -> properties(json, row));
            Json.strings(json, "unread", problems);
        });
    }

    private static void properties(JsonGenerator json, Row row) {
        json.writeStringProperty("kind", row.kind);
        json.writeStringProperty("arch", row.arch);
        json.writeNumberProperty("size", row.size);
        json.writeNumberProperty("storedSize", row.stored);
        json.writeStringProperty("compression", row.codec);
        json.writeStringProperty("file", row.file);
        json.writeNumberProperty("offset", row.offset);
        if (row.fatbin > 0) {
            json.writeNumberProperty("fatbin", row.fatbin);
        }
    }

    private void printText() {
        if (!images.isEmpty() || !packed.isEmpty()) {
            printRow("KIND", "ARCH", "SIZE", "STORED", "CODEC", "OFFSET", "IN");
        }
        for (Row row : images) {
            printRow(row, row.fatbin == 0 ? "" : "fatbin " + row.fatbin);
        }
        for (Row row : packed) {
            printRow(row, "packed");
        }
        terminal.out()
                .println(count(images.size(), "image") + ", " + count(fatbins, "fatbin")
                        + (packed.isEmpty() ? "" : ", " + count(packed.size(), "packed cubin")));
    }

    private void printRow(Row row, String holder) {
        String file = row.file.equals(input.toString()) ? "" : Display.printable(row.file) + " ";
        printRow(
                row.kind,
                row.arch,
                Long.toString(row.size),
                Long.toString(row.stored),
                row.codec,
                "0x" + Long.toHexString(row.offset),
                file + holder);
    }

    /** Padded by hand: a Formatter would take longer than finding the images. */
    private void printRow(
            String kind, String arch, String size, String stored, String codec, String offset, String holder) {
        StringBuilder line = new StringBuilder(kind);
        padTo(line, 8).append(arch);
        padTo(line, 26 - size.length()).append(size);
        padTo(line, 37 - stored.length()).append(stored);
        padTo(line, 39).append(codec);
        padTo(line, 46).append(offset);
        terminal.out().println(padTo(line, 58).append(holder).toString().stripTrailing());
    }

    private static StringBuilder padTo(StringBuilder line, int column) {
        return line.repeat(' ', Math.max(1, column - line.length()));
    }
}
