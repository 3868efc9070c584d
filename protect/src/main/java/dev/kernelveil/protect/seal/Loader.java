package dev.kernelveil.protect.seal;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfObject;
import dev.kernelveil.formats.elf.ElfProgram;
import dev.kernelveil.formats.elf.ObjectEditor;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Part;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.ProgramEditor;
import dev.kernelveil.formats.pe.PeEditor;
import dev.kernelveil.formats.pe.PeProgram;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;

/** Puts the loader, which runtime/ builds, in front of a file's constructors. Its C twin is runtime/src/boot.h. */
public final class Loader {
    private static final Layout BOOT = new Layout();
    private static final Field AREAS_OFFSET = BOOT.u64();
    private static final Field NEXT_INITIALIZER = BOOT.u64();
    private static final Field INDEX_ADDRESS = BOOT.u64();
    private static final Field INDEX_SIZE = BOOT.u64();
    private static final Field IMPORTS = BOOT.u64();
    private static final Field LIBRARY = BOOT.u64();

    private static final Field AREA = new Field(0, Long.BYTES);
    private static final int AREA_SHIFT = 48;

    /** Of an object file: the names, the index, the sealed bytes and the images. */
    private static final int OWN_AREAS = 4;

    private static final List<String> FROM_KERNEL32 = List.of(
            "GetEnvironmentVariableA",
            "GetModuleFileNameA",
            "GetStdHandle",
            "VirtualAlloc",
            "VirtualFree",
            "VirtualProtect",
            "VirtualUnlock",
            "WriteFile");

    /** In the order of runtime/src/libc_windows.h. They follow the others. */
    private static final List<String> LICENSED_FROM_KERNEL32 = List.of(
            "CloseHandle",
            "CreateDirectoryW",
            "CreateFileW",
            "ExitProcess",
            "GetEnvironmentVariableW",
            "GetModuleFileNameW",
            "GetModuleHandleExW",
            "GetSystemTimeAsFileTime",
            "MultiByteToWideChar",
            "ReadFile",
            "WideCharToMultiByte");

    /** Each of a static library's thousands of objects gets a copy. */
    private static final Map<String, Bytes> MACHINE_CODE = new ConcurrentHashMap<>();

    private final ProgramEditor editor;
    private final Bytes content;
    private final long address;
    private final List<Integer> sections = new ArrayList<>();

    /** Adds the loader to the file. In an object file, it writes to at most {@code otherSections} of the file's own. */
    Loader(Program program, ProgramEditor editor, Span index, int otherSections, boolean licensed) {
        this.editor = editor;
        Bytes code = machineCode(program.cpu(), licensed);
        int areas = editor instanceof ObjectEditor ? OWN_AREAS + otherSections : 1;
        content = Bytes.zeros(code.size() + (long) areas * AREA.size())
                .put(0, code)
                .set(AREAS_OFFSET, code.size());
        address = editor.append(Part.LOADER, new Content.InMemory(content));
        content.set(code.size(), AREA, editor instanceof ObjectEditor ? 0 : -(address + code.size()));
        content.set(NEXT_INITIALIZER, firstInitializerOf(program))
                .set(INDEX_ADDRESS, encode(index.start()))
                .set(INDEX_SIZE, index.size());
        if (editor instanceof PeEditor windows && program instanceof PeProgram pe) {
            content.set(IMPORTS, windows.addImports(imports(licensed))).set(LIBRARY, pe.isLibrary() ? pe.base() : 0);
        }
        editor.runFirst(address + BOOT.size());
    }

    private static SequencedMap<String, List<String>> imports(boolean licensed) {
        SequencedMap<String, List<String>> imports = new LinkedHashMap<>();
        imports.put("KERNEL32.dll", new ArrayList<>(FROM_KERNEL32));
        if (licensed) {
            imports.firstEntry().getValue().addAll(LICENSED_FROM_KERNEL32);
            imports.put("ADVAPI32.dll", List.of("RegGetValueA"));
        }
        return imports;
    }

    /** What runs first in this file, or 0. Refuses a file in which nothing can be put before that. */
    static long firstInitializerOf(Program program) {
        return switch (program) {
            case ElfProgram elf -> elf.targetOf(elf.firstConstructorSlot());
            case PeProgram pe -> pe.pe().entry() == 0 ? 0 : pe.base() + pe.pe().entry();
            default -> 0;
        };
    }

    /** An address as the loader needs it. */
    long encode(long programAddress) {
        if (!(editor instanceof ObjectEditor object)) {
            return programAddress;
        }
        int section = ElfObject.sectionOf(programAddress);
        long start = ElfObject.address(section, 0);
        if (!sections.contains(section)) {
            object.storeDistance(address + content.get(AREAS_OFFSET) + (long) sections.size() * AREA.size(), start);
            sections.add(section);
        }
        return ((long) sections.indexOf(section) << AREA_SHIFT) + programAddress - start;
    }

    Span encode(Span addresses) {
        return Span.of(encode(addresses.start()), addresses.size());
    }

    /** The loader of a protected file. */
    public record Installed(Program program, Area area) {
        private Bytes content() {
            return program.at(area.addresses());
        }

        public Bytes code() {
            return content().slice(BOOT.size(), content().get(AREAS_OFFSET) - BOOT.size());
        }

        /** The program's address for one of the loader's. */
        public long decode(long encoded) {
            long offset = content().get(AREAS_OFFSET) + (encoded >>> AREA_SHIFT) * AREA.size();
            long entry = area.addresses().start() + offset;
            return program.resolve(entry, entry + content().get(offset, AREA)) + (encoded & ((1L << AREA_SHIFT) - 1));
        }

        public Span index() {
            return Span.of(decode(content().get(INDEX_ADDRESS)), content().get(INDEX_SIZE));
        }

        /** Whether it runs first, and then hands over to what ran first in the original. */
        public boolean precedes(Program original) {
            long entry = area.addresses().start() + BOOT.size();
            boolean runs = program instanceof ElfObject
                    ? program.constructors().contains(entry)
                    : firstInitializerOf(program) == entry;
            return runs && content().get(NEXT_INITIALIZER) == firstInitializerOf(original);
        }
    }

    /** Without the record that it starts with. */
    static Bytes codeFor(Cpu cpu, boolean licensed) {
        return machineCode(cpu, licensed).from(BOOT.size());
    }

    private static Bytes machineCode(Cpu cpu, boolean licensed) {
        String target =
                switch (cpu) {
                    case X86_64 -> "linux-x86_64";
                    case X86_64_WINDOWS -> "windows-x86_64";
                    case AARCH64 -> "linux-aarch64";
                };
        return MACHINE_CODE.computeIfAbsent(
                "loader-" + target + (licensed ? "-licensed.bin" : ".bin"), Loader::resource);
    }

    private static Bytes resource(String name) {
        try (InputStream code = Objects.requireNonNull(Loader.class.getResourceAsStream(name))) {
            return Bytes.of(code.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
