package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfEditor;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The room that fatbins leave behind when they move. The larger runs are cut out of the file; the rest are zeroed. */
public final class Vacancies {
    /** Each cut costs a program header and a mapping. */
    private static final int MOST_CUTS = 16;

    private final List<Span> runs = new ArrayList<>();
    private final List<Span> cuts;

    public Vacancies(LinkedBinary binary) {
        ElfFile elf = binary.elf();
        for (Section section : elf.sections()) {
            if (LinkedBinary.isFatbinSection(section) && section.hasContent()) {
                List<Span> vacated = new ArrayList<>();
                binary.modules().stream()
                        .filter(module ->
                                module.canMove() && section.addresses().contains(module.address()))
                        .forEach(module -> vacated.add(module.addresses()));
                for (Span gap : section.addresses().without(List.copyOf(vacated))) {
                    if (gap.size() <= section.alignment() + Long.BYTES
                            && elf.at(gap).isZero()) {
                        vacated.add(gap);
                    }
                }
                runs.addAll(vacated);
            }
        }
        cuts = Span.joined(runs, 0).stream()
                .filter(run -> run.size() >= ElfEditor.SMALLEST_CUT)
                .sorted(Comparator.comparingLong(Span::size).reversed())
                .limit(MOST_CUTS)
                .sorted()
                .toList();
    }

    public List<Span> cuts() {
        return cuts;
    }

    public void clear(ElfEditor editor) {
        Span.joined(runs, 0).stream().filter(run -> !cuts.contains(run)).forEach(editor::zero);
        // What is left under the old names no longer parses as fatbins, and would make NVIDIA's tools fail.
        editor.renameLoadedSections(LinkedBinary::isFatbinSection, ".kernelveil.in_place");
    }
}
