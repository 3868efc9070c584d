package dev.kernelveil.audit.extract;

import dev.kernelveil.audit.image.Reading;
import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Trail;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.demangle.Demangler;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.formats.scan.Scanner;
import dev.kernelveil.ptx.ReadablePtx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes out what an outsider could take from a file, folder or archive. */
public final class Extractor implements Walker.Visitor {
    /**
     * What to write.
     *
     * @param variable if given, only this device variable's initial bytes are written, once for each distinct value
     */
    public record Request(
            Set<GpuCode.Kind> kinds,
            boolean readable,
            @Nullable String variable) {}

    /** {@code problems} has a line for each thing that could not be read. */
    public record Result(int written, List<String> problems) {}

    private record Job(GpuCode image, String name) {}

    private record Done(
            GpuCode image, List<Bytes> values, @Nullable String problem) {}

    private final Request request;
    private final Path skipped;
    private final OutputFolder folder;
    private final List<String> problems = new ArrayList<>();
    private final List<Bytes> values = new ArrayList<>();
    private int written;

    private Extractor(Request request, OutputFolder folder, Path skipped) {
        this.request = request;
        this.folder = folder;
        this.skipped = skipped;
    }

    public static Result extract(Path input, Path output, Request request) {
        if (!Files.exists(input)) {
            throw new BadInputException(input + ": cannot read: no such file or folder");
        }
        Path from = input.toAbsolutePath().normalize();
        Path to = output.toAbsolutePath().normalize();
        if (from.equals(to)) {
            throw new BadInputException(output + ": cannot write: it is the input");
        }
        try (OutputFolder folder = new OutputFolder(output)) {
            Extractor extractor = new Extractor(request, folder, to.startsWith(from) ? to : Path.of(""));
            new Walker(new Scanner(List.of()), extractor).walk(input);
            return new Result(extractor.written, extractor.problems);
        }
    }

    @Override
    public void unread(Place place, String reason) {
        problems.add(place + ": " + reason);
    }

    @Override
    public void file(Place place, Bytes bytes, Inventory inventory) {
        if (place.onDisk().toAbsolutePath().normalize().startsWith(skipped)) {
            return;
        }
        String stem = stemOf(place);
        List<Job> jobs = new ArrayList<>();
        for (GpuCode image : inventory.code()) {
            if (request.kinds.contains(image.kind())) {
                String extension = image.kind().extension();
                String arch = image.arch().isEmpty() ? "" : "." + OutputFolder.stem(image.arch());
                jobs.add(new Job(image, stem + "." + folder.next(stem, extension) + arch + "." + extension));
            }
        }
        Trail trail = new Trail(bytes);
        Parallel.stream(jobs, _ -> 0, this::run, done -> {
            trail.passed(done.image.offset());
            if (done.problem != null) {
                unread(place, done.image.describe() + ": " + done.problem);
            } else if (request.variable == null) {
                written++;
            } else {
                for (Bytes value : done.values) {
                    writeValue(request.variable, value);
                }
            }
        });
    }

    private static String stemOf(Place place) {
        String path = place.relative();
        String name = path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
        return OutputFolder.stem(name.indexOf('.') > 0 ? name.substring(0, name.indexOf('.')) : name);
    }

    private Done run(Job job) {
        Bytes content;
        try {
            if (request.variable != null) {
                return new Done(job.image, valuesIn(Reading.of(job.image), request.variable), null);
            }
            content = contentOf(job.image);
        } catch (BadInputException e) {
            return new Done(job.image, List.of(), e.getMessage());
        }
        folder.write(job.name, content);
        return new Done(job.image, List.of(), null);
    }

    private Bytes contentOf(GpuCode image) {
        Bytes content = image.contentBriefly();
        if (image.kind() != GpuCode.Kind.PTX) {
            return content;
        }
        if (request.readable) {
            return Bytes.of(ReadablePtx.of(content.array()));
        }
        long end = content.size();
        while (end > 0 && content.u8(end - 1) == 0) {
            end--;
        }
        return content.slice(0, end);
    }

    /** The name may be the symbol, or the source's name with or without its scopes. */
    private static List<Bytes> valuesIn(Reading image, String wanted) {
        String identifier = wanted.substring(wanted.lastIndexOf(':') + 1);
        return image.names().stream()
                .distinct()
                .filter(symbol -> symbol.contains(identifier))
                .filter(symbol -> symbol.equals(wanted)
                        || ("::" + Demangler.qualifiedName(symbol).orElse("")).endsWith("::" + wanted))
                .flatMap(symbol -> image.variable(symbol).stream())
                .map(Bytes::copy)
                .toList();
    }

    private void writeValue(String variable, Bytes value) {
        if (values.stream().noneMatch(value::sameAs)) {
            values.add(value);
            folder.write(OutputFolder.stem(variable) + (values.size() == 1 ? "" : "." + values.size()) + ".bin", value);
            written++;
        }
    }
}
