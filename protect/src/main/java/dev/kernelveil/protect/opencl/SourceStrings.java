package dev.kernelveil.protect.opencl;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.elf.ElfObject;
import dev.kernelveil.formats.host.Area;
import dev.kernelveil.formats.host.Cpu;
import dev.kernelveil.formats.host.Program;
import dev.kernelveil.formats.host.Program.Reference;
import dev.kernelveil.formats.scan.SourceText;
import dev.kernelveil.opencl.SourceSet.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The OpenCL source in the data of a linked file, and the host's other strings. Spans are addresses. */
public final class SourceStrings {
    /**
     * One string of source.
     *
     * @param isCertain it has a keyword of OpenCL, or stands in one array with a string that has
     * @param entries the further places at which the host enters it, since linkers let strings share their ends
     * @param reading what the host's code is seen to do with its middle
     */
    public record Text(Span addresses, Bytes bytes, boolean isCertain, NavigableSet<Long> entries, Reading reading) {
        public String describe() {
            return "OpenCL source at 0x" + Long.toHexString(addresses.start());
        }

        public Source source() {
            return new Source(describe(), bytes);
        }
    }

    public enum Reading {
        FROM_ITS_START,
        /** The compiler may have worked out a place in it, so no text may move. */
        AT_A_PLACE,
        /** More of it may lie in the instructions, so no byte may change. */
        IN_PIECES
    }

    /** What an inlined memcpy loads by itself at either end. */
    private static final int EDGE = 32;

    /** Room for a directive that stops the build. */
    private static final int SHORTEST = 8;

    /** The size of the constants that an inlined memcpy loads. */
    private static final int BLOCK = 16;

    /** The opcodes of mov, movzx, and the moves of vectors. */
    private static final Set<Integer> X86_LOADS = Set.of(0x8a, 0x8b, 0xb6, 0xb7, 0x10, 0x28, 0x6f, 0x7e);

    private static final Pattern OPTION = Pattern.compile("(?<!\\S)-D");

    /** A statement, a declaration of parameters, or a comment. */
    private static final Pattern LINE = Pattern.compile(
            "(?m)^[ \\t]*+(?:[A-Za-z_*(][ -~]{0,200}?[ =(][ -~]{0,400}?[\\w)\\]+-];[ }]*+(?:$|//|/\\*)"
                    + "|(?://|/\\*+) ?[A-Za-z]++ [ -~]*+\\r?\\n)|\\b(?:__kernel|__global|__local|__constant|get_(?:global|local|group)_id)\\b");

    private final Program program;
    private final Set<Long> relocated = new HashSet<>();
    private final List<Text> texts = new ArrayList<>();
    private final List<String> others = new ArrayList<>();

    /** {@code taken} are addresses, in order, that hold other GPU code. */
    public SourceStrings(Program program, List<Span> taken) {
        this.program = program;
        List<Span> data = dataOf(program)
                .flatMap(area -> area.addresses().without(taken).stream())
                .toList();
        NavigableMap<Span, Boolean> found = new TreeMap<>();
        data.forEach(span ->
                SourceText.openClIn(program.at(span)).forEach(text -> found.put(text.shift(span.start()), true)));
        if (found.isEmpty()) {
            return;
        }
        NavigableSet<Span> all = new TreeSet<>();
        data.forEach(span -> SourceText.textsIn(program.at(span)).forEach(text -> all.add(text.shift(span.start()))));
        addArrays(found, all);
        for (Span span : all) {
            String text = program.at(span).text(0, span.size());
            if (!found.containsKey(span)) {
                others.add(text);
                if (mayBeSource(text)) {
                    found.put(span, false);
                }
            }
        }
        NavigableMap<Long, List<Reference>> references = new TreeMap<>();
        for (Reference reference : program.referencesTo(List.copyOf(found.keySet()))) {
            references
                    .computeIfAbsent(reference.target(), _ -> new ArrayList<>())
                    .add(reference);
        }
        program.forEachRelocated((slot, _) -> relocated.add(slot));
        found.forEach((span, isCertain) -> add(span, isCertain, references));
    }

    /** Hosts also put programs together from single lines. Sealing a string that is none does no harm. */
    private static boolean mayBeSource(String text) {
        return text.length() >= SHORTEST
                && !OPTION.matcher(text).find()
                && ((text.contains("\n") && SourceText.looksLikeC(text))
                        || LINE.matcher(text).find());
    }

    /** A linker may still merge and split the strings of an object file. */
    private static Stream<Area> dataOf(Program program) {
        return program instanceof ElfObject
                ? Stream.of()
                : program.areas().stream().filter(area -> area.kind() == Area.Kind.DATA && !area.holdsFatbins());
    }

    /** A program is often an array of its lines, of which few have a keyword. */
    private void addArrays(Map<Span, Boolean> found, NavigableSet<Span> all) {
        Map<Long, Span> slots = new HashMap<>();
        program.forEachPointer((slot, target) -> Optional.ofNullable(all.floor(new Span(target, Long.MAX_VALUE)))
                .filter(text -> text.contains(target)
                        && "\n;{}".indexOf(program.at(text).u8(text.size() - 1)) >= 0)
                .ifPresent(text -> slots.put(slot, text)));
        List<Long> seeds = slots.keySet().stream()
                .filter(slot -> found.containsKey(slots.get(slot)))
                .toList();
        for (long seed : seeds) {
            for (int step : new int[] {-Long.BYTES, Long.BYTES}) {
                long slot = seed + step;
                for (Span text = slots.remove(slot); text != null; text = slots.remove(slot += step)) {
                    if (text.size() >= SHORTEST) {
                        found.put(text, true);
                    }
                }
            }
        }
    }

    /** Printable bytes of the data on either side can look like part of the text. */
    private void add(Span run, boolean isCertain, NavigableMap<Long, List<Reference>> references) {
        NavigableSet<Long> entries = new TreeSet<>();
        NavigableSet<Long> loads = new TreeSet<>();
        references.subMap(run.start(), run.end()).values().stream()
                .flatMap(List::stream)
                .filter(this::isPlausible)
                .forEach(reference -> (reference.certain() ? entries : loads).add(reference.target()));
        program.linkSymbols().stream()
                .filter(symbol -> symbol.isDefined() && run.contains(symbol.value()))
                .forEach(symbol -> entries.add(symbol.value()));
        long start = run.start();
        if (!entries.isEmpty() && entries.first() <= run.end() - SHORTEST) {
            Span before = new Span(start, entries.first());
            // The blocks from which code builds short strings have no NUL after them.
            boolean isBlocks = before.size() % BLOCK == 0 && loads.contains(before.end() - BLOCK);
            if (isBlocks) {
                others.add(program.at(before).text(0, before.size()));
                texts.add(new Text(before, program.at(before), false, new TreeSet<>(), Reading.IN_PIECES));
            }
            start = isBlocks || (before.size() <= EDGE && !loads.contains(start)) ? before.end() : start;
        }
        // After an array without a NUL, the start of a pointer can look like text, and unsealing would undo its
        // relocation.
        long end = relocated.contains((run.end() - 1) & -Long.BYTES) ? (run.end() - 1) & -Long.BYTES : run.end();
        // xxd -i puts the length right after an array that has no NUL.
        long last = (end - 1) & -Integer.BYTES;
        if (last > start
                && program.offsetOf(last + Integer.BYTES - 1) >= 0
                && program.at(Span.of(last, Integer.BYTES)).i32(0) == last - start) {
            end = last;
        }
        Span span = new Span(start, end);
        texts.add(new Text(
                span,
                program.at(span),
                isCertain,
                entries.subSet(start, false, end, false),
                readingOf(span, loads.subSet(start, end))));
    }

    /** Code is not decoded, so any large file has finds that are parts of other instructions. */
    private boolean isPlausible(Reference reference) {
        return reference.certain()
                || program.isFixed()
                || program.cpu() == Cpu.AARCH64
                || X86_LOADS.contains(
                        program.at(Span.of(reference.from() - 2, 1)).u8(0));
    }

    private static Reading readingOf(Span text, Set<Long> loads) {
        if (loads.stream().anyMatch(load -> isStepOfCopy(load, text, loads))) {
            return Reading.IN_PIECES;
        }
        return loads.stream().allMatch(load -> isEdgeOfCopy(load, text)) ? Reading.FROM_ITS_START : Reading.AT_A_PLACE;
    }

    /** The last load ends with the text or with its NUL. */
    private static boolean isEdgeOfCopy(long load, Span text) {
        long rest = text.end() - load;
        return (load < text.start() + EDGE && (load - text.start()) % Long.BYTES == 0)
                || (rest <= EDGE && (Long.bitCount(rest) == 1 || Long.bitCount(rest + 1) == 1));
    }

    private static boolean isStepOfCopy(long load, Span text, Set<Long> loads) {
        return load >= text.start() + BLOCK
                && load < text.end() - EDGE
                && LongStream.of(BLOCK / 2, BLOCK, 2 * BLOCK, 4 * BLOCK)
                        .anyMatch(step -> loads.contains(load - step) || loads.contains(load + step));
    }

    /** In the order of their addresses. Empty unless one is certain. */
    public List<Text> texts() {
        return texts;
    }

    /** All strings that are not certain to be source. */
    List<String> others() {
        return others;
    }

    Program program() {
        return program;
    }
}
