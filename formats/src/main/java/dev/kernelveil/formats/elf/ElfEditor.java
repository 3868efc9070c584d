package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Edits a linked ELF file. Code and data keep their addresses; ranges can be cut out of the file, and new sections
 * are loaded after everything else.
 */
public final class ElfEditor {
    /** Read-only, executable and writable sections can each be appended as one run. */
    private static final int NEW_SEGMENTS = 3;

    /** The two sides of a smaller cut could share a page. */
    public static final long SMALLEST_CUT = 2 * Segment.PAGE;

    /** The index of a section that the original does not have. */
    static final int NEW = -1;

    /** A section of the result. Its header keeps the index that it had in the original. */
    record Part(Section header, Content content) {}

    private final ElfFile elf;
    private final Pointers pointers;
    private final Patches patches;
    private final List<Span> cuts;
    private final HeaderRoom room;
    private final List<Section> inPlace = new ArrayList<>();
    private final List<Part> appended = new ArrayList<>();
    private final List<Part> unloaded = new ArrayList<>();
    private Predicate<Symbol> hidesExport = _ -> false;
    private Function<Symbol, Optional<String>> symbolName = symbol -> Optional.of(symbol.name());
    private long end;

    /** {@code cuts} are address ranges, in order, that the result neither stores nor loads. */
    public ElfEditor(ElfFile elf, Pointers pointers, List<Span> cuts) {
        this.elf = elf;
        this.pointers = pointers;
        this.cuts = cuts;
        patches = new Patches(elf.bytes());
        room = HeaderRoom.plan(elf, elf.segments().size() + cuts.size() + NEW_SEGMENTS);
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD) {
                for (Span piece : segment.addresses().without(cuts)) {
                    end = Math.max(end, piece.end());
                }
            }
        }
        for (Section section : elf.sections()) {
            if (room.evicted().contains(section)) {
                append(section, new Content.Original(section.offsets()));
            } else if (section.is(Section.LOADED)) {
                keepUncutParts(section);
            } else if (section.index() != 0 && section.type() != Section.RELA) {
                // Relocations that --emit-relocs left behind would no longer be true.
                unloaded.add(new Part(section, new Content.Original(section.offsets())));
            }
        }
    }

    private void keepUncutParts(Section section) {
        if (cuts.stream().noneMatch(section.addresses()::overlaps) || !section.hasContent()) {
            inPlace.add(section);
            return;
        }
        for (Span part : section.addresses().without(cuts)) {
            inPlace.add(section.placed(part.start(), elf.offsetOf(part.start()), part.size()));
        }
    }

    public void patch(long address, Bytes bytes) {
        patches.put(storedOffset(address), bytes);
    }

    public void zero(Span addresses) {
        patches.zero(Span.of(storedOffset(addresses.start()), addresses.size()));
    }

    /** Makes a pointer in the file's data point elsewhere in the file. */
    public void redirect(long slot, long target) {
        storedOffset(slot);
        pointers.redirect(slot, target, patches);
    }

    private long storedOffset(long address) {
        long offset = elf.offsetOf(address);
        if (offset < 0) {
            throw new BadInputException("damaged: nothing is stored for address 0x%x".formatted(address));
        }
        return offset;
    }

    public void hideExports(Predicate<Symbol> hide) {
        hidesExport = hide;
    }

    /** Gives each symbol of the static symbol table a new name, or drops it. */
    public void renameSymbols(Function<Symbol, Optional<String>> name) {
        symbolName = name;
    }

    public void renameLoadedSections(Predicate<Section> which, String name) {
        inPlace.replaceAll(section -> which.test(section) ? section.as(name, section.type()) : section);
    }

    public void dropUnloadedSections(Predicate<Section> which) {
        unloaded.removeIf(part -> which.test(part.header()));
    }

    public void addUnloadedSection(String name, long alignment, Bytes bytes) {
        Section header = new Section(NEW, name, Section.PROGBITS, 0, 0, 0, bytes.size(), 0, 0, alignment, 0);
        unloaded.add(new Part(header, new Content.InMemory(bytes)));
    }

    /**
     * Appends a loaded section and returns its address. Sections with the same {@code flags} must be appended one
     * after the other, the read-only ones first.
     */
    public long append(String name, long flags, long alignment, Content content) {
        long type = content instanceof Content.Reserved ? Section.NOBITS : Section.PROGBITS;
        return append(new Section(NEW, name, type, flags | Section.LOADED, 0, 0, 0, 0, 0, alignment, 0), content);
    }

    /** Leaves addresses unused, so that the next run of sections starts at a multiple of {@code alignment}. */
    public void alignNextSegment(long alignment) {
        end = Layout.alignUp(end, alignment);
    }

    private long append(Section header, Content content) {
        boolean startsSegment =
                appended.isEmpty() || !ElfLayout.shareSegment(appended.getLast().header(), header);
        long address = Layout.alignUp(end, startsSegment ? Segment.PAGE : header.alignment());
        appended.add(new Part(header.placed(address, 0, content.size()), content));
        end = address + content.size();
        return address;
    }

    public void write(Output output) {
        elf.sectionOfType(Section.DYNSYM).ifPresent(table -> {
            Section header = new DynamicSymbols(elf, patches, table, hidesExport).rewrite();
            inPlace.replaceAll(section -> section.index() == table.index() ? header : section);
            appended.replaceAll(part -> part.header().index() == table.index()
                    ? new Part(part.header().linked(header.link(), header.info()), part.content())
                    : part);
        });
        ElfLayout layout = new ElfLayout(elf, cuts, room, inPlace, appended);
        new ElfWriter(elf, patches, layout, unloaded, symbolName).write(output);
    }
}
