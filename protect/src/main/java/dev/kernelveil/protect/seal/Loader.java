package dev.kernelveil.protect.seal;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.Content;
import dev.kernelveil.formats.elf.ElfEditor;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.x86.ConstantCalls;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** Puts the loader, which runtime/ builds, in front of a file's first constructor. */
public final class Loader {
    public static final String SECTION = ".kernelveil.loader";

    private static final Layout BOOT = new Layout();
    private static final Field OWN_ADDRESS = BOOT.u64();
    private static final Field NEXT_INITIALIZER = BOOT.u64();
    private static final Field INDEX_ADDRESS = BOOT.u64();
    private static final Field INDEX_SIZE = BOOT.u64();

    private final long slot;
    private final long firstConstructor;

    public Loader(ElfFile elf, Pointers pointers) {
        slot = elf.sectionOfType(Section.INIT_ARRAY)
                .filter(Section::hasContent)
                .orElseThrow(() -> new BadInputException(
                        "has no .init_array, so the loader would never run; link it with a C compiler's start files"))
                .address();
        firstConstructor = pointers.targetOf(slot);
        if (ConstantCalls.codeAt(elf, firstConstructor).isEmpty()) {
            throw new BadInputException("its first constructor is not in the file, so the loader cannot go before it");
        }
        // Two words are only the ends of an empty list.
        if (elf.section(".ctors")
                .filter(section -> section.size() > 2 * Long.BYTES)
                .isPresent()) {
            throw new BadInputException(
                    "has constructors in .ctors, which would run before the loader; link it with GNU ld, which merges them");
        }
    }

    public long slot() {
        return slot;
    }

    void install(ElfEditor editor, Span index) {
        Bytes code = machineCode();
        long address = editor.append(SECTION, Section.EXECUTABLE, 64, new Content.InMemory(code));
        code.put(0, boot(address, index));
        editor.redirect(slot, entry(address));
    }

    /** The record with which a loader at {@code address} starts. */
    public Bytes boot(long address, Span index) {
        return Bytes.zeros(BOOT.size())
                .set(OWN_ADDRESS, address)
                .set(NEXT_INITIALIZER, firstConstructor)
                .set(INDEX_ADDRESS, index.start())
                .set(INDEX_SIZE, index.size());
    }

    public static long entry(long address) {
        return address + BOOT.size();
    }

    public static Bytes codeIn(Bytes section) {
        return section.from(BOOT.size());
    }

    static Bytes machineCode() {
        try (InputStream code = Objects.requireNonNull(Loader.class.getResourceAsStream("loader-linux-x86_64.bin"))) {
            return Bytes.of(code.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
