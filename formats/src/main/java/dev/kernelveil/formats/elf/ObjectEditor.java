package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Content;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Output;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Part;
import dev.kernelveil.formats.host.ProgramEditor;
import dev.kernelveil.formats.host.Site;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;

/** Edits an ELF object file. Its sections keep their numbers; one that is no longer needed stays behind, empty. */
public final class ObjectEditor implements ProgramEditor {
    /** The linker leaves such a section out, so that a program which links the object does not look protected itself. */
    private static final long EXCLUDED = 0x80000000L;

    private static final int GROUP = 17;
    private static final int SIGNIFICANT_ADDRESSES = 0x6fff4c03;

    private final ElfObject object;
    private final ElfFile elf;
    private final Patches patches;
    private final List<Section> headers;
    private final Map<Integer, Content> contents = new HashMap<>();
    private final Section symbolTable;

    /** New relocations, by the section that they apply to. */
    private final Map<Integer, ByteSink> added = new TreeMap<>();

    /** Sections that get a symbol, for relocations to refer to. These follow the other local symbols. */
    private final List<Integer> anchors = new ArrayList<>();

    private final Map<Long, Long> retargeted = new HashMap<>();
    private Function<Symbol, Optional<String>> symbolName = symbol -> Optional.of(symbol.name());

    ObjectEditor(ElfObject object, List<Span> vacated) {
        this.object = object;
        elf = object.elf();
        patches = new Patches(elf.bytes());
        headers = new ArrayList<>(elf.sections());
        symbolTable = elf.sectionOfType(Section.SYMTAB)
                .orElseThrow(() -> new BadInputException("has no symbols, so it cannot be linked"));
        elf.sections().forEach(section -> contents.put(section.index(), new Content.Original(section.offsets())));
        for (Span span : vacated) {
            Section section = elf.section(ElfObject.sectionOf(span.start()));
            zero(span);
            headers.set(section.index(), section.as(Part.IN_PLACE.elfName(), section.type()));
            if (span.size() == section.size()) {
                empty(section);
            }
        }
    }

    private void empty(Section section) {
        contents.put(section.index(), new Content.InMemory(Bytes.EMPTY));
        headers.set(section.index(), headers.get(section.index()).flagged(section.flags() & ~Section.COMPRESSED));
    }

    @Override
    public void patch(long address, Bytes bytes) {
        patches.put(object.offsetOf(address), bytes);
    }

    @Override
    public void zero(Span addresses) {
        patches.zero(Span.of(object.offsetOf(addresses.start()), addresses.size()));
    }

    /** What the linker will put beside a section is not known, so one that is written at load has to be plain data. */
    public void makeWritable(long address) {
        Section section = headers.get(ElfObject.sectionOf(address));
        if (section.is(Section.EXECUTABLE)) {
            throw new BadInputException(
                    "holds GPU code in the code section " + section.name() + "; protect the linked file instead");
        }
        long flags = (section.flags() | Section.WRITABLE) & ~Section.MERGED_STRINGS;
        headers.set(
                section.index(),
                section.as(".data" + Part.IN_PLACE.elfName(), section.type()).flagged(flags));
    }

    @Override
    public void redirect(long slot, long target) {
        ElfObject.Use use =
                object.useAt(slot).orElseThrow(() -> new BadInputException("damaged: a relocation is missing"));
        patches.set(use.offset(), Relocation.ADDEND, ElfObject.offsetIn(target) - use.kind().bias);
        retargeted.put(use.offset(), anchorOf(target));
    }

    @Override
    public void retarget(Site site, long target) {
        site.words().forEach(word -> redirect(word, target));
    }

    private long anchorOf(long address) {
        if (!anchors.contains(ElfObject.sectionOf(address))) {
            anchors.add(ElfObject.sectionOf(address));
        }
        return symbolTable.info() + anchors.indexOf(ElfObject.sectionOf(address));
    }

    @Override
    public long append(Part part, Content content) {
        long page = object.cpu() == Cpu.AARCH64 ? Segment.LARGEST_ARM_PAGE : Segment.PAGE;
        return switch (part) {
            case LABEL, MANIFEST -> add(part.elfName(), Section.PROGBITS, EXCLUDED, 1, content);
            case LOADER -> add(part.elfName(), Section.PROGBITS, Section.LOADED | Section.EXECUTABLE, 64, content);
            case IMAGES ->
                add(
                        part.elfName(),
                        Section.NOBITS,
                        Section.LOADED | Section.WRITABLE,
                        page,
                        new Content.Reserved(Layout.alignUp(content.size(), page)));
            default -> add(part.elfName(), Section.PROGBITS, Section.LOADED, Long.BYTES, content);
        };
    }

    private long add(String name, long type, long flags, long alignment, Content content) {
        int index = headers.size();
        headers.add(new Section(index, name, type, flags, 0, 0, content.size(), 0, 0, alignment, 0));
        contents.put(index, content);
        return ElfObject.address(index, 0);
    }

    /** Has the linker store, at {@code slot} of a new section, how far {@code target} is from there. */
    public void storeDistance(long slot, long target) {
        addRelocation(slot, Relocation.distanceType(object.cpu()), target);
    }

    private void addRelocation(long slot, long type, long target) {
        added.computeIfAbsent(ElfObject.sectionOf(slot), _ -> new ByteSink())
                .grow(Relocation.BYTES)
                .set(Relocation.ADDRESS, ElfObject.offsetIn(slot))
                .set(Relocation.TYPE, type)
                .set(Relocation.SYMBOL, anchorOf(target))
                .set(Relocation.ADDEND, ElfObject.offsetIn(target));
    }

    /** Linkers sort this before the constructors of all objects, some of which may use this one's images. */
    @Override
    public void runFirst(long entry) {
        long slot = add(
                ".init_array.00000",
                Section.INIT_ARRAY,
                Section.LOADED | Section.WRITABLE,
                Long.BYTES,
                new Content.InMemory(Bytes.zeros(Long.BYTES)));
        addRelocation(slot, Relocation.pointerType(object.cpu()), entry);
    }

    /** An object has one symbol table, in which {@link #renameSymbols} renames these too. */
    @Override
    public void hideExports(Predicate<Symbol> hide) {}

    @Override
    public void renameSymbols(Function<Symbol, Optional<String>> name) {
        symbolName = name;
    }

    @Override
    public void stripDebugData() {
        for (Section section : elf.sections()) {
            if (ElfSections.isDebugData(section.type() == Section.RELA ? elf.section(section.info()) : section)) {
                empty(section);
                // Left under its name, link-time code would make the linker discard the edited machine code.
                headers.set(
                        section.index(),
                        headers.get(section.index())
                                .as(
                                        section.type() == Section.RELA ? ".rela.debug_none" : ".debug_none",
                                        section.type()));
            }
        }
    }

    @Override
    public void write(Output output) {
        Map<String, String> renamed = new HashMap<>();
        ByteSink strings = new ByteSink();
        contents.put(symbolTable.index(), new Content.InMemory(symbols(strings, renamed)));
        headers.set(symbolTable.index(), symbolTable.linked(symbolTable.link(), symbolTable.info() + anchors.size()));
        elf.sections().forEach(this::renumberSymbolsIn);
        added.forEach((section, relocations) -> {
            int index = headers.size();
            headers.add(new Section(
                    index,
                    ".rela" + headers.get(section).name(),
                    Section.RELA,
                    Section.INFO_IS_SECTION,
                    0,
                    0,
                    0,
                    symbolTable.index(),
                    section,
                    Long.BYTES,
                    Relocation.BYTES));
            contents.put(index, new Content.InMemory(relocations.bytes()));
        });
        // Clang keeps the names of symbols and of sections in one table.
        ByteSink sectionNames = elf.sectionNames().index() == symbolTable.link() ? strings : new ByteSink();
        long[] names = headers.stream()
                .mapToLong(header -> sectionNames.addString(sectionName(header.name(), renamed)))
                .toArray();
        contents.put((int) symbolTable.link(), new Content.InMemory(strings.bytes()));
        contents.put(elf.sectionNames().index(), new Content.InMemory(sectionNames.bytes()));

        ByteSink table = new ByteSink().add(Bytes.zeros(Section.BYTES));
        TreeMap<Integer, Long> offsets = new TreeMap<>();
        long end = ElfFile.HEADER_BYTES;
        for (Section header : headers.subList(1, headers.size())) {
            boolean stored = header.type() != Section.NOBITS;
            long size = stored ? contentOf(header.index()).size() : header.size();
            long offset = Layout.alignUp(end, Math.min(header.alignment(), 64));
            table.add(header.placed(0, offset, size).encode(names[header.index()]));
            offsets.put(header.index(), offset);
            end = offset + (stored ? size : 0);
        }
        long tableOffset = Layout.alignUp(end, Long.BYTES);
        output.write(elf.bytes()
                .slice(0, ElfFile.HEADER_BYTES)
                .copy()
                .set(ElfFile.SECTIONS_OFFSET, tableOffset)
                .set(ElfFile.SECTION_COUNT, headers.size()));
        offsets.forEach((index, offset) -> {
            output.padTo(offset);
            contentOf(index).write(patches, output);
        });
        output.padTo(tableOffset);
        output.write(table.bytes());
    }

    private Content contentOf(int section) {
        return contents.getOrDefault(section, new Content.Reserved(0));
    }

    /** A function or variable with a section of its own gives it its name, as in .rela.text.NAME. */
    private static String sectionName(String name, Map<String, String> renamed) {
        for (int dot = name.indexOf('.', 1); dot >= 0; dot = name.indexOf('.', dot + 1)) {
            int end = name.indexOf('.', dot + 1) < 0 ? name.length() : name.indexOf('.', dot + 1);
            String alias = renamed.get(name.substring(dot + 1, end));
            boolean standardWord = name.substring(0, dot).matches("(\\.rela)?")
                    || name.substring(dot).matches("\\.(rel|ro|local|str\\d)(\\..*)?");
            if (alias != null && !standardWord) {
                return name.substring(0, dot + 1) + alias + name.substring(end);
            }
        }
        return name;
    }

    private Bytes symbols(ByteSink strings, Map<String, String> renamed) {
        Bytes old = elf.content(symbolTable);
        ByteSink entries = new ByteSink(old.size());
        strings.addString("");
        for (Symbol symbol : object.debugSymbols()) {
            String name =
                    symbol.name().isEmpty() ? "" : symbolName.apply(symbol).orElse("");
            if (!name.equals(symbol.name()) && !name.isEmpty()) {
                renamed.put(symbol.name(), name);
            }
            entries.grow(Symbol.BYTES)
                    .put(0, old.slice((long) symbol.index() * Symbol.BYTES, Symbol.BYTES))
                    .set(Symbol.NAME, name.isEmpty() ? 0 : strings.addString(name));
            if (symbol.index() == symbolTable.info() - 1) {
                anchors.forEach(section -> entries.grow(Symbol.BYTES)
                        .set(Symbol.INFO, Symbol.SECTION)
                        .set(Symbol.SECTION_INDEX, section));
            }
        }
        return entries.bytes();
    }

    private long renumbered(long symbol) {
        return symbol < symbolTable.info() ? symbol : symbol + anchors.size();
    }

    private void renumberSymbolsIn(Section section) {
        if (section.type() == Section.RELA && contentOf(section.index()).size() > 0) {
            Bytes entries = patches.read(section.offsets()).copy();
            for (long at = 0; entries.has(at, Relocation.BYTES); at += Relocation.BYTES) {
                entries.set(
                        at,
                        Relocation.SYMBOL,
                        retargeted.getOrDefault(section.offset() + at, renumbered(entries.get(at, Relocation.SYMBOL))));
            }
            contents.put(section.index(), new Content.InMemory(entries));
        } else if (section.type() == GROUP) {
            headers.set(section.index(), section.linked(section.link(), renumbered(section.info())));
        } else if (section.type() == SIGNIFICANT_ADDRESSES) {
            // Unlinked from the symbols, this optional table is ignored.
            headers.set(section.index(), section.linked(0, 0));
        }
    }
}
