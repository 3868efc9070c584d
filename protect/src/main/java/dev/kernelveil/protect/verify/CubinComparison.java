package dev.kernelveil.protect.verify;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.cubin.CubinEditor;
import dev.kernelveil.formats.cubin.CubinName;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.elf.Segment;
import dev.kernelveil.formats.elf.Symbol;
import dev.kernelveil.protect.names.Aliases;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Compares two cubins section by section. Only names, debug data and the texts of asserts may differ. */
record CubinComparison(
        Cubin before, Cubin after, UnaryOperator<String> rename, Aliases aliases, Set<String> replacedTexts) {
    void run() {
        ElfFile old = before.elf();
        ElfFile now = after.elf();
        Mismatch.unless(
                old.bytes()
                                .slice(0, ElfFile.SEGMENTS_OFFSET.offset())
                                .sameAs(now.bytes().slice(0, ElfFile.SEGMENTS_OFFSET.offset()))
                        && old.bytes().get(ElfFile.FLAGS) == now.bytes().get(ElfFile.FLAGS)
                        && old.sections().size() == now.sections().size()
                        && old.segments().size() == now.segments().size(),
                "its ELF header differs");
        for (Section section : old.sections()) {
            Section other = now.section(section.index());
            if (!matches(section, other)) {
                throw new Mismatch("section " + section.name() + " differs");
            }
            for (int i = 0; i < old.segments().size() && Cubin.isStored(section) && section.is(Section.LOADED); i++) {
                Segment segment = old.segments().get(i);
                if (segment.offsets().contains(section.offsets())
                        && other.offset() - now.segments().get(i).offset() != section.offset() - segment.offset()) {
                    throw new Mismatch("section " + section.name() + " has moved within its segment");
                }
            }
        }
    }

    private boolean matches(Section old, Section now) {
        boolean sameHeader = old.type() == now.type()
                && old.flags() == now.flags()
                && old.address() == now.address()
                && old.link() == now.link()
                && old.info() == now.info()
                && old.alignment() == now.alignment()
                && old.entrySize() == now.entrySize();
        if (!sameHeader || Cubin.isDebugData(old)) {
            return sameHeader && now.size() == 0;
        }
        if (!now.name().equals(CubinName.renameSection(old.name(), rename))) {
            return false;
        }
        if (old.type() == Section.STRTAB) {
            return keepsPrototypes(before.elf().content(old), after.elf().content(now));
        }
        if (old.size() != now.size() || !Cubin.isStored(old)) {
            return old.size() == now.size();
        }
        if (Cubin.isSymbolTable(old)) {
            return sameSymbols(before.elf().symbols(old), after.elf().symbols(now));
        }
        Bytes content = after.elf().content(now);
        Bytes expected = before.elf().content(old);
        if (Cubin.isToolInfo(old)) {
            expected = expected.copy();
            for (Span strings : CubinEditor.toolStrings(expected)) {
                expected.slice(strings).fill(0);
            }
        }
        return content.sameAs(expected) || content.sameAs(withTextsReplaced(old, content));
    }

    private static boolean keepsPrototypes(Bytes old, Bytes now) {
        for (long at = 0; at < old.size(); at = old.endOfString(at) + 1) {
            if (old.u8(at) == '#' && !(now.has(at, 1) && now.string(at).equals(old.string(at)))) {
                return false;
            }
        }
        return true;
    }

    private boolean sameSymbols(List<Symbol> old, List<Symbol> now) {
        for (Symbol symbol : old) {
            boolean ofDebugData = symbol.section() < before.elf().sections().size()
                    && Cubin.isDebugData(before.elf().section(symbol.section()));
            String name = ofDebugData ? "" : CubinName.renameSymbol(symbol.name(), rename);
            if (!now.get(symbol.index())
                    .equals(new Symbol(
                            symbol.index(),
                            name,
                            symbol.info(),
                            symbol.other(),
                            symbol.section(),
                            symbol.value(),
                            symbol.size()))) {
                return false;
            }
        }
        return true;
    }

    /** The original section, with the stand-in for each text that {@code actual} shows to have been replaced. */
    private Bytes withTextsReplaced(Section section, Bytes actual) {
        Bytes expected = before.elf().content(section).copy();
        for (Cubin.Text text : before.texts()) {
            long at = text.offset() - section.offset();
            if (section.offsets().contains(text.offset()) && !actual.string(at).equals(text.text())) {
                expected.slice(at, text.text().length()).fill(0);
                expected.put(at, Bytes.of(aliases.standInFor(text.text())));
                replacedTexts.add(text.text());
            }
        }
        return expected;
    }
}
