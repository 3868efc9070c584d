package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;

/**
 * Takes symbols out of a file's exports. Each stays in the table as a nameless local, because lazily bound calls
 * inside the file still need a symbol to bind to. No table grows, so all are rewritten where they lie.
 */
final class DynamicSymbols {
    private static final int HIDDEN_VISIBILITY = 2;
    private static final Field VERSION = new Field(0, Short.BYTES);
    private static final Field WORD = new Field(0, Integer.BYTES);

    private static final Layout GNU_HASH = new Layout();
    private static final Field BUCKET_COUNT = GNU_HASH.u32();
    private static final Field FIRST_HASHED = GNU_HASH.u32();
    private static final Field BLOOM_WORDS = GNU_HASH.u32();
    private static final Field BLOOM_SHIFT = GNU_HASH.u32();
    private static final Field BLOOM_WORD = new Field(0, Long.BYTES);

    private final ElfFile elf;
    private final Patches patches;
    private final Section table;
    private final List<Symbol> ordered = new ArrayList<>();
    private final BitSet hidden = new BitSet();
    private final int[] newIndex;
    private final int localCount;

    /** The order of the other symbols stays, and with it the GNU hash table's order of buckets. */
    DynamicSymbols(ElfFile elf, Patches patches, Section table, Predicate<Symbol> hide) {
        this.elf = elf;
        this.patches = patches;
        this.table = table;
        List<Symbol> globals = new ArrayList<>();
        for (Symbol symbol : elf.symbols(table)) {
            hidden.set(symbol.index(), symbol.isExported() && hide.test(symbol));
            (symbol.index() < table.info() || hidden.get(symbol.index()) ? ordered : globals).add(symbol);
        }
        localCount = ordered.size();
        ordered.addAll(globals);
        newIndex = new int[ordered.size()];
        for (int i = 0; i < ordered.size(); i++) {
            newIndex[ordered.get(i).index()] = i;
        }
    }

    /** Returns the table's new header. */
    Section rewrite() {
        if (hidden.isEmpty()) {
            return table;
        }
        writeSymbols();
        wipeNames();
        for (Section section : elf.sections()) {
            if (section.type() == Section.VERSYM) {
                writeVersions(section);
            } else if (section.type() == Section.GNU_HASH) {
                writeGnuHash(section);
            } else if (section.type() == Section.HASH) {
                writeClassicHash(section);
            } else if (Relocation.isDynamicTable(section)) {
                renumberRelocations(section);
            }
        }
        return table.linked(table.link(), localCount);
    }

    private void writeSymbols() {
        Bytes old = elf.content(table);
        Bytes entries = Bytes.zeros(old.size());
        for (Symbol symbol : ordered) {
            long at = (long) newIndex[symbol.index()] * Symbol.BYTES;
            entries.put(at, old.slice((long) symbol.index() * Symbol.BYTES, Symbol.BYTES));
            if (hidden.get(symbol.index())) {
                entries.set(at, Symbol.NAME, 0).set(at, Symbol.INFO, symbol.type());
                entries.set(at, Symbol.OTHER, HIDDEN_VISIBILITY);
            }
        }
        patches.put(table.offset(), entries);
    }

    /** Linkers store one name as the tail of another, so only the bytes that nothing else uses are wiped. */
    private void wipeNames() {
        Section strings = elf.section(table.link());
        Bytes entries = elf.content(table);
        Bytes names = elf.content(strings);
        BitSet wiped = new BitSet();
        List<Long> used = DynamicStrings.usedOutsideSymbols(elf);
        for (Symbol symbol : ordered) {
            long start = entries.get((long) symbol.index() * Symbol.BYTES, Symbol.NAME);
            if (hidden.get(symbol.index())) {
                wiped.set(
                        Bytes.arraySize(start),
                        Bytes.arraySize(start + symbol.name().length()));
            } else {
                used.add(start);
            }
        }
        for (long start : used) {
            wiped.clear(Bytes.arraySize(start), Bytes.arraySize(names.endOfString(start)));
        }
        for (int at = wiped.nextSetBit(0); at >= 0; at = wiped.nextSetBit(wiped.nextClearBit(at))) {
            patches.zero(new Span(at, wiped.nextClearBit(at)).shift(strings.offset()));
        }
    }

    private void writeVersions(Section section) {
        Bytes old = elf.content(section);
        Bytes versions = Bytes.zeros(old.size());
        for (Symbol symbol : ordered) {
            if (!hidden.get(symbol.index())) {
                long version = old.get((long) symbol.index() * VERSION.size(), VERSION);
                versions.set((long) newIndex[symbol.index()] * VERSION.size(), VERSION, version);
            }
        }
        patches.put(section.offset(), versions);
    }

    private void renumberRelocations(Section section) {
        Bytes entries = patches.read(section.offsets()).copy();
        for (long at = 0; entries.has(at, Relocation.BYTES); at += Relocation.BYTES) {
            long symbol = entries.get(at, Relocation.SYMBOL);
            if (symbol >= newIndex.length) {
                throw new BadInputException("damaged: " + section.name() + " refers to a symbol that does not exist");
            }
            entries.set(at, Relocation.SYMBOL, newIndex[(int) symbol]);
        }
        patches.put(section.offset(), entries);
    }

    /** The Bloom filter is rebuilt too: its old bits would confirm a guess at a hidden name. */
    private void writeGnuHash(Section section) {
        Bytes old = elf.content(section);
        long bucketCount = positive(old.get(BUCKET_COUNT), section);
        long bloomWords = positive(old.get(BLOOM_WORDS), section);
        long firstHashed = old.get(FIRST_HASHED);
        firstHashed += hidden.get(Bytes.arraySize(firstHashed), Math.max((int) firstHashed, ordered.size()))
                .cardinality();
        Bytes hash = Bytes.zeros(old.size()).put(0, old.slice(0, GNU_HASH.size()));
        hash.set(FIRST_HASHED, firstHashed);
        Bytes bloom = hash.slice(GNU_HASH.size(), bloomWords * BLOOM_WORD.size());
        Bytes buckets = hash.slice(GNU_HASH.size() + bloom.size(), bucketCount * WORD.size());
        Bytes chains = hash.from(GNU_HASH.size() + bloom.size() + buckets.size());
        for (int i = ordered.size() - 1; i >= firstHashed; i--) {
            long code = gnuHash(ordered.get(i).name());
            long bloomAt = code / Long.SIZE % bloomWords * BLOOM_WORD.size();
            bloom.set(bloomAt, BLOOM_WORD, bloom.u64(bloomAt) | 1L << code | 1L << (code >>> old.get(BLOOM_SHIFT)));
            long bucketAt = code % bucketCount * WORD.size();
            boolean endsChain = buckets.get(bucketAt, WORD) == 0;
            chains.set((i - firstHashed) * WORD.size(), WORD, endsChain ? code | 1 : code & ~1L);
            buckets.set(bucketAt, WORD, i);
        }
        patches.put(section.offset(), hash);
    }

    private void writeClassicHash(Section section) {
        Bytes counts = elf.content(section).slice(0, 2L * WORD.size());
        long bucketCount = positive(counts.get(WORD), section);
        Bytes hash = Bytes.zeros(section.size()).put(0, counts);
        Bytes buckets = hash.slice(counts.size(), bucketCount * WORD.size());
        Bytes chains = hash.from(counts.size() + buckets.size());
        for (int i = localCount; i < ordered.size(); i++) {
            long bucketAt = classicHash(ordered.get(i).name()) % bucketCount * WORD.size();
            chains.set((long) i * WORD.size(), WORD, buckets.get(bucketAt, WORD));
            buckets.set(bucketAt, WORD, i);
        }
        patches.put(section.offset(), hash);
    }

    private static long positive(long count, Section section) {
        if (count == 0) {
            throw new BadInputException("damaged: " + section.name() + " is empty");
        }
        return count;
    }

    private static long gnuHash(String name) {
        int hash = 5381;
        for (int i = 0; i < name.length(); i++) {
            hash = hash * 33 + name.charAt(i);
        }
        return Integer.toUnsignedLong(hash);
    }

    private static long classicHash(String name) {
        int hash = 0;
        for (int i = 0; i < name.length(); i++) {
            hash = (hash << 4) + name.charAt(i);
            hash = (hash ^ (hash >>> 24 & 0xf0)) & 0x0fffffff;
        }
        return hash;
    }
}
