package dev.kernelveil.audit.image;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.cubin.CubinName;
import dev.kernelveil.formats.cubin.DeviceSymbol;
import dev.kernelveil.formats.cubin.Sass;
import dev.kernelveil.formats.cubin.VariableUsers;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.LineTables;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.formats.scan.GpuCode;
import dev.kernelveil.formats.text.Display;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

public final class CubinReading implements Reading {
    private static final String PTX_TEXT = ".nv_debug_ptx_txt";

    /** Every cubin has .debug_frame, which only says how to unwind its stack. */
    private static final Set<String> TELLING_SECTIONS = Set.of(".debug_line", ".debug_info", ".nv_debug_line_sass");

    private final GpuCode code;
    private final String where;
    private final Cubin cubin;
    private final List<Code> functions = new ArrayList<>();
    private final List<String> names = new ArrayList<>();
    private final List<Table> tables = new ArrayList<>();

    CubinReading(GpuCode code) {
        this.code = code;
        where = code.describe();
        cubin = Cubin.read(code.contentBriefly());
        for (DeviceSymbol symbol : cubin.deviceSymbols()) {
            boolean label = symbol.kind() == DeviceSymbol.Kind.OTHER && symbol.size() == 0;
            if (!symbol.defined() || label) {
                continue;
            }
            // A kernel's private copy of a function is named after both.
            CubinName.renameSymbol(symbol.name(), name -> {
                names.add(name);
                return name;
            });
            if (symbol.kind() == DeviceSymbol.Kind.KERNEL
                    || (symbol.kind() == DeviceSymbol.Kind.FUNCTION
                            && !symbol.name().startsWith("$"))) {
                functions.add(new Code(symbol.name(), symbol.kind() == DeviceSymbol.Kind.KERNEL, symbol.size()));
            }
        }
        for (Symbol symbol : cubin.symbols()) {
            if (symbol.size() > 0 && symbol.size() <= Table.LARGEST && symbol.type() != Symbol.FUNCTION) {
                cubin.initialBytes(symbol).ifPresent(bytes -> tables.add(new Table(symbol.name(), bytes)));
            }
        }
    }

    @Override
    public GpuCode code() {
        return code;
    }

    @Override
    public String where() {
        return where;
    }

    @Override
    public List<Code> functions() {
        return functions;
    }

    @Override
    public List<String> names() {
        return names;
    }

    @Override
    public boolean refersTo(String symbol) {
        return symbolNamed(symbol).isPresent();
    }

    private Optional<Symbol> symbolNamed(String name) {
        for (Symbol symbol : cubin.symbols()) {
            if (symbol.name().equals(name)) {
                return Optional.of(symbol);
            }
        }
        return Optional.empty();
    }

    @Override
    public List<Table> tables() {
        return tables;
    }

    @Override
    public Optional<Bytes> variable(String name) {
        return symbolNamed(name)
                .flatMap(cubin::initialBytes)
                .or(() -> cubin.deviceSymbols().stream()
                        .filter(symbol -> symbol.name().equals(name)
                                && symbol.canBeLookedUp()
                                && symbol.kind() != DeviceSymbol.Kind.KERNEL)
                        .findFirst()
                        .map(symbol -> Bytes.zeros(symbol.size())));
    }

    @Override
    public List<String> usersOf(String name) {
        return symbolNamed(name)
                .map(symbol -> List.copyOf(VariableUsers.of(cubin, symbol)))
                .orElse(List.of());
    }

    /** Whether the same module is also there as PTX, in which far more can be told about a variable's use. */
    public boolean hasPtxBesideIt() {
        return code instanceof GpuCode.Cuda cuda
                && cuda.carrier().images().stream().anyMatch(image -> image.kind() == ImageKind.PTX);
    }

    /** The PTX that -lineinfo and -G put inside the cubin, with a NUL after each line; or nothing. */
    public Bytes embeddedPtx() {
        for (Section section : cubin.elf().sections()) {
            if (section.name().startsWith(PTX_TEXT)) {
                return cubin.elf().content(section);
            }
        }
        return Bytes.EMPTY;
    }

    @Override
    public List<String> sourcePaths() {
        List<String> paths = new ArrayList<>(EntryHeaders.sourcePaths(code));
        for (String path : LineTables.pathsIn(cubin.elf())) {
            paths.add(Display.decoded(path));
        }
        return paths;
    }

    @Override
    public List<String> debugData() {
        return debugSections(cubin.elf());
    }

    static List<String> debugSections(ElfFile elf) {
        List<String> found = new ArrayList<>();
        for (Section section : elf.sections()) {
            if (section.hasContent() && section.name().length() < 20 && TELLING_SECTIONS.contains(section.name())) {
                found.add(section.name());
            }
        }
        return found;
    }

    @Override
    public List<String> commandLines() {
        List<String> lines = new ArrayList<>();
        for (Section section : cubin.elf().sections()) {
            if (Cubin.isToolInfo(section)) {
                for (String text : cubin.elf().content(section).strings()) {
                    // The note's other strings are the tool's name and version.
                    if (text.length() > 2 && text.stripLeading().startsWith("-")) {
                        lines.add(Display.decoded(text).strip());
                    }
                }
            }
        }
        return lines;
    }

    @Override
    public Optional<Graph> graph(String function) {
        Arch arch = Cubin.archOf(cubin.elf().bytes());
        return cubin.elf()
                .section(VariableUsers.CODE_PREFIX + function)
                .filter(_ -> Sass.canDecode(arch))
                .map(section -> Graph.of(cubin.elf().content(section), arch));
    }
}
