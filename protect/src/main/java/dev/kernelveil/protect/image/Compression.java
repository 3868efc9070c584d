package dev.kernelveil.protect.image;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.fatbin.Codec.Effort;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.protect.binary.GpuModule;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Chooses each image's codec and level. The driver is never handed a codec that the original did not ask of it. */
final class Compression {
    /** The share by which the images may make the whole file grow, before a slower level is tried. */
    private static final double TOLERATED_GROWTH = 0.35;

    /**
     * Fitting an image back into a slot that NVIDIA packed takes the slowest level, at a few MB a second. By default
     * that is spent only on files with at most this much such code.
     */
    private static final long REFIT_BUDGET = 24 << 20;

    /** With more code than this, compressing is most of the wait, and the fastest level is used. */
    private static final long MUCH_CODE = 256 << 20;

    private final boolean best;
    private final Effort first;
    private final Set<Codec> used = EnumSet.noneOf(Codec.class);
    private final Set<Codec> usedForCubins = EnumSet.noneOf(Codec.class);
    private final boolean refits;
    private final double toleratedRatio;

    Compression(List<GpuModule> modules, long fileSize, boolean best) {
        this.best = best;
        long inSlots = 0;
        long growing = 1;
        long code = 0;
        for (GpuModule module : modules) {
            for (Image image : module.carrier().images()) {
                used.add(image.codec());
                usedForCubins.add(image.kind() == ImageKind.CUBIN ? image.codec() : Codec.NONE);
                growing += module.canGrow() ? image.storedSize() : 0;
                code += image.size();
                inSlots += module.canGrow() || image.codec() == Codec.NONE ? 0 : image.size();
            }
        }
        toleratedRatio = best ? 1 : 1 + TOLERATED_GROWTH * fileSize / growing;
        first = code > MUCH_CODE ? Effort.FASTEST : Effort.FAST;
        refits = best || inSlots <= REFIT_BUDGET;
    }

    /** Images with debug data are always worth it: they leak the most, and shrink enough to fit at once. */
    boolean isWorthRefitting(GpuModule module) {
        return refits
                || module.carrier().images().stream().allMatch(image -> image.codec() == Codec.NONE)
                || module.carrier().images().stream().anyMatch(ModuleRewriter::hasDebugData);
    }

    /**
     * A driver reads PTX only if no cubin suits, so zstd in PTX alone proves nothing about the drivers that the cubins
     * run on, unless they need CUDA 13 anyway.
     */
    private Codec codecFor(FatbinEntry entry, OpenImage image) {
        if (entry.codec() != Codec.NONE || entry.kind().isOpaque()) {
            return entry.codec();
        }
        boolean newDriver = image instanceof OpenImage.OfCubin cubin
                && cubin.editor().cubin().needsCuda13();
        if (usedForCubins.contains(Codec.ZSTD) || (newDriver && used.contains(Codec.ZSTD))) {
            return used.contains(Codec.LZ4) && !newDriver ? Codec.LZ4 : Codec.ZSTD;
        }
        return used.contains(Codec.LZ4) ? Codec.LZ4 : Codec.NONE;
    }

    /** For an image that may take more room than before. */
    FatbinEntry compress(FatbinEntry original, OpenImage image, Bytes content) {
        Codec codec = codecFor(original, image);
        if (original.codec() == Codec.NONE) {
            return original.withContent(content, codec, best ? Effort.BEST : first);
        }
        List<Effort> efforts = best ? List.of(Effort.MEDIUM, Effort.HIGH, Effort.BEST) : List.of(first, Effort.MEDIUM);
        FatbinEntry entry = original;
        for (Effort effort : efforts) {
            entry = original.withContent(content, codec, effort);
            if (entry.storedSize() <= original.storedSize() * toleratedRatio) {
                break;
            }
        }
        return entry;
    }
}
