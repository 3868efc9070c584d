package dev.kernelveil.protect.binary;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Parallel;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.LoadCheck;
import dev.kernelveil.formats.elf.Pointers;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.formats.host.Registrations;
import dev.kernelveil.formats.host.Wrapper;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Carriers;
import dev.kernelveil.formats.x86.References;
import dev.kernelveil.formats.x86.References.Reference;
import dev.kernelveil.keys.Label;
import dev.kernelveil.protect.binary.GpuModule.Reach;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** A linked x86-64 library or executable: its GPU code, and everything in the host that refers to that. */
public final class LinkedBinary {
    private static final String UNLINKED_FATBINS = "__nv_relfatbin";
    private static final Set<String> FATBIN_SECTIONS = Set.of(".nv_fatbin", UNLINKED_FATBINS);

    private final ElfFile elf;
    private final List<Symbol> dynamicSymbols;
    private final Pointers pointers;
    private final List<Wrapper> wrappers;
    private final Registrations registrations;
    private final RegisteredNames names;
    private final List<GpuModule> modules = new ArrayList<>();

    private LinkedBinary(ElfFile elf) {
        this.elf = elf;
        Parallel.Job<List<Carrier>> scanning = Parallel.start(() -> Carriers.in(elf.bytes()));
        dynamicSymbols = elf.symbolsOfType(Section.DYNSYM);
        pointers = new Pointers(elf, dynamicSymbols);
        NavigableMap<Long, Carrier> carriers = byAddress(scanning.result());
        wrappers = Wrapper.find(elf, pointers, new HashSet<>(carriers.keySet()));
        registrations = Registrations.of(elf, pointers, wrappers);

        List<Span> targets = new ArrayList<>(RegisteredNames.strings(elf, registrations));
        carriers.forEach((address, carrier) ->
                targets.add(Span.of(address, carrier.span().size())));
        List<Reference> references = References.to(targets, elf, pointers);
        names = new RegisteredNames(elf, registrations, references);
        classify(carriers, references);
    }

    /** Refuses, with the reason, whatever is not a file that can be protected. */
    public static LinkedBinary readUnprotected(Bytes bytes) {
        ElfFile elf = readElf(bytes);
        if (elf.section(Label.SECTION).isPresent()) {
            throw new BadInputException("is already protected; start from the file that the linker made");
        }
        LinkedBinary binary = new LinkedBinary(elf);
        if (binary.modules.isEmpty()) {
            throw new BadInputException("holds no CUDA code: no fatbin, cubin or PTX was found");
        }
        if (binary.modules.stream()
                        .anyMatch(module ->
                                module.separate() && !module.wrappers().isEmpty())
                && binary.wrappers.stream().noneMatch(Wrapper::linked)) {
            throw new BadInputException("holds relocatable device code that is not device-linked yet;"
                    + " link it with nvcc -dlink, and protect the file that results");
        }
        return binary;
    }

    public static ElfFile readElf(Bytes bytes) {
        if (!ElfFile.isElf(bytes)) {
            throw new BadInputException("is not an ELF library or executable, nor a fatbin, cubin or PTX file");
        }
        ElfFile elf = ElfFile.read(bytes);
        bytes.slice(0, elf.end());
        if (elf.machine() != ElfFile.X86_64) {
            throw new BadInputException(
                    "is built for another CPU (ELF machine " + elf.machine() + "); only x86-64 is supported");
        }
        if (elf.type() != ElfFile.SHARED && elf.type() != ElfFile.FIXED_EXECUTABLE) {
            throw new BadInputException("is not linked yet; protect the library or executable that it goes into");
        }
        if (elf.sections().isEmpty()) {
            throw new BadInputException("has no section headers; protect it before they are removed");
        }
        LoadCheck.run(elf);
        return elf;
    }

    private NavigableMap<Long, Carrier> byAddress(List<Carrier> carriers) {
        NavigableMap<Long, Carrier> byAddress = new TreeMap<>();
        for (Carrier carrier : carriers) {
            long address = elf.addressOf(carrier.span().start());
            if (address >= 0
                    && elf.addressOf(carrier.span().end() - 1)
                            == address + carrier.span().size() - 1) {
                byAddress.put(address, carrier);
            } else if (elf.sectionAtOffset(carrier.span().start())
                    .filter(HostStrip::isDebugData)
                    .isEmpty()) {
                throw new BadInputException(
                        carrier.describe()
                                + " is not loaded with the file, so no loader can unseal it; embed it as an array, or remove it");
            }
        }
        return byAddress;
    }

    private void classify(NavigableMap<Long, Carrier> carriers, List<Reference> references) {
        Map<Long, List<Wrapper>> wrappersOf = new HashMap<>();
        Set<Long> slots = new HashSet<>();
        for (Wrapper wrapper : wrappers) {
            wrappersOf.computeIfAbsent(wrapper.fatbin(), _ -> new ArrayList<>()).add(wrapper);
            slots.add(wrapper.slot());
        }
        Set<Long> addressed = new HashSet<>();
        Set<Long> entangled = new HashSet<>();
        for (Reference reference : references) {
            Map.Entry<Long, Carrier> holder = carriers.floorEntry(reference.target());
            if (holder == null || slots.contains(reference.from())) {
                continue;
            }
            long depth = reference.target() - holder.getKey();
            if (depth == 0) {
                addressed.add(holder.getKey());
            } else if (depth < holder.getValue().span().size() && reference.certain()) {
                entangled.add(holder.getKey());
            }
        }
        dynamicSymbols.stream().filter(Symbol::isExported).forEach(symbol -> addressed.add(symbol.value()));

        carriers.forEach((address, carrier) -> {
            List<Wrapper> own = wrappersOf.getOrDefault(address, List.of());
            String section = elf.sectionAtOffset(carrier.span().start())
                    .map(Section::name)
                    .orElse("");
            boolean wrapped = !own.isEmpty() && FATBIN_SECTIONS.contains(section) && !addressed.contains(address);
            Reach reach;
            if (wrapped) {
                reach = own.stream().allMatch(registrations::registers) ? Reach.REGISTERED : Reach.WRAPPED;
            } else {
                reach = entangled.contains(address) ? Reach.ENTANGLED : Reach.ADDRESSED;
            }
            boolean separate = section.equals(UNLINKED_FATBINS) || own.stream().anyMatch(Wrapper::linked);
            modules.add(new GpuModule(carrier, address, reach, own, separate));
        });
    }

    static boolean isFatbinSection(Section section) {
        return FATBIN_SECTIONS.contains(section.name());
    }

    public ElfFile elf() {
        return elf;
    }

    public Pointers pointers() {
        return pointers;
    }

    public List<Symbol> dynamicSymbols() {
        return dynamicSymbols;
    }

    public List<Wrapper> wrappers() {
        return wrappers;
    }

    public Registrations registrations() {
        return registrations;
    }

    public RegisteredNames registeredNames() {
        return names;
    }

    /** In the order of their addresses. */
    public List<GpuModule> modules() {
        return modules;
    }
}
