package dev.kernelveil.launch;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.archive.Place;
import dev.kernelveil.formats.archive.Walker;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Inventory;
import dev.kernelveil.formats.scan.Scanner;
import dev.kernelveil.ptx.PtxEditor;
import dev.kernelveil.ptx.PtxModule;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A kernel, taken out of whatever file holds it. Nothing is unsealed.
 *
 * @param place the file and the image, for messages
 * @param content PTX text or a cubin
 * @param variables the names of the image's device variables
 */
public record Lifted(String place, ImageKind kind, Bytes content, String kernel, List<String> variables) {
    /**
     * Finds the kernel that {@link Kernels#choose} takes {@code wanted} to mean.
     *
     * @param usable which images can be run; of those in one fatbin, a cubin goes before PTX and a newer before an older
     * @param needed says in words what is usable
     */
    public static Lifted from(Path file, @Nullable String wanted, Predicate<Image> usable, String needed) {
        Finder finder = new Finder(wanted, usable);
        if (file.toString().endsWith(".ptx") && Files.isRegularFile(file)) {
            try (MappedFile text = MappedFile.open(file)) {
                finder.open(file.toString(), ImageKind.PTX, text.bytes());
            }
        } else {
            new Walker(new Scanner(List.of()), finder).walk(file);
        }
        return BadInputException.naming(file, () -> {
            if (finder.opened == 0) {
                throw new BadInputException(
                        !finder.problems.isEmpty()
                                ? finder.problems.getFirst()
                                : finder.passedOver.isEmpty()
                                        ? "holds no CUDA code that can be read"
                                        : "holds no " + needed + ", only " + String.join(", ", finder.passedOver));
            }
            return Objects.requireNonNull(finder.found.get(Kernels.choose("kernel", finder.kernels, wanted)));
        });
    }

    public static Lifted ptxFrom(Path file, @Nullable String wanted) {
        return from(file, wanted, image -> image.kind() == ImageKind.PTX, "PTX");
    }

    public PtxModule module() {
        return PtxModule.parse(content.array());
    }

    public String variable(String wanted) {
        return Kernels.choose("variable", variables, wanted);
    }

    private static final class Finder implements Walker.Visitor {
        private final @Nullable String wanted;
        private final Predicate<Image> usable;
        private final Set<String> kernels = new LinkedHashSet<>();
        private final Map<String, Lifted> found = new HashMap<>();
        private final Set<String> passedOver = new TreeSet<>();
        private final List<String> problems = new ArrayList<>();
        private int opened;

        Finder(@Nullable String wanted, Predicate<Image> usable) {
            this.wanted = wanted;
            this.usable = usable;
        }

        @Override
        public void file(Place place, Bytes bytes, Inventory inventory) {
            problems.addAll(inventory.damage());
            for (Carrier carrier : inventory.carriers()) {
                carrier.images().forEach(image -> passedOver.add(image.describe()));
                carrier.images().stream()
                        .filter(usable)
                        .max(Comparator.<Image, ImageKind>comparing(Image::kind).thenComparing(Image::arch))
                        .ifPresent(image -> open(
                                place + ": " + carrier.describe() + ": " + image.describe(),
                                image.kind(),
                                image.content()));
            }
        }

        @Override
        public void unread(Place place, String reason) {
            problems.add(reason);
        }

        void open(String place, ImageKind kind, Bytes content) {
            opened++;
            List<DeviceSymbol> symbols = BadInputException.naming(
                    place,
                    () -> kind == ImageKind.CUBIN
                            ? Cubin.read(content).deviceSymbols()
                            : PtxEditor.of(content.array()).deviceSymbols());
            List<String> variables = symbols.stream()
                    .filter(symbol -> symbol.canBeLookedUp() && symbol.kind() != DeviceSymbol.Kind.KERNEL)
                    .map(DeviceSymbol::name)
                    .toList();
            Bytes copy = null;
            for (DeviceSymbol symbol : symbols) {
                if (symbol.defined()
                        && symbol.kind() == DeviceSymbol.Kind.KERNEL
                        && kernels.add(symbol.name())
                        && (wanted == null ? found.isEmpty() : Kernels.means(wanted, symbol.name()))) {
                    copy = copy == null ? content.copy() : copy;
                    found.put(symbol.name(), new Lifted(place, kind, copy, symbol.name(), variables));
                }
            }
        }
    }
}
