package dev.kernelveil.cli;

import static dev.kernelveil.formats.text.Display.count;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.text.Display;
import dev.kernelveil.formats.text.Json;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.licensing.Copies;
import dev.kernelveil.licensing.Store;
import dev.kernelveil.protect.Progress;
import dev.kernelveil.protect.ProtectOptions;
import dev.kernelveil.protect.ProtectReport;
import dev.kernelveil.protect.Protector;
import dev.kernelveil.protect.watermark.CustomerIds;
import dev.kernelveil.protect.watermark.Mark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Makes one copy for each customer, records them in the vendor's store, and reports what they carry. */
final class MarkedCopies {
    private static final String PLACEHOLDER = "{customer}";
    private static final String NOT_IN_FILE_NAMES = "/\\:*?\"<>|";
    private static final long LARGEST_HASHED = 100_000_000;

    private record Made(Path output, Mark mark) {}

    private final List<String> customers;
    private final Terminal terminal;
    private final List<Made> made = new ArrayList<>();

    /** Refuses before a secret is made that would be lost. */
    MarkedCopies(List<String> customers, Terminal terminal) {
        this.customers = customers;
        this.terminal = terminal;
        if (!customers.isEmpty()) {
            Store.lastingSecrets(terminal.environment());
        }
    }

    /** Where the copies go. */
    List<Path> outputs(Path output) {
        return customers.isEmpty()
                ? List.of(output)
                : customers.stream().map(customer -> pathFor(customer, output)).toList();
    }

    /** Returns the first copy's report, since the others differ only in their marks. With no customers, it is unmarked. */
    ProtectReport protect(Path input, Path output, ProtectOptions options, VendorSecret secret, Progress progress) {
        if (customers.isEmpty()) {
            return Protector.protect(input, output, options, secret, progress);
        }
        if (customers.size() > 1 && !output.toString().contains(PLACEHOLDER)) {
            throw new BadInputException(output + ": would be written for " + customers.size() + " customers; put "
                    + PLACEHOLDER + " into it, as in -o 'dist/" + PLACEHOLDER + "/" + output.getFileName() + "'");
        }
        List<Path> outputs = outputs(output);
        ProtectReport first = null;
        try (Opening store = new Opening()) {
            for (int i = 0; i < customers.size(); i++) {
                Optional<String> customer = Optional.of(customers.get(i));
                ProtectOptions marking = options.with(choices -> choices.customer = customer);
                ProtectReport report = Protector.protect(input, outputs.get(i), marking, secret, (done, total) -> {
                    // No copy is finished before it is sure that it can be recorded.
                    store.await();
                    progress.update(made.size() * total + done, customers.size() * total);
                });
                record(store.await(), outputs.get(i), report.mark().orElseThrow());
                first = Objects.requireNonNullElse(first, report);
            }
        }
        return Objects.requireNonNull(first);
    }

    /** Opening the store takes a tenth as long as protecting a small file, so it goes on meanwhile. */
    private final class Opening implements AutoCloseable {
        private final Parallel.Job<Store> job = Parallel.start(MarkedCopies.this::open);
        private @Nullable Store store;

        synchronized Store await() {
            if (store == null) {
                store = job.result();
            }
            return store;
        }

        @Override
        public void close() {
            try {
                await().close();
            } catch (BadInputException _) {
                // This failure, or an earlier one, is on its way to the user already.
            }
        }
    }

    private static Path pathFor(String customer, Path output) {
        if (output.toString().contains(PLACEHOLDER)
                && (customer.startsWith(".") || customer.chars().anyMatch(c -> NOT_IN_FILE_NAMES.indexOf(c) >= 0))) {
            throw new BadInputException("the id '" + customer + "' cannot stand for " + PLACEHOLDER
                    + " in a path; mark that customer's copy in a call of its own");
        }
        return Path.of(output.toString().replace(PLACEHOLDER, customer));
    }

    /** The store, once it is sure that none of these customers would share a mark with another. */
    Store open() {
        Store store = Store.open(terminal.environment());
        try {
            Map<String, String> byKey = new HashMap<>();
            customers.forEach(id -> requireSame(id, byKey.putIfAbsent(CustomerIds.key(id), id)));
            store.customers().ids().forEach(known -> requireSame(known, byKey.get(CustomerIds.key(known))));
            return store;
        } catch (BadInputException e) {
            store.close();
            throw e;
        }
    }

    private static void requireSame(String id, @Nullable String other) {
        if (other != null && !other.equals(id)) {
            throw new BadInputException("the customers '" + other + "' and '" + id
                    + "' differ only in letter case, and would get the same mark; use one spelling, or another id");
        }
    }

    void record(Store store, Path output, Mark mark) {
        String file = output.toAbsolutePath().normalize().toString();
        store.copies().add(List.of(new Copies.Copy(mark.customer(), file, sha256(output), mark.bits(), Instant.now())));
        made.add(new Made(output, mark));
    }

    /** Empty for a folder, and for a file so large that reading it again would double the cost of marking. */
    private static String sha256(Path path) {
        if (!Files.isRegularFile(path)) {
            return "";
        }
        try (MappedFile file = MappedFile.open(path)) {
            return file.bytes().size() > LARGEST_HASHED
                    ? ""
                    : HexFormat.of().formatHex(file.bytes().sha256());
        }
    }

    static String describe(Mark mark) {
        return "%d bits, which withstand %s; %d of %s can be traced alone%s"
                .formatted(
                        mark.bits(),
                        mark.colluders() < 2 ? "no mixing of copies" : mark.colluders() + " colluders",
                        mark.tellingImages(),
                        count(mark.images(), "marked image"),
                        mark.unmarked() == 0 ? "" : "; " + count(mark.unmarked(), "module") + " could not be marked");
    }

    void print() {
        for (Made copy : made) {
            terminal.out()
                    .println(Display.printable("Marked " + copy.output + " for " + copy.mark.customer() + ": "
                            + describe(copy.mark) + "."));
        }
    }

    void addTo(JsonGenerator json) {
        if (!made.isEmpty()) {
            Json.objects(json, "copies", made, copy -> {
                json.writeStringProperty("customer", copy.mark.customer());
                json.writeStringProperty("output", copy.output.toString());
                json.writeNumberProperty("bits", copy.mark.bits());
                json.writeNumberProperty("colluders", copy.mark.colluders());
                json.writeNumberProperty("markedImages", copy.mark.images());
                json.writeNumberProperty("imagesTraceableAlone", copy.mark.tellingImages());
                json.writeNumberProperty("unmarkedModules", copy.mark.unmarked());
            });
        }
    }
}
