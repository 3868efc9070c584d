package dev.kernelveil.audit.secrets;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.LongMap;
import dev.kernelveil.ptx.Immediate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** The published constants of ciphers, hashes and random number generators, as 32-bit words. */
public final class KnownConstants {
    /** Random number generators are known only so that their constants do not count as keys. */
    private static final String GENERATOR = "";

    private static final String TEA = "TEA or XTEA";
    private static final String ROOTS = "SHA-2 or BLAKE2";
    private static final int GOLDEN_RATIO = 0x9e3779b9;
    private static final int PHILOX_MULTIPLIER = 0xd2511f53;
    private static final int FEWEST_IN_TABLE = 4;
    private static final int FEWEST_IN_CODE = 2;

    private static final List<String> ALGORITHMS = new ArrayList<>();
    private static final LongMap WORDS = new LongMap();

    static {
        addAes();
        int[] primes = IntStream.range(2, 410).filter(KnownConstants::isPrime).toArray();
        add(
                "SHA-2",
                Arrays.stream(primes).map(prime -> fraction(Math.cbrt(prime))).toArray());
        add(
                ROOTS,
                Arrays.stream(primes, 0, 8)
                        .map(prime -> fraction(Math.sqrt(prime)))
                        .toArray());
        add("SHA-1", 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6);
        add(
                "MD5",
                IntStream.rangeClosed(1, 64)
                        .map(i -> fraction(Math.abs(StrictMath.sin(i))))
                        .toArray());
        add("MD5 or SHA-1", 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0);
        add("SHA-3", 0x8000808b, 0x8000800a, 0x80008081, 0x80008009, 0x8000000a, 0x80008008);
        addBytes("ChaCha or Salsa20", Bytes.of("expand 32-byte kexpand 16-byte k"));
        addBytes("DES", Bytes.of("\16\4\15\1\2\17\13\10\3\12\6\14\5\11\0\7"));
        add(TEA, IntStream.rangeClosed(1, 64).map(round -> round * GOLDEN_RATIO).toArray());
        add("Blowfish", 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xd1310ba6, 0x98dfb5ac, 0x2ffd72db, 0xd01adfb7);
        add("SM4", 0xa3b1bac6, 0x56aa3350, 0x677d9197, 0xb27022dc);
        add("CRC-32", crcTable(0xedb88320));
        add("CRC-32C", crcTable(0x82f63b78));
        add("MurmurHash3", 0xcc9e2d51, 0x1b873593, 0xe6546b64, 0x85ebca6b, 0xc2b2ae35, 0xff51afd7, 0xc4ceb9fe);
        add("xxHash", 0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f, 0x165667b1);
        add("FNV", 0x811c9dc5, 0x01000193, 0xcbf29ce4, 0x84222325);
        // Philox, Threefry and SplitMix.
        add(GENERATOR, PHILOX_MULTIPLIER, 0xcd9e8d57, 0x1bd11bda, 0xbf58476d, 0x94d049bb);
        // The Mersenne Twister, and the seeding of XORWOW that curand_init puts into every caller.
        add(GENERATOR, 0x9908b0df, 0x9d2c5680, 0xaad26b49, 0xf7dcefdd, 123456789, 362436069, 521288629, 88675123);
        add(
                GENERATOR,
                IntStream.rangeClosed(2, 16).map(round -> round * 0xbb67ae85).toArray());
    }

    private KnownConstants() {}

    private static boolean isPrime(int number) {
        for (int divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) {
                return false;
            }
        }
        return true;
    }

    private static int fraction(double number) {
        return (int) (long) (number % 1 * 0x1p32);
    }

    private static int[] crcTable(int polynomial) {
        int[] table = new int[255];
        for (int i = 0; i < table.length; i++) {
            table[i] = i + 1;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                table[i] = table[i] >>> 1 ^ (polynomial & -(table[i] & 1));
            }
        }
        return table;
    }

    /** The S-box, its inverse, and the start of the tables that merge them with MixColumns. */
    private static void addAes() {
        byte[] box = new byte[256];
        byte[] inverse = new byte[256];
        box[0] = 0x63;
        // 3 generates the field's non-zero elements, and 0xf6 is its inverse.
        for (int i = 0, element = 1, reciprocal = 1; i < 255; i++) {
            int spread = reciprocal ^ reciprocal << 1 ^ reciprocal << 2 ^ reciprocal << 3 ^ reciprocal << 4;
            box[element] = (byte) (spread ^ spread >> 8 ^ 0x63);
            inverse[box[element] & 0xff] = (byte) element;
            element = times(element, 3);
            reciprocal = times(reciprocal, 0xf6);
        }
        addBytes("AES", Bytes.of(box));
        addBytes("AES", Bytes.of(inverse));
        for (int i = 0; i < 8; i++) {
            int forward = column(box[i] & 0xff, 2, 1, 1, 3);
            int backward = column(inverse[i] & 0xff, 14, 9, 13, 11);
            for (int turn = 0; turn < Integer.SIZE; turn += Byte.SIZE) {
                add("AES", Integer.rotateLeft(forward, turn), Integer.rotateLeft(backward, turn));
            }
        }
    }

    private static int column(int value, int... factors) {
        int word = 0;
        for (int factor : factors) {
            word = word << Byte.SIZE | times(value, factor);
        }
        return word;
    }

    private static int times(int value, int factor) {
        int product = 0;
        for (int shifted = value, rest = factor; rest != 0; rest >>= 1) {
            product ^= shifted & -(rest & 1);
            shifted = shifted << 1 ^ (0x11b & -(shifted >> 7));
        }
        return product;
    }

    private static void addBytes(String algorithm, Bytes bytes) {
        for (long at = 0; at < bytes.size(); at += Integer.BYTES) {
            add(algorithm, bytes.i32(at));
        }
    }

    /** A compiler may subtract the negative, and a table may be in the other byte order. */
    private static void add(String algorithm, int... words) {
        if (!ALGORITHMS.contains(algorithm)) {
            ALGORITHMS.add(algorithm);
        }
        int index = ALGORITHMS.indexOf(algorithm);
        for (int word : words) {
            for (int form : new int[] {word, -word, Integer.reverseBytes(word)}) {
                WORDS.putIfAbsent(form, (long) index << Integer.SIZE | Integer.toUnsignedLong(word));
            }
        }
    }

    /** A 64-bit constant is known by either half. */
    public static boolean contains(long value) {
        int low = (int) value;
        int high = (int) (value >>> Integer.SIZE);
        return WORDS.contains(low) || WORDS.contains(high);
    }

    public static SortedSet<String> algorithmsInTable(Bytes table) {
        Set<Long> matches = new HashSet<>();
        int narrowed = 0;
        for (long at = 0; table.has(at, Integer.BYTES); at += Integer.BYTES) {
            match(table.i32(at), matches);
            // Tables of bytes are often widened to words for the GPU's sake.
            narrowed = narrowed >>> Byte.SIZE | table.i32(at) << 24;
            if (at % 16 == 12 && table.i32(at) >>> Byte.SIZE == 0) {
                match(narrowed, matches);
            }
        }
        return algorithms(matches, FEWEST_IN_TABLE);
    }

    public static SortedSet<String> algorithmsInCode(List<Immediate> immediates) {
        Set<Long> matches = new HashSet<>();
        boolean philox = false;
        for (Immediate immediate : immediates) {
            match((int) immediate.value(), matches);
            match((int) (immediate.value() >>> Integer.SIZE), matches);
            philox |= (int) immediate.value() == PHILOX_MULTIPLIER;
        }
        SortedSet<String> algorithms = algorithms(matches, FEWEST_IN_CODE);
        if (philox) {
            // Its key schedule adds multiples of the golden ratio and of the root of three, as these do.
            algorithms.removeAll(Set.of(TEA, ROOTS));
        }
        return algorithms;
    }

    private static void match(int word, Set<Long> matches) {
        long known = WORDS.get(word);
        if (known != LongMap.ABSENT) {
            matches.add(known);
        }
    }

    private static SortedSet<String> algorithms(Set<Long> matches, int fewest) {
        SortedSet<String> found = new TreeSet<>();
        int[] counts = new int[ALGORITHMS.size()];
        for (long match : matches) {
            int index = (int) (match >>> Integer.SIZE);
            if (++counts[index] == fewest && !ALGORITHMS.get(index).equals(GENERATOR)) {
                found.add(ALGORITHMS.get(index));
            }
        }
        return found;
    }
}
