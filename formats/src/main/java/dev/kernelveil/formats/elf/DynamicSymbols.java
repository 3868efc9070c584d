package dev.kernelveil.formats.elf;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.formats.Layout;
import dev.kernelveil.formats.Patches;
import dev.kernelveil.formats.Span;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Takes symbols out of a file's exports, and renames exports and imports. A hidden one stays in the table as a nameless
 * local, because lazily bound calls inside the file still need a symbol to bind to. No table grows, so all are
 * rewritten where they lie, and a new name takes the place of the old one.
 */
public final class DynamicSymbols {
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
    private final Map<String, String> newNames;
    private final int[] newIndex;
    private final int localCount;

    DynamicSymbols(ElfFile elf, Patches patches, Section table, Predicate<Symbol> hide, Map<String, String> newNames) {
        this.newNames = newNames;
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
        elf.sectionOfType(Section.GNU_HASH).filter(_ -> !newNames.isEmpty()).ifPresent(this::sortByBucket);
        newIndex = new int[ordered.size()];
        for (int i = 0; i < ordered.size(); i++) {
            newIndex[ordered.get(i).index()] = i;
        }
    }

    /** Those of the names whose new name would run into a string that shares their bytes. */
    public static Set<String> withoutRoom(ElfFile elf, Map<String, String> newNames) {
        Set<String> cramped = new HashSet<>();
        elf.sectionOfType(Section.DYNSYM).ifPresent(table -> {
            List<Symbol> symbols = elf.symbols(table);
            Bytes strings = elf.content(elf.section(table.link()));
            NavigableSet<Long> starts = new TreeSet<>(DynamicStrings.usedOutsideSymbols(elf));
            Set<Long> foreign = Set.copyOf(starts);
            symbols.forEach(symbol -> starts.add(nameOffset(elf, table, symbol)));
            for (Symbol symbol : symbols) {
                String name = newNames.get(symbol.name());
                if (name != null) {
                    long start = nameOffset(elf, table, symbol);
                    Long before = starts.lower(start);
                    Long after = starts.higher(start);
                    if (name.length() > symbol.name().length()
                            || foreign.contains(start)
                            || (before != null && strings.endOfString(before) > start)
                            || (after != null && after <= start + name.length() && strings.u8(after) != 0)) {
                        cramped.add(symbol.name());
                    }
                }
            }
        });
        return cramped;
    }

    private static long nameOffset(ElfFile elf, Section table, Symbol symbol) {
        return elf.content(table).get((long) symbol.index() * Symbol.BYTES, Symbol.NAME);
    }

    private String nameOf(Symbol symbol) {
        return newNames.getOrDefault(symbol.name(), symbol.name());
    }

    /** The GNU hash table wants the symbols of each bucket side by side. Hiding some does not disturb that. */
    private void sortByBucket(Section gnuHash) {
        long bucketCount = positive(elf.content(gnuHash).get(BUCKET_COUNT), gnuHash);
        int first = Math.clamp(firstHashed(gnuHash), localCount, ordered.size());
        ordered.subList(first, ordered.size())
                .sort(Comparator.comparingLong(symbol -> gnuHash(nameOf(symbol)) % bucketCount));
    }

    private long firstHashed(Section gnuHash) {
        int old = Bytes.arraySize(elf.content(gnuHash).get(FIRST_HASHED));
        return (long) old + hidden.get(old, Math.max(old, ordered.size())).cardinality();
    }

    /** Returns the table's new header. */
    Section rewrite() {
        if (hidden.isEmpty() && newNames.isEmpty()) {
            return table;
        }
        writeSymbols();
        wipeNames();
        writeNewNames();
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
        Bytes names = elf.content(strings);
        BitSet wiped = new BitSet();
        List<Long> used = DynamicStrings.usedOutsideSymbols(elf);
        for (Symbol symbol : ordered) {
            long start = nameOffset(elf, table, symbol);
            if (hidden.get(symbol.index()) || newNames.containsKey(symbol.name())) {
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

    private void writeNewNames() {
        for (Symbol symbol : ordered) {
            if (!hidden.get(symbol.index()) && newNames.containsKey(symbol.name())) {
                patches.put(
                        elf.section(table.link()).offset() + nameOffset(elf, table, symbol), Bytes.of(nameOf(symbol)));
            }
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
        long firstHashed = firstHashed(section);
        Bytes hash = Bytes.zeros(old.size()).put(0, old.slice(0, GNU_HASH.size()));
        hash.set(FIRST_HASHED, firstHashed);
        Bytes bloom = hash.slice(GNU_HASH.size(), bloomWords * BLOOM_WORD.size());
        Bytes buckets = hash.slice(GNU_HASH.size() + bloom.size(), bucketCount * WORD.size());
        Bytes chains = hash.from(GNU_HASH.size() + bloom.size() + buckets.size());
        for (int i = ordered.size() - 1; i >= firstHashed; i--) {
            long code = gnuHash(nameOf(ordered.get(i)));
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
            long bucketAt = classicHash(nameOf(ordered.get(i))) % bucketCount * WORD.size();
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
