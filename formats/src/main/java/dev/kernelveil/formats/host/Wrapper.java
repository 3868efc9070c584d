package dev.kernelveil.formats.host;

import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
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
    public static List<Wrapper> find(Program program, Set<Long> fatbins) {
        List<Wrapper> wrappers = new ArrayList<>();
        long lowest = fatbins.stream().mapToLong(Long::longValue).min().orElse(Long.MAX_VALUE);
        program.forEachPointer((slot, target) -> {
            if (target >= lowest && fatbins.contains(target)) {
                at(program, slot - FATBIN.offset()).ifPresent(wrappers::add);
            }
        });
        wrappers.sort(Comparator.comparingLong(Wrapper::address));
        return wrappers;
    }

    /** The wrappers in the sections that nvcc puts them in, even if their fatbins are sealed. */
    public static List<Wrapper> inTheirSection(Program program) {
        List<Wrapper> wrappers = new ArrayList<>();
        for (Area area : program.areas()) {
            for (long at = area.addresses().start();
                    area.holdsWrappers() && at < area.addresses().end();
                    at += Long.BYTES) {
                at(program, at).ifPresent(wrappers::add);
            }
        }
        return wrappers;
    }

    private static Optional<Wrapper> at(Program program, long address) {
        long offset = program.offsetOf(address);
        return program.bytes().has(offset, LAYOUT.size()) && program.bytes().get(offset, MAGIC) == MAGIC_NUMBER
                ? Optional.of(new Wrapper(
                        address,
                        program.targetOf(address + FATBIN.offset()),
                        program.bytes().get(offset, VERSION) == LINKED_VERSION))
                : Optional.empty();
    }

    /** The address of its pointer to the fatbin. */
    public long slot() {
        return address + FATBIN.offset();
    }
}
