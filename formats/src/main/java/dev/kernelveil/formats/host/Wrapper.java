package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Pointers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** The record through which host code hands a fatbin to the runtime. It is {@code linked} if nvlink made the fatbin. */
public record Wrapper(long address, long fatbin, boolean linked) {
    private static final long MAGIC_NUMBER = 0x466243b1;
    private static final long LINKED_VERSION = 2;

    private static final Layout LAYOUT = new Layout();
    private static final Field MAGIC = LAYOUT.u32();
    private static final Field VERSION = LAYOUT.u32();
    private static final Field FATBIN = LAYOUT.u64();

    /** The wrappers, in any section, of the fatbins at these addresses. */
    public static List<Wrapper> find(ElfFile elf, Pointers pointers, Set<Long> fatbins) {
        List<Wrapper> wrappers = new ArrayList<>();
        long lowest = fatbins.stream().mapToLong(Long::longValue).min().orElse(Long.MAX_VALUE);
        pointers.forEach((slot, target) -> {
            long offset = target >= lowest && fatbins.contains(target) ? elf.offsetOf(slot - FATBIN.offset()) : -1;
            if (offset >= 0 && elf.bytes().get(offset, MAGIC) == MAGIC_NUMBER) {
                boolean linked = elf.bytes().get(offset, VERSION) == LINKED_VERSION;
                wrappers.add(new Wrapper(slot - FATBIN.offset(), target, linked));
            }
        });
        wrappers.sort(Comparator.comparingLong(Wrapper::address));
        return wrappers;
    }

    /** The wrappers in the section that nvcc keeps them in, whether or not their fatbins can be read. */
    public static List<Wrapper> inTheirSection(ElfFile elf, Pointers pointers) {
        List<Wrapper> wrappers = new ArrayList<>();
        elf.section(".nvFatBinSegment").ifPresent(section -> {
            Bytes content = elf.content(section);
            for (long at = 0; content.has(at, LAYOUT.size()); at += Long.BYTES) {
                if (content.get(at, MAGIC) == MAGIC_NUMBER) {
                    long address = section.address() + at;
                    wrappers.add(new Wrapper(
                            address,
                            pointers.targetOf(address + FATBIN.offset()),
                            content.get(at, VERSION) == LINKED_VERSION));
                }
            }
        });
        return wrappers;
    }

    /** The address of its pointer to the fatbin. */
    public long slot() {
        return address + FATBIN.offset();
    }
}
