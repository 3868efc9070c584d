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
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/** The identifiers in some files, each with the first file that holds it. */
public final class Mentions {
    private static final Bytes CLASS_MAGIC = Bytes.of("\312\376\272\276");
    private static final Bytes PYTHON_MAGIC_END = Bytes.of("\r\n");
    private static final int TEXT_SAMPLE = 4096;
    private static final int LOWEST_LETTER = '$';

    private final List<String> files = new ArrayList<>();
    private final LongMap firstFile = new LongMap();

    /** Adds what the file's code could look up by name, but for names shorter than {@link Identifiers#SHORTEST}. */
    public void addLookups(String file, Bytes bytes) {
        files.add(file);
        if (isElf(bytes)) {
            loadedText(
                            bytes,
                            _ -> true,
                            Carriers.in(bytes).stream().map(Carrier::span).toList())
                    .forEach(span -> addLongWords(bytes, span));
        } else if (isBytecode(bytes)) {
            Identifiers.scan(bytes, Span.of(0, bytes.size()), (offset, length, hash) -> {
                add(hash);
                addCountedStrings(bytes, Span.of(offset, length));
            });
        } else {
            addLongWords(bytes, Span.of(0, bytes.size()));
        }
    }

    /** Short words occur by chance in any data, so they count only in text, and as strings of C or of bytecode. */
    public void addShortLookups(String file, Bytes bytes) {
        files.add(file);
        Bytes start = bytes.slice(0, Math.min(TEXT_SAMPLE, bytes.size()));
        if (isElf(bytes)) {
            for (Span span : loadedText(
                    bytes,
                    section ->
                            !section.is(Section.EXECUTABLE) && !section.name().contains("fatbin"),
                    List.of())) {
                forEachWord(bytes, span, word -> {
                    if (word.end() == span.end() || bytes.u8(word.end()) == 0) {
                        addShort(bytes, word);
                    }
                });
            }
        } else if (isBytecode(bytes)) {
            forEachWord(bytes, Span.of(0, bytes.size()), word -> addCountedStrings(bytes, word));
        } else if (start.endOfString(0) == start.size()) {
            forEachWord(bytes, Span.of(0, bytes.size()), word -> addShort(bytes, word));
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

    void forEachHash(LongConsumer visitor) {
        firstFile.forEach((hash, _) -> visitor.accept(hash));
    }

    private static boolean isElf(Bytes bytes) {
        return bytes.holdsAt(0, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN);
    }

    private static boolean isBytecode(Bytes bytes) {
        return bytes.holdsAt(0, CLASS_MAGIC) || bytes.holdsAt(Short.BYTES, PYTHON_MAGIC_END);
    }

    /** A linked file's symbol tables, debug data and GPU code look nothing up. */
    private static List<Span> loadedText(Bytes elf, Predicate<Section> which, List<Span> images) {
        return ElfFile.read(elf).sections().stream()
                .filter(section ->
                        section.type() == Section.PROGBITS && section.is(Section.LOADED) && which.test(section))
                .flatMap(section -> section.offsets().without(images).stream())
                .toList();
    }

    private void addLongWords(Bytes bytes, Span span) {
        Identifiers.scan(bytes, span, (_, _, hash) -> add(hash));
    }

    private static void forEachWord(Bytes bytes, Span span, Consumer<Span> visitor) {
        for (long start = span.start(), end = start; start < span.end(); start = ++end) {
            while (end < span.end() && Identifiers.isPart(bytes.u8(end))) {
                end++;
            }
            if (end > start) {
                visitor.accept(new Span(start, end));
            }
        }
    }

    private void addShort(Bytes bytes, Span word) {
        if (word.size() < Identifiers.SHORTEST) {
            add(Identifiers.hash(bytes.text(word.start(), word.size())));
        }
    }

    /** Bytecode has a length before each string and a tag after it, and both can look like letters of the word. */
    private void addCountedStrings(Bytes bytes, Span word) {
        long first = word.start();
        if (first < Integer.BYTES) {
            return;
        }
        // The length takes one byte or four in Python, and two, the high one first, in Java.
        addPart(bytes, word, first, bytes.u8(first - 1));
        addPart(bytes, word, first, bytes.i32(first - Integer.BYTES));
        addPart(bytes, word, first, bytes.u8(first - 2) << Byte.SIZE | bytes.u8(first - 1));
        addPart(bytes, word, first + 1, bytes.u8(first - 1) << Byte.SIZE | bytes.u8(first));
        for (long start = first + 1; start + LOWEST_LETTER <= word.end(); start++) {
            addPart(bytes, word, start, bytes.u8(start - 1));
        }
    }

    private void addPart(Bytes bytes, Span word, long start, int length) {
        if (length > 0 && start + length <= word.end()) {
            add(Identifiers.hash(bytes.text(start, length)));
        }
    }

    private void add(long hash) {
        firstFile.putIfAbsent(hash, files.size() - 1L);
    }
}
