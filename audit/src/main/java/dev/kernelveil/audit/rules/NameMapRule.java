package dev.kernelveil.audit.rules;

import dev.kernelveil.audit.Evidence;
import dev.kernelveil.audit.Finding;
import dev.kernelveil.audit.Rule;
import dev.kernelveil.audit.Severity;
import dev.kernelveil.audit.ShippedFile;
import dev.kernelveil.audit.image.Excerpts;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.keys.Alias;
import java.util.List;
import java.util.function.Consumer;

public record NameMapRule() implements Rule {
    private static final int HEAD = 4096;

    @Override
    public About about() {
        return new About(
                "name-map",
                Severity.HIGH,
                "A kernelveil name map",
                "Keep the file that --map writes with your debug symbols, outside the package.");
    }

    @Override
    public List<String> markers() {
        return List.of(Alias.MAP_MARKER);
    }

    @Override
    public void inspect(ShippedFile file, Consumer<Evidence> found) {
        for (long mark : file.marks(Alias.MAP_MARKER)) {
            file.textAt(mark, HEAD)
                    .lines()
                    .skip(1)
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .findFirst()
                    .filter(line -> Alias.isStandIn(line.split("\\s", 2)[0]))
                    .ifPresent(line ->
                            found.accept(Evidence.ofText("name map", Evidence.at(mark), Excerpts.of(Bytes.of(line)))));
        }
    }

    @Override
    public List<Finding> conclude(ShippedFile file, List<Evidence> evidence) {
        return one(file, "holds a name map, which undoes the renaming", evidence);
    }
}
