package dev.kernelveil.formats.scan;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Span;
import dev.kernelveil.formats.cubin.Cubin;
import dev.kernelveil.formats.elf.ElfFile;
import dev.kernelveil.formats.fatbin.Fatbin;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds GPU code by its signatures, at any alignment and in any section. */
public final class Carriers {
    private static final Bytes[] SIGNATURES = {
        Fatbin.SIGNATURE, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN, PtxSpan.SIGNATURE, ZstdFrame.SIGNATURE
    };

    /**
     * For each pair of bytes, the signatures that start with it (even bits) or have it as their second and third byte
     * (odd bits). Looking at every other offset then finds them all.
     */
    private static final byte[] PAIRS = new byte[1 << 16];

    private static final int CHUNK = 1 << 16;

    static {
        for (int i = 0; i < SIGNATURES.length; i++) {
            PAIRS[SIGNATURES[i].u16(0)] |= (byte) (1 << (2 * i));
            PAIRS[SIGNATURES[i].u16(1)] |= (byte) (2 << (2 * i));
        }
    }

    private final Bytes bytes;
    private final List<Carrier> found = new ArrayList<>();

    /** Nothing that starts before this offset is looked at again. */
    private long done;

    private Carriers(Bytes bytes) {
        this.bytes = bytes;
    }

    /** In the order of the file. A fatbin that is cut off or damaged is refused, never passed over. */
    public static List<Carrier> in(Bytes bytes) {
        Carriers carriers = new Carriers(bytes);
        carriers.scan();
        return carriers.found;
    }

    private void scan() {
        byte[] chunk = new byte[CHUNK];
        // Small at first, since one carrier often directly follows another.
        int wanted = 64;
        for (long start = 0; start < bytes.size() - 1; ) {
            int count = (int) Math.min(wanted, bytes.size() - start);
            bytes.copyTo(start, chunk, count);
            int before = found.size();
            for (int at = nextPair(chunk, 0, count); at >= 0; at = nextPair(chunk, at + 2, count)) {
                tryAt(start + at, PAIRS[bytes.u16(start + at)]);
                if (found.size() > before) {
                    break;
                }
            }
            start = found.size() > before ? done : start + count;
            wanted = found.size() > before ? 64 : Math.min(CHUNK, wanted * 4);
        }
    }

    private static int nextPair(byte[] chunk, int from, int count) {
        for (int at = from; at + 1 < count; at += 2) {
            if (PAIRS[(chunk[at] & 0xff) | (chunk[at + 1] & 0xff) << 8] != 0) {
                return at;
            }
        }
        return -1;
    }

    private void tryAt(long pair, int candidates) {
        for (int bit = 0; bit < Byte.SIZE; bit++) {
            long start = pair - bit % 2;
            if ((candidates >> bit & 1) != 0 && start >= done && bytes.holdsAt(start, SIGNATURES[bit / 2])) {
                read(bit / 2, start).ifPresent(carrier -> {
                    found.add(carrier);
                    done = carrier.span().end();
                });
            }
        }
    }

    private Optional<Carrier> read(int signature, long start) {
        return switch (signature) {
            case 0 -> fatbinAt(start);
            case 1 -> cubinAt(start);
            case 2 -> PtxSpan.around(bytes, start, done);
            default -> ZstdFrame.packedCubinAt(bytes, start);
        };
    }

    private Optional<Carrier> fatbinAt(long start) {
        Bytes rest = bytes.from(start);
        // Code that makes or checks fatbins holds the signature too, but no entry follows it there.
        if (!Fatbin.hasFirstEntry(rest)) {
            return Optional.empty();
        }
        return BadInputException.naming("fatbin at 0x" + Long.toHexString(start), () -> {
            Fatbin fatbin = Fatbin.read(rest);
            return Optional.of(new Carrier.OfFatbin(Span.of(start, Fatbin.sizeAt(rest)), fatbin));
        });
    }

    private Optional<Carrier> cubinAt(long start) {
        Bytes rest = bytes.from(start);
        if (!Cubin.isCubin(rest)) {
            return Optional.empty();
        }
        return BadInputException.naming("cubin at 0x" + Long.toHexString(start), () -> {
            Bytes cubin = rest.slice(0, Cubin.sizeOf(ElfFile.read(rest)));
            Image.Bare image = new Image.Bare(ImageKind.CUBIN, Cubin.archOf(cubin), cubin);
            return Optional.of(new Carrier.OfImage(Span.of(start, cubin.size()), image));
        });
    }
}
