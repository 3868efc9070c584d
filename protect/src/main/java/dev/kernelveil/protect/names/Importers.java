package dev.kernelveil.protect.names;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.MappedFile;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.pe.PeFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The other files that use the input's names. Of those beside the input, only imports count. Of those that the user
 * lists, any mention counts too, which covers lookups by name from code and scripts.
 */
public final class Importers implements Neighbours {
    private final Path input;
    private final boolean looksBeside;
    private final List<Path> listed = new ArrayList<>();
    private final Mentions mentions = new Mentions();
    private @Nullable Map<String, String> imports;

    public Importers(Path input, List<Path> usedBy) {
        this(input, usedBy, true);
    }

    /** What lies beside a package is not installed with it. */
    public static Importers ofPackage(Path input, List<Path> usedBy) {
        return new Importers(input, usedBy, false);
    }

    private Importers(Path input, List<Path> usedBy, boolean looksBeside) {
        this.input = input;
        this.looksBeside = looksBeside;
        for (Path path : usedBy) {
            listed.addAll(filesIn(path, Integer.MAX_VALUE));
        }
        for (Path path : listed) {
            try (MappedFile file = MappedFile.open(path)) {
                BadInputException.naming(path, () -> {
                    mentions.addLookups(nameOf(path), file.bytes());
                    mentions.addShortLookups(nameOf(path), file.bytes());
                    return path;
                });
            }
        }
    }

    private List<Path> filesIn(Path place, int depth) {
        try (Stream<Path> paths = Files.walk(place, depth, FileVisitOption.FOLLOW_LINKS)) {
            List<Path> files = new ArrayList<>();
            for (Path path : paths.filter(Files::isRegularFile).sorted().toList()) {
                if (!Files.isSameFile(path, input)) {
                    files.add(path);
                }
            }
            return files;
        } catch (IOException e) {
            throw BadInputException.cannot("read", place, e);
        } catch (UncheckedIOException e) {
            throw BadInputException.cannot("read", place, e);
        }
    }

    @Override
    public Optional<String> namerOf(String name) {
        return mentions.fileWith(name);
    }

    /** The folder is read on the first call, which a file that exports no stubs never makes. */
    @Override
    public Optional<String> importerOf(String symbol) {
        if (imports == null) {
            imports = new HashMap<>();
            for (Path path : listed) {
                readImports(path, true, imports);
            }
            for (Path path : looksBeside ? filesIn(input.toAbsolutePath().resolveSibling(""), 1) : List.<Path>of()) {
                try {
                    readImports(path, false, imports);
                } catch (BadInputException _) {
                    // What cannot be read as ELF cannot be loaded with the input either.
                }
            }
        }
        return Optional.ofNullable(imports.get(symbol)).or(() -> namerOf(symbol));
    }

    /** An object file beside the input was most likely linked into it, so it counts only if it is listed. */
    private static void readImports(Path path, boolean objectsToo, Map<String, String> imports) {
        try (MappedFile file = MappedFile.open(path)) {
            if (file.bytes().holdsAt(0, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN)) {
                ElfFile elf = ElfFile.read(file.bytes());
                boolean object = objectsToo && elf.type() == ElfFile.RELOCATABLE;
                for (Symbol symbol : elf.symbolsOfType(object ? Section.SYMTAB : Section.DYNSYM)) {
                    if (!symbol.isDefined()) {
                        imports.putIfAbsent(symbol.name(), nameOf(path));
                    }
                }
            } else if (PeFile.isPe(file.bytes())) {
                PeFile.read(file.bytes())
                        .imports()
                        .forEach(imported -> imports.putIfAbsent(imported.name(), nameOf(path)));
            }
        }
    }

    private static String nameOf(Path path) {
        return String.valueOf(path.getFileName());
    }
}
