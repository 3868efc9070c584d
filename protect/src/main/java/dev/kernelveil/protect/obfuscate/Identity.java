package dev.kernelveil.protect.obfuscate;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * A longer way to compute a 32-bit {@code operation} of {@code a} and {@code b}, which ptxas does not undo. The tests
 * prove each one for all inputs.
 *
 * @param steps instructions with their sources; {@code $0} is the result of the first, and the last gives the answer
 */
record Identity(String operation, String steps) {
    /** The operation whose result is always 0. */
    static final String ZERO = "zero";

    static final List<Identity> ALL = List.of(
            new Identity("add", "xor.b32 a b; and.b32 a b; mad.lo.u32 $1 2 $0"),
            new Identity("add", "or.b32 a b; and.b32 a b; add.u32 $0 $1"),
            new Identity("add", "or.b32 a b; xor.b32 a b; add.u32 $0 $0; sub.u32 $2 $1"),
            new Identity("sub", "xor.b32 a b; and.b32 $0 b; mad.lo.u32 $1 -2 $0"),
            new Identity("sub", "xor.b32 a b; and.b32 $0 a; and.b32 $0 b; sub.u32 $1 $2"),
            new Identity("xor", "or.b32 a b; and.b32 a b; sub.u32 $0 $1"),
            new Identity("xor", "add.u32 a b; and.b32 a b; mad.lo.u32 $1 -2 $0"),
            new Identity("and", "add.u32 a b; or.b32 a b; sub.u32 $0 $1"),
            new Identity("and", "or.b32 a b; xor.b32 a b; sub.u32 $0 $1"),
            new Identity("or", "add.u32 a b; and.b32 a b; sub.u32 $0 $1"),
            new Identity("or", "xor.b32 a b; and.b32 a b; add.u32 $0 $1"),
            new Identity(ZERO, "mad.lo.u32 a a a; and.b32 $0 1"),
            new Identity(ZERO, "xor.b32 a b; mul.lo.u32 $0 $0; and.b32 $1 2"),
            new Identity(ZERO, "or.b32 a 1; mad.lo.u32 $0 $0 -1; and.b32 $1 7"),
            new Identity(ZERO, "add.u32 a b; sub.u32 a b; xor.b32 $0 $1; and.b32 $2 1"));

    static Identity choose(String operation, Random random) {
        List<Identity> fitting = ALL.stream()
                .filter(identity -> identity.operation.equals(operation))
                .toList();
        return fitting.get(random.nextInt(fitting.size()));
    }

    /** Emits the steps, and returns the register with the answer. */
    String emit(Body body, Object a, Object b) {
        List<String> results = new ArrayList<>();
        for (String step : steps.split("; ", -1)) {
            String[] words = step.split(" ", -1);
            Object[] sources = Arrays.stream(words, 1, words.length)
                    .map(word -> switch (word.charAt(0)) {
                        case 'a' -> a;
                        case 'b' -> b;
                        case '$' -> results.get(Integer.parseInt(word.substring(1)));
                        default -> Integer.valueOf(word);
                    })
                    .toArray();
            results.add(body.word(words[0], sources));
        }
        return results.getLast();
    }
}
