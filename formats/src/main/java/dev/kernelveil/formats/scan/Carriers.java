package dev.kernelveil.formats.scan;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.Limits;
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
    static final List<Bytes> SIGNATURES =
            List.of(Fatbin.SIGNATURE, ElfFile.MAGIC_64_BIT_LITTLE_ENDIAN, PtxSpan.SIGNATURE, ZstdFrame.SIGNATURE);

    private Carriers() {}

    /** In the order of the file. A fatbin that is cut off or damaged is refused, never passed over. */
    public static List<Carrier> in(Bytes bytes) {
        List<Carrier> found = new ArrayList<>();
        Limits limits = new Limits(bytes);
        new Signatures(SIGNATURES).search(bytes, (signature, start) -> {
            at(bytes, signature, start, endOfLast(found), limits).ifPresent(carrier -> {
                found.add(carrier);
                if (carrier instanceof Carrier.Packed packed) {
                    limits.count(packed.size());
                }
                carrier.images().forEach(image -> limits.count(image.size()));
            });
            limits.requireFewMisread();
            return endOfLast(found);
        });
        return found;
    }

    private static long endOfLast(List<Carrier> found) {
        return found.isEmpty() ? 0 : found.getLast().span().end();
    }

    /** The carrier to which one of {@link #SIGNATURES} at {@code start} belongs. It begins no earlier than {@code limit}. */
    static Optional<Carrier> at(Bytes bytes, int signature, long start, long limit, Limits limits) {
        return switch (signature) {
            case 0 -> fatbinAt(bytes, start);
            case 1 -> cubinAt(bytes, start);
            case 2 -> PtxSpan.around(bytes, start, limit, limits);
            default -> ZstdFrame.at(bytes, start, limits).flatMap(ZstdFrame::asPackedCubin);
        };
    }

    private static Optional<Carrier> fatbinAt(Bytes bytes, long start) {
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

    private static Optional<Carrier> cubinAt(Bytes bytes, long start) {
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
