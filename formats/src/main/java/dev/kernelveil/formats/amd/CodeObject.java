package dev.kernelveil.formats.amd;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The machine code of one module for one AMD GPU: an ELF file. */
public record CodeObject(ElfFile elf) {
    private static final int MACHINE = 224;
    private static final String DESCRIPTOR_SUFFIX = ".kd";

    public static boolean startsAt(Bytes bytes) {
        return bytes.has(0, ElfFile.HEADER_BYTES)
                && bytes.holdsAt(0, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN)
                && bytes.get(ElfFile.MACHINE) == MACHINE;
    }

    /** Other bytes may follow the code object. */
    public static CodeObject read(Bytes bytes) {
        return new CodeObject(ElfFile.read(bytes.slice(0, ElfFile.read(bytes).end())));
    }

    /** Such as gfx90a, from the metadata; for objects too old to state it, the number in the header. */
    public String target() {
        for (Section section : elf.sections()) {
            if (section.type() == Section.NOTE) {
                Bytes note = elf.content(section);
                Matcher target =
                        Pattern.compile("--(gfx[0-9a-f]+(-[0-9a-z]+)*)").matcher(note.text(0, note.size()));
                if (target.find()) {
                    return target.group(1);
                }
            }
        }
        return "amdgcn-0x" + Long.toHexString(elf.bytes().get(ElfFile.FLAGS) & 0xff);
    }

    /** A stripped object still has its dynamic symbols. */
    public List<Symbol> symbols() {
        return elf.symbolsOfType(elf.sectionOfType(Section.SYMTAB).isPresent() ? Section.SYMTAB : Section.DYNSYM);
    }

    public static boolean isKernelDescriptor(Symbol symbol) {
        return symbol.name().endsWith(DESCRIPTOR_SUFFIX);
    }

    public static String kernelOf(Symbol descriptor) {
        return descriptor.name().substring(0, descriptor.name().length() - DESCRIPTOR_SUFFIX.length());
    }
}
