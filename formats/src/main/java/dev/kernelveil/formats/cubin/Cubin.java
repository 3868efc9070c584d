package dev.kernelveil.formats.cubin;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.fatbin.Arch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The SASS and data of one module for one architecture. */
public record Cubin(ElfFile elf, List<Symbol> symbols) {
    /** From sm_100 on, a cubin holds a second, portable form of its code, with tables of its own. */
    private static final long PORTABLE_SYMTAB = 0x70000085L;

    private static final long GLOBAL_NOBITS = 0x70000007L;
    private static final long LOCAL_NOBITS = 0x70000009L;
    private static final long SHARED_NOBITS = 0x7000000aL;
    private static final long RESERVED_SHARED_NOBITS = 0x70000015L;

    private static final int TEXTURE = 10;
    private static final int SURFACE = 11;
    private static final int SAMPLER = 12;
    private static final int UNLINKED_OBJECT = 13;

    private static final int MANAGED = 0x04;
    private static final int ENTRY = 0x10;
    private static final int SPACE = 0xe0;
    private static final int SHARED_SPACE = 0x40;

    private static final long THIS_GPU_ONLY_BEFORE_CUDA_13 = 0x800;

    /** Text that the compiler laid down as device data, such as a string literal or a function's signature. */
    public record Text(Symbol symbol, long offset, String text) {}

    public static boolean isCubin(Bytes bytes) {
        return bytes.has(0, ElfFile.HEADER_BYTES)
                && bytes.holdsAt(0, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN)
                && bytes.get(ElfFile.MACHINE) == ElfFile.CUDA
                && bytes.get(ElfFile.SECTIONS_OFFSET) != 0;
    }

    public static Cubin read(Bytes bytes) {
        if (!isCubin(bytes)) {
            throw new BadInputException("damaged: it lacks the header of a 64-bit cubin");
        }
        ElfFile elf = ElfFile.read(bytes);
        for (Section section : elf.sections()) {
            if (isStored(section)) {
                bytes.slice(section.offset(), section.size());
            }
        }
        return new Cubin(elf, elf.symbolsOfType(Section.SYMTAB));
    }

    /** Unlinked cubins use section types of their own for memory that takes no room in the file. */
    public static boolean isStored(Section section) {
        long type = section.type();
        return section.hasContent()
                && type != GLOBAL_NOBITS
                && type != LOCAL_NOBITS
                && type != SHARED_NOBITS
                && type != RESERVED_SHARED_NOBITS;
    }

    public static long sizeOf(ElfFile elf) {
        long end = Math.max(elf.segmentTable().end(), elf.sectionTable().end());
        for (Section section : elf.sections()) {
            end = isStored(section) ? Math.max(end, section.offsets().end()) : end;
        }
        return end;
    }

    public static Arch archOf(Bytes header) {
        long flags = header.get(ElfFile.FLAGS);
        return header.get(ElfFile.ABI_VERSION) >= 8
                ? new Arch((int) (flags >> 8 & 0xff), "")
                : new Arch((int) (flags & 0xff), (flags & THIS_GPU_ONLY_BEFORE_CUDA_13) != 0 ? "a" : "");
    }

    public boolean needsCuda13() {
        return elf.bytes().get(ElfFile.ABI_VERSION) >= 8
                && elf.section(".note.nv.cuinfo").isPresent();
    }

    public static boolean isSymbolTable(Section section) {
        return section.type() == Section.SYMTAB || section.type() == PORTABLE_SYMTAB;
    }

    /**
     * Line tables, DWARF, embedded PTX text, and the relocations of all these. Not .debug_frame: every cubin has it, it
     * holds no names, and debuggers unwind with it.
     */
    public static boolean isDebugData(Section section) {
        String name = section.name();
        int lastDot = name.lastIndexOf('.');
        String rest = name.substring(lastDot + 1);
        if (name.contains(".nv_debug_ptx_txt")) {
            return true;
        }
        return (rest.startsWith("debug_") || rest.startsWith("nv_debug_"))
                && !rest.equals("debug_frame")
                && CubinName.ownerStart(name) < 0;
    }

    public static boolean isToolInfo(Section section) {
        return section.type() == Section.NOTE && section.name().endsWith(".note.nv.tkinfo");
    }

    /** The kernels, functions and variables, whether defined or only used. */
    public List<DeviceSymbol> deviceSymbols() {
        List<DeviceSymbol> found = new ArrayList<>();
        for (Symbol symbol : symbols) {
            if (symbol.type() != Symbol.SECTION && !symbol.name().isEmpty()) {
                found.add(new DeviceSymbol(
                        symbol.name(),
                        kindOf(symbol),
                        symbol.isDefined() || belongsToNoSection(symbol),
                        !symbol.isLocal(),
                        symbol.size()));
            }
        }
        return found;
    }

    /** Textures, surfaces and dynamic shared memory have no section, even in the module that declares them. */
    private static boolean belongsToNoSection(Symbol symbol) {
        return symbol.type() == TEXTURE || symbol.type() == SURFACE || symbol.type() == SAMPLER || isShared(symbol);
    }

    private static boolean isShared(Symbol symbol) {
        return (symbol.other() & SPACE) == SHARED_SPACE;
    }

    private DeviceSymbol.Kind kindOf(Symbol symbol) {
        return switch (symbol.type()) {
            case Symbol.FUNCTION ->
                (symbol.other() & ENTRY) != 0 ? DeviceSymbol.Kind.KERNEL : DeviceSymbol.Kind.FUNCTION;
            case TEXTURE, SAMPLER -> DeviceSymbol.Kind.TEXTURE;
            case SURFACE -> DeviceSymbol.Kind.SURFACE;
            case Symbol.OBJECT, UNLINKED_OBJECT -> isShared(symbol) ? DeviceSymbol.Kind.OTHER : variableKind(symbol);
            default -> DeviceSymbol.Kind.OTHER;
        };
    }

    private DeviceSymbol.Kind variableKind(Symbol symbol) {
        String section = sectionOf(symbol).map(Section::name).orElse(".nv.global");
        if (section.startsWith(".nv.global")) {
            return (symbol.other() & MANAGED) != 0 ? DeviceSymbol.Kind.MANAGED : DeviceSymbol.Kind.GLOBAL;
        }
        boolean parameters = section.startsWith(".nv.constant0");
        return section.startsWith(".nv.constant") && !parameters ? DeviceSymbol.Kind.CONSTANT : DeviceSymbol.Kind.OTHER;
    }

    private Optional<Section> sectionOf(Symbol symbol) {
        return symbol.isDefined() && symbol.section() < elf.sections().size()
                ? Optional.of(elf.section(symbol.section()))
                : Optional.empty();
    }

    /** The initial bytes of a variable, if the cubin stores any. */
    public Optional<Bytes> initialBytes(Symbol symbol) {
        return sectionOf(symbol)
                .filter(section -> symbol.type() == Symbol.OBJECT || symbol.type() == UNLINKED_OBJECT)
                .filter(section -> isStored(section) && elf.content(section).has(symbol.value(), symbol.size()))
                .map(section -> elf.content(section).slice(symbol.value(), symbol.size()));
    }

    /** The variables that hold one NUL-terminated line of text and nothing else. */
    public List<Text> texts() {
        List<Text> texts = new ArrayList<>();
        for (Symbol symbol : symbols) {
            initialBytes(symbol).filter(Cubin::isText).ifPresent(bytes -> {
                long offset = elf.section(symbol.section()).offset() + symbol.value();
                texts.add(new Text(symbol, offset, bytes.string(0)));
            });
        }
        return texts;
    }

    private static boolean isText(Bytes bytes) {
        long length = bytes.endOfString(0);
        for (long i = 0; i < length; i++) {
            if (bytes.u8(i) < ' ') {
                return false;
            }
        }
        return length > 0 && length < bytes.size() && bytes.from(length).isZero();
    }
}
