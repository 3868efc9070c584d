package dev.kernelveil.protect.names;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.elf.Section;
import dev.kernelveil.formats.host.Identifiers;
import dev.kernelveil.formats.scan.Carrier;
import dev.kernelveil.formats.scan.Carriers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;

/** The identifiers in some files, each with the first file that holds it. */
public final class Mentions {
    private static final Bytes CLASS_MAGIC = Bytes.of("\312\376\272\276");
    private static final Bytes PYTHON_MAGIC_END = Bytes.of("\r\n");
    private static final int TEXT_SAMPLE = 4096;

    private final List<String> files = new ArrayList<>();
    private final LongMap firstFile = new LongMap();

    /** Adds what the file's code could look up by name. */
    public void addLookups(String file, Bytes bytes) {
        files.add(file);
        if (bytes.holdsAt(0, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN)) {
            addLoadedText(ElfFile.read(bytes));
            return;
        }
        addLongWords(bytes, Span.of(0, bytes.size()));
        Bytes start = bytes.slice(0, Math.min(TEXT_SAMPLE, bytes.size()));
        if (start.endOfString(0) == start.size()) {
            addShortWords(bytes, _ -> true);
        } else if (bytes.holdsAt(0, CLASS_MAGIC) || bytes.holdsAt(Short.BYTES, PYTHON_MAGIC_END)) {
            addCountedStrings(bytes);
        }
    }

    /** Adds what {@code strings} would show. */
    public void addEverything(String file, Bytes bytes) {
        files.add(file);
        addLongWords(bytes, Span.of(0, bytes.size()));
    }

    public Optional<String> fileWith(String name) {
        long number = files.isEmpty() ? LongMap.ABSENT : firstFile.get(Identifiers.hash(name));
        return number == LongMap.ABSENT ? Optional.empty() : Optional.of(files.get((int) number));
    }

    /** A linked file's symbol tables, debug data and GPU code look nothing up. */
    private void addLoadedText(ElfFile elf) {
        List<Span> images = Carriers.in(elf.bytes()).stream().map(Carrier::span).toList();
        for (Section section : elf.sections()) {
            if (section.type() == Section.PROGBITS && section.is(Section.LOADED)) {
                for (Span span : section.offsets().without(images)) {
                    addLongWords(elf.bytes(), span);
                    if (!section.is(Section.EXECUTABLE)) {
                        addShortWords(elf.bytes().slice(span), next -> next == 0);
                    }
                }
            }
        }
    }

    private void addLongWords(Bytes bytes, Span span) {
        Identifiers.scan(bytes, span, (_, _, hash) -> add(hash));
    }

    /** These occur by chance in any data, so they count only in text and as C strings. */
    private void addShortWords(Bytes bytes, IntPredicate mayFollow) {
        for (long start = 0; start < bytes.size(); ) {
            long end = endOfWord(bytes, start);
            if (end > start
                    && end - start < Identifiers.SHORTEST
                    && (end == bytes.size() || mayFollow.test(bytes.u8(end)))) {
                add(Identifiers.hash(bytes.text(start, end - start)));
            }
            start = end + 1;
        }
    }

    /** Java and Python bytecode put a length before each string and nothing after it, and both can look like letters. */
    private void addCountedStrings(Bytes bytes) {
        for (long word = Integer.BYTES; word < bytes.size(); ) {
            long end = endOfWord(bytes, word);
            if (end > word) {
                // The length takes four bytes in Python's long strings, and two, the high one first, in Java.
                addCounted(bytes, word, bytes.i32(word - Integer.BYTES), end);
                addCounted(bytes, word, bytes.u8(word - 2) << Byte.SIZE | bytes.u8(word - 1), end);
                addCounted(bytes, word + 1, bytes.u8(word - 1) << Byte.SIZE | bytes.u8(word), end);
            }
            for (long start = word; start < end; start++) {
                addCounted(bytes, start, bytes.u8(start - 1), end);
            }
            word = end + 1;
        }
    }

    private void addCounted(Bytes bytes, long start, int length, long endOfWord) {
        if (length > 0 && start + length <= endOfWord) {
            add(Identifiers.hash(bytes.text(start, length)));
        }
    }

    private static long endOfWord(Bytes bytes, long start) {
        long end = start;
        while (end < bytes.size() && Identifiers.isPart(bytes.u8(end))) {
            end++;
        }
        return end;
    }

    private void add(long hash) {
        if (!firstFile.contains(hash)) {
            firstFile.put(hash, files.size() - 1L);
        }
    }
}
