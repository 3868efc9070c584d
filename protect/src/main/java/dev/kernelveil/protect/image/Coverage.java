package dev.kernelveil.protect.image;

import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.formats.fatbin.Image;
import dev.kernelveil.formats.fatbin.ImageKind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Which GPUs run the protected code, and how. */
public final class Coverage {
    /** Stands for the GPUs that are newer than all known ones. */
    private static final int FUTURE = 990;

    private final Set<List<List<String>>> shapes = new HashSet<>();
    private final SortedSet<Integer> sass = new TreeSet<>();
    private final SortedSet<Integer> jit = new TreeSet<>();
    private final SortedSet<Integer> lost = new TreeSet<>();

    public void add(List<? extends Image> before, List<? extends Image> after) {
        // Thousands of modules have only a handful of shapes.
        if (!shapes.add(List.of(targetsOf(before), targetsOf(after)))) {
            return;
        }
        List<Integer> gpus = new ArrayList<>(Arch.GPUS);
        gpus.add(FUTURE);
        before.forEach(image -> gpus.add(image.arch().number()));
        after.forEach(image -> gpus.add(image.arch().number()));
        for (int gpu : gpus) {
            if (runs(after, ImageKind.CUBIN, gpu)) {
                sass.add(gpu);
            } else if (runs(after, ImageKind.PTX, gpu)) {
                jit.add(gpu);
            } else if (runs(before, ImageKind.CUBIN, gpu) || runs(before, ImageKind.PTX, gpu)) {
                lost.add(gpu);
            }
        }
    }

    public void addAll(Coverage other) {
        sass.addAll(other.sass);
        jit.addAll(other.jit);
        lost.addAll(other.lost);
    }

    private static List<String> targetsOf(List<? extends Image> images) {
        return images.stream().map(Image::describe).toList();
    }

    static boolean runs(List<? extends Image> images, ImageKind kind, int gpu) {
        for (Image image : images) {
            if (image.kind() == kind && image.runsOn(gpu)) {
                return true;
            }
        }
        return false;
    }

    /** The GPUs that run machine code from the file, and never need the driver's compiler. */
    public List<String> sass() {
        return names(sass.stream()
                .filter(gpu -> !jit.contains(gpu) && !lost.contains(gpu))
                .toList());
    }

    /** The GPUs for which the driver compiles some of the PTX, and caches it in the clear. */
    public List<String> jit() {
        return names(jit.stream().filter(gpu -> !lost.contains(gpu)).toList());
    }

    /** The GPUs on which some of the original's code ran, and no longer does. */
    public List<String> lost() {
        return names(List.copyOf(lost));
    }

    private static List<String> names(List<Integer> gpus) {
        return gpus.stream().map(gpu -> gpu == FUTURE ? "newer" : "sm_" + gpu).toList();
    }
}
