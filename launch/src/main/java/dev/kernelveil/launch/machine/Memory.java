package dev.kernelveil.launch.machine;

import dev.kernelveil.ptx.Space;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that the blocks of a launch share. The high bits of a generic address number its region, and regions lie so far
 * apart that no 32-bit index leads from one into another.
 */
public final class Memory {
    public static final String SHARED_NAME = "shared memory";
    public static final String LOCAL_NAME = "local memory";

    private static final int REGION_BITS = 40;
    private static final int SHARED = 1;
    private static final int LOCAL = 2;
    private static final int CONSTANT = 3;
    private static final int PARAMETERS = 4;
    private static final int FIRST_ALLOCATED = 5;
    private static final int MOST_REGIONS = 1 << 22;
    private static final long NEAR = 1L << 31;
    private static final long HEAP_BYTES = 8 << 20;
    private static final int MOST_PRINTED = 64 << 20;

    private final StringBuilder printed = new StringBuilder();
    private final Set<Long> onHeap = new HashSet<>();
    private final Region constants;
    private final Region parameters;
    private @Nullable Region[] regions = new Region[64];
    private int count = FIRST_ALLOCATED;
    private long heapBytes;

    public Memory(long constantBytes, long parameterBytes) {
        constants = Region.of("constant memory", window(Space.CONST), constantBytes, false);
        parameters = Region.of("the kernel's parameters", window(Space.PARAM), parameterBytes, false);
        regions[CONSTANT] = constants;
        regions[PARAMETERS] = parameters;
    }

    /** What turns an address in the space into a generic one. */
    public static long window(Space space) {
        long number =
                switch (space) {
                    case SHARED -> SHARED;
                    case LOCAL -> LOCAL;
                    case CONST -> CONSTANT;
                    case PARAM -> PARAMETERS;
                    default -> 0;
                };
        return number << REGION_BITS;
    }

    private static int numberOf(long address) {
        return (int) ((address + (1L << (REGION_BITS - 1))) >>> REGION_BITS);
    }

    public static boolean isIn(long address, Space space) {
        return space == Space.GLOBAL
                ? numberOf(address) >= FIRST_ALLOCATED
                : numberOf(address) == numberOf(window(space));
    }

    public Region constants() {
        return constants;
    }

    public Region parameters() {
        return parameters;
    }

    public StringBuilder printed() {
        return printed;
    }

    public void print(String text) {
        if (printed.length() > MOST_PRINTED) {
            throw new Fault("printf has written more than " + (MOST_PRINTED >> 20) + " MB");
        }
        printed.append(text);
    }

    public Region allocate(String name, long size) {
        Region region = Region.of(name, (long) count << REGION_BITS, size, true);
        if (count == regions.length) {
            regions = Arrays.copyOf(regions, 2 * count);
        }
        regions[count++] = region;
        return region;
    }

    /** Null, as on a GPU, once the heap's default size is used up. No address is given out twice. */
    public long malloc(long size) {
        if (size <= 0 || size > HEAP_BYTES - heapBytes || count == MOST_REGIONS) {
            return 0;
        }
        heapBytes += size;
        long address = allocate("memory from malloc", size).base();
        onHeap.add(address);
        return address;
    }

    public void free(long address) {
        if (onHeap.remove(address)) {
            heapBytes -= Objects.requireNonNull(find(address)).size();
            regions[numberOf(address)] = Region.of("freed memory", address, 0, true);
        } else if (address != 0) {
            throw new Fault("free of 0x%x, which is not a live allocation".formatted(address));
        }
    }

    /** The region nearest to the address, unless that is shared or local memory. */
    public @Nullable Region find(long address) {
        int number = numberOf(address);
        @Nullable Region[] all = regions;
        return number < all.length ? all[number] : null;
    }

    public static Region regionOf(long address, Block block, int thread) {
        Region region = block.memory.find(address);
        if (region != null) {
            return region;
        }
        return switch (numberOf(address)) {
            case SHARED -> block.sharedRegion;
            case LOCAL -> Region.over(LOCAL_NAME, window(Space.LOCAL), block.locals[thread]);
            default -> throw new Fault("out-of-bounds access at 0x%x, where there is no memory".formatted(address));
        };
    }

    /** The bits above {@code size} bytes are undefined. */
    public static long load(Block block, int thread, long address, int size) {
        Region region = regionOf(address, block, thread);
        return region.load(address - region.base(), size);
    }

    public static void store(Block block, int thread, long address, int size, long value) {
        Region region = regionOf(address, block, thread);
        region.store(address - region.base(), size, value);
    }

    /** Whether index and bytes can be added up in words, as ints, without wrapping round into an array. */
    private static boolean isPlain(int index, boolean unsigned, long bytes) {
        return (!unsigned || index >= 0) && ((bytes + NEAR) & ~(2 * NEAR - Integer.BYTES)) == 0;
    }

    private static long addressOf(Region region, int index, boolean unsigned, long bytes) {
        return region.base() + bytes + Integer.BYTES * (unsigned ? Integer.toUnsignedLong(index) : index);
    }

    /** The word that lies so many bytes behind an element of a region of whole words. */
    public static int loadElement(Region region, Block block, int thread, int index, boolean unsigned, long bytes) {
        try {
            if (isPlain(index, unsigned, bytes)) {
                return region.words()[index + (int) (bytes >> 2)];
            }
        } catch (ArrayIndexOutOfBoundsException _) {
            // Reported below.
        }
        return (int) load(block, thread, addressOf(region, index, unsigned, bytes), Integer.BYTES);
    }

    public static void storeElement(
            Region region, Block block, int thread, int index, boolean unsigned, long bytes, int value) {
        try {
            if (isPlain(index, unsigned, bytes)) {
                region.words()[index + (int) (bytes >> 2)] = value;
                return;
            }
        } catch (ArrayIndexOutOfBoundsException _) {
            // Reported below.
        }
        store(block, thread, addressOf(region, index, unsigned, bytes), Integer.BYTES, value);
    }

    /** The rotation makes a misaligned offset a huge one, so that one comparison checks both. */
    private static boolean isWithin(int[] words, long offset, int size) {
        return Long.compareUnsigned(
                        Long.rotateRight(offset, Integer.numberOfTrailingZeros(size)), 4L * words.length / size)
                < 0;
    }

    public static long loadNear(int[] words, long base, Block block, int thread, long address, int size) {
        long offset = address - base;
        return isWithin(words, offset, size)
                ? Words.get(words, (int) (offset >> 2), (int) offset, size)
                : load(block, thread, address, size);
    }

    /** For whole words only. */
    public static void storeNear(int[] words, long base, Block block, int thread, long address, int size, long value) {
        long offset = address - base;
        if (isWithin(words, offset, size)) {
            Words.put(words, (int) (offset >> 2), (int) offset, size, value);
        } else {
            store(block, thread, address, size, value);
        }
    }
}
