package dev.kernelveil.protect.image;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.FatbinEntry;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import dev.kernelveil.protect.binary.GpuModule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What --ptx and --arch make of a module: the images that stay, and the SASS that has to be compiled. */
public record Selection(boolean dropPtx, List<Arch> archs) {
    /** SASS for {@code arch}, to be made from the PTX entry at {@code source}. */
    public record Addition(Arch arch, int source) {}

    void requireCodeForEach(List<GpuModule> modules) {
        for (Arch arch : archs) {
            if (modules.stream()
                    .flatMap(module -> module.carrier().images().stream())
                    .noneMatch(image -> image.runsOn(arch.number()))) {
                throw new BadInputException(
                        "has no code that " + arch + " can run, neither SASS nor PTX; add it with nvcc -gencode");
            }
        }
    }

    public boolean keeps(Image image, GpuModule module) {
        List<? extends Image> all = module.carrier().images();
        return switch (image.kind()) {
            case CUBIN -> archs.isEmpty() || archs.stream().anyMatch(arch -> isChosenBy(arch.number(), image, all));
            // Without SASS beside it, code that is loaded by its address has nothing else to run.
            case PTX, LTO ->
                !dropPtx || (!module.canGrow() && all.stream().noneMatch(other -> other.kind() == ImageKind.CUBIN));
            case UNKNOWN -> true;
        };
    }

    /** The driver takes the newest cubin that the GPU can run. */
    private static boolean isChosenBy(int gpu, Image cubin, List<? extends Image> all) {
        return cubin.runsOn(gpu)
                && all.stream()
                        .noneMatch(other -> other.kind() == ImageKind.CUBIN
                                && other.runsOn(gpu)
                                && other.arch().number() > cubin.arch().number());
    }

    /** Unlinked modules get none: the driver uses their cubins only to link them anew. */
    public List<Addition> additions(GpuModule module, List<FatbinEntry> entries) {
        List<Addition> additions = new ArrayList<>();
        for (Arch arch : module.canGrow() ? archs : List.<Arch>of()) {
            boolean covered = Coverage.runs(entries, ImageKind.CUBIN, arch.number())
                    || additions.stream().anyMatch(addition -> addition.arch.sassRunsOn(arch.number()));
            Optional<FatbinEntry> ptx = entries.stream()
                    .filter(entry -> entry.kind() == ImageKind.PTX && entry.runsOn(arch.number()))
                    .max(Comparator.comparing(FatbinEntry::arch));
            if (!covered && ptx.isPresent()) {
                if (module.separate()) {
                    throw new BadInputException(
                            "has no SASS for " + arch
                                    + ", and relocatable device code needs the device linker for that; add it with nvcc -gencode");
                }
                String suffix = arch.suffix().isEmpty() ? ptx.get().arch().suffix() : arch.suffix();
                additions.add(new Addition(new Arch(arch.number(), suffix), entries.indexOf(ptx.get())));
            }
        }
        return additions;
    }
}
