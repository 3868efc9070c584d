package dev.kernelveil.formats.cubin;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Segment;
import dev.kernelveil.formats.elf.Symbol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Renames and strips a cubin. Every section and symbol keeps its number, because NVIDIA's undocumented sections and
 * even the ELF flags refer to them by number: a stripped section stays behind, empty and nameless.
 */
public final class CubinEditor {
    private static final Layout NOTE = new Layout();
    private static final Field OWNER_SIZE = NOTE.u32();
    private static final Field BODY_SIZE = NOTE.u32();
    private static final Field NOTE_TYPE = NOTE.u32();

    /** A tool's note starts with a version and the offsets of five strings. */
    private static final int TOOL_INFO_HEAD = 24;

    private final Cubin cubin;
    private final ElfFile elf;
    private final Map<Cubin.Text, String> texts = new HashMap<>();
    private UnaryOperator<String> rename = UnaryOperator.identity();
    private boolean stripsDebugData;

    public CubinEditor(Cubin cubin) {
        this.cubin = cubin;
        this.elf = cubin.elf();
    }

    public Cubin cubin() {
        return cubin;
    }

    /** {@code newName} is asked about each name of the source, wherever it stands. */
    public void rename(UnaryOperator<String> newName) {
        rename = newName;
    }

    /** Empties the debug sections, and blanks the command lines of the tools that made the cubin. */
    public void stripDebugData() {
        stripsDebugData = true;
    }

    public void replaceText(Cubin.Text text, String replacement) {
        if (replacement.length() > text.text().length()) {
            throw new IllegalArgumentException("the replacement is longer than " + text.text());
        }
        texts.put(text, replacement);
    }

    /** The initial bytes of the variables, but for the texts that are being replaced. */
    public List<Bytes> dataAfterEdits() {
        Set<Symbol> replaced = texts.keySet().stream().map(Cubin.Text::symbol).collect(Collectors.toSet());
        List<Bytes> data = new ArrayList<>();
        for (Symbol symbol : cubin.symbols()) {
            cubin.initialBytes(symbol).filter(_ -> !replaced.contains(symbol)).ifPresent(data::add);
        }
        return data;
    }

    private boolean isStripped(Section section) {
        return stripsDebugData && Cubin.isDebugData(section);
    }

    public Bytes write() {
        Map<Integer, StringTable> tables = new HashMap<>();
        StringTable sectionNames = tableFor(elf.sectionNames(), tables);
        long[] nameOffsets = new long[elf.sections().size()];
        Map<Section, Bytes> symbolTables = new HashMap<>();
        for (Section section : elf.sections()) {
            String name = isStripped(section) ? "" : CubinName.renameSection(section.name(), rename);
            nameOffsets[section.index()] = sectionNames.offsetOf(name);
            if (Cubin.isSymbolTable(section)) {
                symbolTables.put(section, renamedSymbols(section, tableFor(elf.section(section.link()), tables)));
            }
        }
        Map<Integer, Bytes> resized = new HashMap<>();
        tables.forEach((index, table) -> resized.put(index, table.bytes()));
        for (Section section : elf.sections()) {
            if (isStripped(section)) {
                resized.put(section.index(), Bytes.EMPTY);
            }
        }

        Splice splice = new Splice(elf, resized);
        Bytes result = splice.apply();
        symbolTables.forEach((section, entries) -> result.put(splice.moved(section.offset()), entries));
        texts.forEach((text, replacement) -> {
            Bytes place = result.slice(splice.moved(text.offset()), text.text().length());
            place.fill(0);
            place.put(0, Bytes.of(replacement));
        });
        Bytes headers = result.slice(
                splice.moved(elf.sectionTable().start()), elf.sectionTable().size());
        for (Section section : elf.sections()) {
            long at = (long) section.index() * Section.BYTES;
            headers.set(at, Section.NAME, nameOffsets[section.index()]);
            headers.set(at, Section.OFFSET, splice.moved(section.offset()));
            Bytes content = resized.get(section.index());
            if (content != null) {
                headers.set(at, Section.SIZE, content.size());
            } else if (stripsDebugData && Cubin.isToolInfo(section)) {
                blankToolStrings(result.slice(splice.moved(section.offset()), section.size()));
            }
        }
        moveSegments(result, splice);
        return result.set(
                ElfFile.SECTIONS_OFFSET, splice.moved(elf.sectionTable().start()));
    }

    private StringTable tableFor(Section section, Map<Integer, StringTable> tables) {
        if (section.type() != Section.STRTAB) {
            throw new BadInputException("damaged: section " + section.index() + " is not a string table");
        }
        return tables.computeIfAbsent(section.index(), _ -> new StringTable(elf.content(section)));
    }

    private Bytes renamedSymbols(Section table, StringTable names) {
        Bytes entries = elf.content(table).copy();
        for (Symbol symbol : table.type() == Section.SYMTAB ? cubin.symbols() : elf.symbols(table)) {
            String name = CubinName.renameSymbol(isInStrippedSection(symbol) ? "" : symbol.name(), rename);
            entries.set((long) symbol.index() * Symbol.BYTES, Symbol.NAME, names.offsetOf(name));
        }
        return entries;
    }

    private boolean isInStrippedSection(Symbol symbol) {
        return symbol.section() < elf.sections().size()
                && symbol.type() != Symbol.FUNCTION
                && isStripped(elf.section(symbol.section()));
    }

    private void moveSegments(Bytes result, Splice splice) {
        if (elf.segments().isEmpty()) {
            return;
        }
        long table = splice.moved(elf.segmentTable().start());
        result.set(ElfFile.SEGMENTS_OFFSET, table);
        for (int i = 0; i < elf.segments().size(); i++) {
            Segment segment = elf.segments().get(i);
            long at = table + (long) i * Segment.BYTES;
            long start = splice.moved(segment.offset());
            long size =
                    segment.fileSize() == 0 ? 0 : splice.moved(segment.offsets().end() - 1) + 1 - start;
            result.set(at, Segment.OFFSET, start).set(at, Segment.FILE_SIZE, size);
            result.set(at, Segment.MEMORY_SIZE, segment.memorySize() + size - segment.fileSize());
        }
    }

    private static void blankToolStrings(Bytes notes) {
        for (Span strings : toolStrings(notes)) {
            notes.slice(strings).fill(0);
        }
    }

    /** Where the notes of {@code .note.nv.tkinfo} hold tool names, file names and command lines. */
    public static List<Span> toolStrings(Bytes notes) {
        List<Span> strings = new ArrayList<>();
        for (long at = 0; notes.has(at, NOTE_TYPE.offset() + NOTE_TYPE.size()); ) {
            long body = at + NOTE.size() + Layout.alignUp(notes.get(at, OWNER_SIZE), Integer.BYTES);
            long end = body + notes.get(at, BODY_SIZE);
            strings.add(new Span(Math.min(body + TOOL_INFO_HEAD, end), end));
            at = Layout.alignUp(end, Integer.BYTES);
        }
        return strings;
    }
}
