package dev.kernelveil.protect;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.archive.StaticLibrary;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Carriers;
import dev.kernelveil.keys.Label;
import dev.kernelveil.keys.VendorSecret;
import dev.kernelveil.protect.image.OpenImage;
import dev.kernelveil.protect.names.Aliases;
import dev.kernelveil.protect.names.NameMap;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Finds out what the aliases in a log stand for. */
public final class Retracer {
    private Retracer() {}

    /** Reads a map, or works one out from the original file, for which alone the secret is needed. */
    public static NameMap load(Path originalOrMap, Supplier<VendorSecret> secret) {
        try (MappedFile file = MappedFile.open(originalOrMap)) {
            Bytes bytes = file.bytes();
            return BadInputException.naming(
                    originalOrMap, () -> NameMap.isMap(bytes) ? NameMap.parse(bytes) : mapOf(bytes, secret));
        }
    }

    private static NameMap mapOf(Bytes bytes, Supplier<VendorSecret> secret) {
        List<String> hostNames = new ArrayList<>();
        if (Label.of(bytes).isPresent()) {
            throw new BadInputException("is protected, and no longer knows the names; give the original or its map");
        }
        List<Bytes> files = StaticLibrary.isStaticLibrary(bytes)
                ? StaticLibrary.read(bytes).members().stream()
                        .map(StaticLibrary.Member::content)
                        .toList()
                : List.of(bytes);
        files.stream()
                .filter(ElfFile::isElf)
                .forEach(file -> ElfFile.read(file)
                        .symbolsOfType(Section.SYMTAB)
                        .forEach(symbol -> hostNames.add(symbol.name())));
        List<Carrier> carriers = Carriers.in(bytes);
        if (carriers.isEmpty()) {
            throw new BadInputException("is neither a name map nor a file with CUDA code");
        }
        Aliases aliases = new Aliases(secret.get());
        hostNames.forEach(aliases::of);
        Parallel.map(carriers, carrier -> {
            for (Image image : carrier.images()) {
                addNames(image, carrier, aliases);
            }
            return carrier;
        });
        return new NameMap(aliases.originals());
    }

    private static void addNames(Image image, Carrier carrier, Aliases aliases) {
        try {
            OpenImage open = OpenImage.of(image);
            open.sourceNames().forEach(aliases::of);
            open.texts().forEach(aliases::standInFor);
        } catch (BadInputException e) {
            // Embedded text that does not parse was not renamed either.
            if (carrier instanceof Carrier.OfFatbin) {
                throw e.within(carrier.describe());
            }
        }
    }
}
