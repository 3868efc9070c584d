package dev.kernelveil.formats.cubin;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.fatbin.Arch;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Finds the functions of a cubin that use a variable. Code reaches one through a relocation, by reading its constant
 * bank, or by reading its address from a constant bank. Before sm_70, only the first of these is seen.
 */
public final class VariableUsers {
    public static final String CODE_PREFIX = ".text.";
    private static final String BANK_PREFIX = ".nv.constant";

    private final ElfFile elf;
    private final Arch arch;
    private final SortedSet<String> users = new TreeSet<>();

    private VariableUsers(ElfFile elf) {
        this.elf = elf;
        arch = Cubin.archOf(elf.bytes());
    }

    public static SortedSet<String> of(Cubin cubin, Symbol variable) {
        ElfFile elf = cubin.elf();
        VariableUsers search = new VariableUsers(elf);
        search.addReaders(elf.section(variable.section()), Span.of(variable.value(), variable.size()), true);
        for (Section table : elf.sections()) {
            if (table.type() == Section.REL || table.type() == Section.RELA) {
                for (long place : elf.relocationsTo(variable, table)) {
                    Section target = elf.section(table.info());
                    if (target.name().startsWith(CODE_PREFIX)) {
                        search.users.add(target.name().substring(CODE_PREFIX.length()));
                    }
                    search.addReaders(target, Span.of(place, Long.BYTES), false);
                }
            }
        }
        if (search.users.isEmpty()) {
            // The code may have added the variable's offset to the index, and then reads from the start of the bank.
            search.addReaders(elf.section(variable.section()), Span.of(0, 0), true);
        }
        return search.users;
    }

    private void addReaders(Section bank, Span offsets, boolean indexable) {
        if (!Sass.canDecode(arch)
                || !bank.name().startsWith(BANK_PREFIX)
                || bank.name().length() != BANK_PREFIX.length() + 1) {
            return;
        }
        int number = Character.digit(bank.name().charAt(BANK_PREFIX.length()), 10);
        for (Section section : elf.sections()) {
            if (section.name().startsWith(CODE_PREFIX)) {
                Bytes code = elf.content(section);
                for (long at = 0; code.has(at, Sass.BYTES); at += Sass.BYTES) {
                    if (Sass.at(code, at, arch).readsConstant(number, offsets, indexable)) {
                        users.add(section.name().substring(CODE_PREFIX.length()));
                        break;
                    }
                }
            }
        }
    }
}
