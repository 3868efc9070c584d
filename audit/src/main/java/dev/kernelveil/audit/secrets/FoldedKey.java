package dev.kernelveil.audit.secrets;

import dev.kernelveil.formats.ByteSink;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Field;
import dev.kernelveil.ptx.Immediate;
import dev.kernelveil.ptx.PtxIndex;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A key that the compiler has folded into the instructions of one function. */
public record FoldedKey(List<Immediate> parts, Set<KeyFlow.Use> uses) {
    private static final int FEWEST_BYTES = 8;

    public static List<FoldedKey> in(PtxIndex module, String function, List<Immediate> immediates) {
        Map<Long, Immediate> words = new LinkedHashMap<>();
        Map<Long, Immediate> moved = new LinkedHashMap<>();
        List<Immediate> xoredBytes = new ArrayList<>();
        List<Immediate> comparedBytes = new ArrayList<>();
        for (Immediate immediate : immediates) {
            if (immediate.operation().endsWith("16")) {
                useOf(immediate)
                        .filter(use -> use != KeyFlow.Use.ADD)
                        .ifPresent(use -> (use == KeyFlow.Use.XOR ? xoredBytes : comparedBytes).add(immediate));
            } else if (looksRandom(immediate) && !KnownConstants.contains(immediate.value())) {
                if (immediate.operation().startsWith("mov.")) {
                    moved.putIfAbsent(immediate.value(), immediate);
                } else if (useOf(immediate).isPresent()) {
                    words.putIfAbsent(immediate.value(), immediate);
                }
            }
        }
        List<FoldedKey> keys = new ArrayList<>();
        if (!words.isEmpty()) {
            FoldedKey key = usedDirectly(List.copyOf(words.values()));
            // Maths libraries add single odd-looking words to the bits of floats, and compare those bits.
            boolean arithmetic = key.uses.equals(Set.of(KeyFlow.Use.ADD))
                    || (!key.uses.contains(KeyFlow.Use.XOR)
                            && words.keySet().stream().allMatch(word -> Randomness.isEverydayFloat(word.intValue())));
            if (!arithmetic || key.isLongAndRandom()) {
                keys.add(key);
            }
        }
        FoldedKey inRegisters = new FoldedKey(List.copyOf(moved.values()), Set.of());
        if (inRegisters.isLongAndRandom()) {
            Set<KeyFlow.Use> uses =
                    KeyFlow.ofConstants(module, module.body(function).orElseThrow(), moved.keySet());
            if (!uses.isEmpty()) {
                keys.add(new FoldedKey(inRegisters.parts, uses));
            }
        }
        for (List<Immediate> bytes : List.of(xoredBytes, comparedBytes)) {
            if (bytes.size() >= FEWEST_BYTES) {
                Optional.of(usedDirectly(bytes))
                        .filter(key -> (key.isLongAndRandom() || key.isPassword()) && key.hasOneOperandEach())
                        .ifPresent(keys::add);
            }
        }
        return keys;
    }

    private static FoldedKey usedDirectly(List<Immediate> parts) {
        Set<KeyFlow.Use> uses = EnumSet.noneOf(KeyFlow.Use.class);
        parts.forEach(part -> useOf(part).ifPresent(uses::add));
        return new FoldedKey(parts, uses);
    }

    private static Optional<KeyFlow.Use> useOf(Immediate immediate) {
        List<String> words = List.of(immediate.operation().split("\\.", -1));
        return KeyFlow.useOf(words.getFirst(), words.subList(1, words.size()));
    }

    private static boolean looksRandom(Immediate immediate) {
        return Randomness.looksRandom((int) immediate.value())
                && (widthOf(immediate) < Long.BYTES
                        || Randomness.looksRandom((int) (immediate.value() >>> Integer.SIZE)));
    }

    private static int widthOf(Immediate immediate) {
        if (immediate.operation().endsWith("16")) {
            return 1;
        }
        long high = immediate.value() >> Integer.SIZE;
        return high == 0 || high == -1 ? Integer.BYTES : Long.BYTES;
    }

    private boolean isLongAndRandom() {
        Bytes bytes = bytes();
        return bytes.size() >= FEWEST_BYTES && Randomness.looksRandom(bytes);
    }

    /** A parser, too, compares with many characters, but again and again with the same register. */
    private boolean hasOneOperandEach() {
        return parts.stream()
                        .map(part -> part.statement().replaceAll("^[^,]*,|,[^,]*$", ""))
                        .distinct()
                        .count()
                == parts.size();
    }

    private boolean isPassword() {
        Bytes bytes = bytes();
        return Randomness.looksLikePassword(bytes.text(0, bytes.size()));
    }

    /** The constants in the order of the code, each little-endian. */
    public Bytes bytes() {
        ByteSink bytes = new ByteSink();
        for (Immediate part : parts) {
            int width = widthOf(part);
            bytes.grow(width).set(new Field(0, width), part.value() & -1L >>> ((Long.BYTES - width) * Byte.SIZE));
        }
        return bytes.bytes();
    }
}
