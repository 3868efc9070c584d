package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.cubin.Sass;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.fatbin.Arch;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** A cubin, with what {@code ptxas -v} said while making it. */
public record Assembled(Bytes cubin, String log) {
    private static final Pattern SPILLS =
            Pattern.compile("Function properties for (\\S+)\\s+\\d+ bytes stack frame, (\\d+) bytes spill stores");
    private static final String CODE = ".text.";

    /** An entry of .nv.info. One of the format {@link #SIZED} is followed by as many bytes as its value says. */
    private static final Field FORMAT = new Field(0, 1);

    private static final Field ATTRIBUTE = new Field(1, 1);
    private static final Field VALUE = new Field(2, 2);
    private static final Field SYMBOL = new Field(4, 4);
    private static final Field COUNT = new Field(8, 4);
    private static final int HEAD_BYTES = 4;
    private static final int SIZED = 4;
    private static final int REGISTER_COUNT = 0x2f;

    private static final int OPCODE_BITS = 0x1ff;
    private static final Set<Long> FADD_AND_DADD = Set.of(0x21L, 0x29L);

    /** The machine code of each function that has a section of its own. */
    public Map<String, Bytes> code() {
        ElfFile elf = Cubin.read(cubin).elf();
        Map<String, Bytes> code = new TreeMap<>();
        elf.sections().stream()
                .filter(section -> section.name().startsWith(CODE))
                .forEach(section -> code.put(section.name().substring(CODE.length()), cubin.slice(section.offsets())));
        return code;
    }

    Map<String, Long> sharedBytes() {
        Map<String, Long> sizes = new TreeMap<>();
        Cubin.read(cubin).elf().sections().stream()
                .filter(section -> section.name().startsWith(".nv.shared"))
                .forEach(section -> sizes.put(section.name(), section.size()));
        return sizes;
    }

    Map<String, ObfuscationReport.Cost> costs() {
        Map<String, Integer> spills = new HashMap<>();
        SPILLS.matcher(log).results().forEach(match -> spills.put(match.group(1), Integer.valueOf(match.group(2))));
        Cubin read = Cubin.read(cubin);
        Map<String, ObfuscationReport.Cost> costs = new HashMap<>();
        for (Section section : read.elf().sections()) {
            Bytes info = section.name().equals(".nv.info") ? cubin.slice(section.offsets()) : Bytes.EMPTY;
            for (long at = 0;
                    at < info.size();
                    at += HEAD_BYTES + (info.get(at, FORMAT) == SIZED ? info.get(at, VALUE) : 0)) {
                if (info.get(at, ATTRIBUTE) == REGISTER_COUNT) {
                    String name = read.symbols().get((int) info.get(at, SYMBOL)).name();
                    costs.put(
                            name, new ObfuscationReport.Cost((int) info.get(at, COUNT), spills.getOrDefault(name, 0)));
                }
            }
        }
        return costs;
    }

    /** The floating-point additions that stand alone: one more or fewer shows that ptxas has fused differently. */
    Map<String, Integer> loneSums() {
        Map<String, Integer> sums = new TreeMap<>();
        Arch arch = Cubin.archOf(cubin);
        if (Sass.canDecode(arch)) {
            code().forEach((name, code) -> {
                for (long at = 0; at + Sass.BYTES <= code.size(); at += Sass.BYTES) {
                    sums.merge(
                            name,
                            FADD_AND_DADD.contains(Sass.at(code, at, arch).low() & OPCODE_BITS) ? 1 : 0,
                            Integer::sum);
                }
            });
        }
        return sums;
    }
}
