package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfEditor.Placed;
import dev.kernelveil.formats.elf.ElfLayout.Block;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Writes an edited file: renumbers its sections, rebuilds the tables that name them, and streams out the rest. */
final class ElfWriter {
    private final ElfFile elf;
    private final Patches patches;
    private final ElfLayout layout;
    private final List<Placed> unloaded;
    private final Function<Symbol, Optional<String>> symbolName;
    private final List<Section> sections = new ArrayList<>();
    private final List<Block> blocks;

    /** By the original's section index; 0 for a section that is gone. */
    private final int[] newIndex;

    private long end;

    ElfWriter(
            ElfFile elf,
            Patches patches,
            ElfLayout layout,
            List<Placed> unloaded,
            Function<Symbol, Optional<String>> symbolName) {
        this.elf = elf;
        this.patches = patches;
        this.layout = layout;
        this.unloaded = new ArrayList<>(unloaded);
        this.symbolName = symbolName;
        blocks = new ArrayList<>(layout.blocks());
        end = layout.end();
        newIndex = new int[elf.sections().size()];
    }

    void write(Output output) {
        unloaded.removeIf(part -> part.header().index() == elf.sectionNames().index());
        sections.add(elf.section(0));
        sections.addAll(layout.sections());
        numberSections();
        elf.sectionOfType(Section.SYMTAB).ifPresent(this::rebuildSymbols);
        elf.sectionOfType(Section.DYNSYM).ifPresent(this::renumberDynamicSymbols);
        for (DynamicTag tag : DynamicTag.of(elf)) {
            if (tag.locatesTable(tag.value())) {
                patches.set(tag.offset(), DynamicTag.VALUE, layout.moved(tag.value()));
            }
        }
        for (Placed part : unloaded) {
            long offset = add(part.content(), Math.min(part.header().alignment(), Segment.PAGE));
            long size = part.header().type() == Section.NOBITS ? part.header().size() : end - offset;
            sections.add(part.header().placed(part.header().address(), offset, size));
        }
        writeHeaders(addSectionTable());
        // Installers and signing tools append data that no header describes.
        add(new Content.Original(new Span(elf.end(), elf.bytes().size())), 1);

        for (Block block : blocks) {
            output.padTo(block.offset());
            block.content().write(patches, output);
        }
    }

    private long add(Content content, long alignment) {
        long offset = Layout.alignUp(end, alignment);
        blocks.add(new Block(offset, content));
        end = offset + content.size();
        return offset;
    }

    private void numberSections() {
        List<Section> all = new ArrayList<>(sections);
        unloaded.forEach(part -> all.add(part.header()));
        for (int i = all.size() - 1; i > 0; i--) {
            if (all.get(i).index() != ElfEditor.NEW) {
                newIndex[all.get(i).index()] = i;
            }
        }
    }

    private boolean isOrdinary(long section) {
        return section > 0 && section < Math.min(newIndex.length, Symbol.FIRST_SPECIAL_SECTION);
    }

    private long renumbered(long section) {
        return isOrdinary(section) ? newIndex[(int) section] : section;
    }

    private void rebuildSymbols(Section table) {
        Bytes old = elf.content(table);
        ByteSink entries = new ByteSink(old.size());
        ByteSink names = new ByteSink();
        names.addString("");
        long localCount = 0;
        for (Symbol symbol : elf.symbols(table)) {
            Optional<String> name = symbol.index() == 0 ? Optional.of("") : symbolName.apply(symbol);
            if (name.isPresent() && !(symbol.isDefined() && renumbered(symbol.section()) == 0)) {
                entries.grow(Symbol.BYTES)
                        .put(0, old.slice((long) symbol.index() * Symbol.BYTES, Symbol.BYTES))
                        .set(Symbol.NAME, name.get().isEmpty() ? 0 : names.addString(name.get()))
                        .set(Symbol.SECTION_INDEX, renumbered(symbol.section()))
                        .set(Symbol.VALUE, movedValue(symbol));
                localCount += symbol.index() < table.info() ? 1 : 0;
            }
        }
        Section header = table.linked(table.link(), localCount);
        unloaded.replaceAll(part -> {
            if (part.header().index() == table.index()) {
                return new Placed(header, new Content.InMemory(entries.bytes()));
            }
            return part.header().index() == table.link()
                    ? new Placed(part.header(), new Content.InMemory(names.bytes()))
                    : part;
        });
    }

    /** Thread-local symbols hold small offsets, which must not be taken for addresses of the first sections. */
    private long movedValue(Symbol symbol) {
        boolean isAddress =
                isOrdinary(symbol.section()) && !elf.section(symbol.section()).is(Section.THREAD_LOCAL);
        return isAddress ? layout.moved(symbol.value()) : symbol.value();
    }

    private void renumberDynamicSymbols(Section table) {
        Bytes entries = patches.read(table.offsets()).copy();
        for (long at = 0; entries.has(at, Symbol.BYTES); at += Symbol.BYTES) {
            long section = entries.get(at, Symbol.SECTION_INDEX);
            // A symbol of a section that is gone must stay defined, or the dynamic linker would look for it.
            entries.set(at, Symbol.SECTION_INDEX, section == 0 ? 0 : Math.max(1, renumbered(section)));
        }
        patches.put(table.offset(), entries);
    }

    private long addSectionTable() {
        ByteSink names = new ByteSink();
        ByteSink table = new ByteSink();
        for (Section section : sections) {
            boolean infoIsSection = section.is(Section.INFO_IS_SECTION) || section.type() == Section.RELA;
            long info = infoIsSection ? renumbered(section.info()) : section.info();
            table.add(section.linked(renumbered(section.link()), info).encode(names.addString(section.name())));
        }
        long ownName = names.addString(".shstrtab");
        long offset = add(new Content.InMemory(names.bytes()), 1);
        table.add(new Section(0, "", Section.STRTAB, 0, 0, offset, names.size(), 0, 0, 1, 0).encode(ownName));
        return add(new Content.InMemory(table.bytes()), Long.BYTES);
    }

    private void writeHeaders(long sectionTableOffset) {
        HeaderRoom room = layout.room();
        for (Section section : room.evicted()) {
            // Its old place is about to be overwritten, so the patched content is taken now.
            Content patched = new Content.InMemory(patches.read(section.offsets()));
            Content original = new Content.Original(section.offsets());
            blocks.replaceAll(block -> block.content().equals(original) ? new Block(block.offset(), patched) : block);
            patches.zero(section.offsets());
        }
        Map<Long, Bytes> slid = new HashMap<>();
        room.slid()
                .forEach((section, distance) -> slid.put(section.offset() + distance, patches.read(section.offsets())));
        room.slid().keySet().forEach(section -> patches.zero(section.offsets()));
        slid.forEach(patches::put);
        ByteSink table = new ByteSink();
        layout.segments().forEach(segment -> table.add(segment.encode()));
        patches.put(ElfFile.HEADER_BYTES, table.bytes());
        patches.set(0, ElfFile.SEGMENTS_OFFSET, ElfFile.HEADER_BYTES);
        patches.set(0, ElfFile.SEGMENT_COUNT, table.size() / Segment.BYTES);
        patches.set(0, ElfFile.SECTIONS_OFFSET, sectionTableOffset);
        patches.set(0, ElfFile.SECTION_COUNT, sections.size() + 1L);
        patches.set(0, ElfFile.NAMES_SECTION, sections.size());
    }
}
