package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Part;
import dev.kernelveil.formats.host.ProgramEditor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Edits a linked ELF file. Code and data keep their addresses; ranges can be cut out of the file, and new sections
 * are loaded after everything else.
 */
public final class ElfEditor implements ProgramEditor {
    /** Read-only, executable and writable sections can each be appended as one run. */
    private static final int NEW_SEGMENTS = 3;

    /** Each cut costs a program header and a mapping, so only the largest vacant runs are cut; the rest are zeroed. */
    private static final int MOST_CUTS = 16;

    private static final long HUGE_PAGE = 2 << 20;

    /** The index of a section that the original does not have. */
    static final int NEW = -1;

    /** A section of the result. Its header keeps the index that it had in the original. */
    record Placed(Section header, Content content) {}

    private final ElfFile elf;
    private final ElfProgram program;
    private final long page;
    private final Patches patches;
    private final List<Span> cuts;
    private final HeaderRoom room;
    private final List<Section> inPlace = new ArrayList<>();
    private final List<Placed> appended = new ArrayList<>();
    private final List<Placed> unloaded = new ArrayList<>();
    private Predicate<Symbol> hidesExport = _ -> false;
    private Map<String, String> dynamicNames = Map.of();
    private Function<Symbol, Optional<String>> symbolName = symbol -> Optional.of(symbol.name());
    private long end;

    public ElfEditor(ElfProgram program, List<Span> vacated) {
        this.program = program;
        elf = program.elf();
        page = program.pageSize();
        // The two sides of a smaller cut could share a page.
        cuts = vacated.stream()
                .filter(run -> run.size() >= 2 * page)
                .sorted(Comparator.comparingLong(Span::size).reversed())
                .limit(MOST_CUTS)
                .sorted()
                .toList();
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
                unloaded.add(new Placed(section, new Content.Original(section.offsets())));
            }
        }
        vacated.stream().filter(run -> !cuts.contains(run)).forEach(this::zero);
        inPlace.replaceAll(section -> ElfSections.areaOf(section, 0).holdsFatbins()
                ? section.as(Part.IN_PLACE.elfName(), section.type())
                : section);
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

    @Override
    public void patch(long address, Bytes bytes) {
        patches.put(storedOffset(address), bytes);
    }

    @Override
    public void zero(Span addresses) {
        patches.zero(Span.of(storedOffset(addresses.start()), addresses.size()));
    }

    @Override
    public void redirect(long slot, long target) {
        storedOffset(slot);
        program.pointers().redirect(slot, target, patches);
    }

    private long storedOffset(long address) {
        long offset = elf.offsetOf(address);
        if (offset < 0) {
            throw new BadInputException("damaged: nothing is stored for address 0x%x".formatted(address));
        }
        return offset;
    }

    @Override
    public void hideExports(Predicate<Symbol> hide) {
        hidesExport = hide;
    }

    /** Renames exports and imports. None of them may be {@link DynamicSymbols#withoutRoom}. */
    public void renameDynamicSymbols(Map<String, String> newNames) {
        dynamicNames = newNames;
    }

    @Override
    public void renameSymbols(Function<Symbol, Optional<String>> name) {
        symbolName = name;
    }

    @Override
    public void stripDebugData() {
        unloaded.removeIf(part -> ElfSections.isDebugData(part.header()));
    }

    /** Names the file that {@link DebugFile} wrote. */
    public void linkDebugFile(Bytes link) {
        unloaded.removeIf(part -> part.header().name().equals(DebugFile.LINK_SECTION));
        Section header = new Section(
                NEW, DebugFile.LINK_SECTION, Section.PROGBITS, 0, 0, 0, link.size(), 0, 0, DebugFile.LINK_ALIGNMENT, 0);
        unloaded.add(new Placed(header, new Content.InMemory(link)));
    }

    @Override
    public void runFirst(long entry) {
        redirect(program.firstConstructorSlot(), entry);
    }

    @Override
    public long append(Part part, Content content) {
        long flags = Section.LOADED
                | (part == Part.LOADER ? Section.EXECUTABLE : part == Part.IMAGES ? Section.WRITABLE : 0);
        long type = part == Part.IMAGES ? Section.NOBITS : Section.PROGBITS;
        end = part == Part.IMAGES && content.size() >= HUGE_PAGE ? Layout.alignUp(end, HUGE_PAGE) : end;
        return append(
                new Section(NEW, part.elfName(), type, flags, 0, 0, 0, 0, 0, part == Part.LOADER ? 64 : Long.BYTES, 0),
                content);
    }

    private long append(Section header, Content content) {
        boolean startsSegment =
                appended.isEmpty() || !ElfLayout.shareSegment(appended.getLast().header(), header);
        long address = Layout.alignUp(end, startsSegment ? page : header.alignment());
        appended.add(new Placed(header.placed(address, 0, content.size()), content));
        end = address + content.size();
        return address;
    }

    @Override
    public void write(Output output) {
        elf.sectionOfType(Section.DYNSYM).ifPresent(table -> {
            Section header = new DynamicSymbols(elf, patches, table, hidesExport, dynamicNames).rewrite();
            inPlace.replaceAll(section -> section.index() == table.index() ? header : section);
            appended.replaceAll(part -> part.header().index() == table.index()
                    ? new Placed(part.header().linked(header.link(), header.info()), part.content())
                    : part);
        });
        ElfLayout layout = new ElfLayout(elf, page, cuts, room, inPlace, appended);
        new ElfWriter(elf, patches, layout, unloaded, symbolName).write(output);
    }
}
