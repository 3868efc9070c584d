package dev.kernelveil.protect;

import dev.kernelveil.formats.fatbin.Arch;
import dev.kernelveil.protect.obfuscate.Plan;
import dev.kernelveil.protect.packages.PackageOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The choices of {@code kernelveil protect}. Start from {@link #DEFAULTS}.
 *
 * @param keep globs for names that stay, mangled or demangled
 * @param usedBy files or folders, besides those next to the input, whose use of a name keeps it
 * @param archs the GPUs to carry SASS for; empty for those that the input has
 * @param ptxas compiles the SASS that {@code archs} asks for and the input lacks, and that of obfuscated PTX
 */
public record ProtectOptions(
        List<String> keep,
        List<Path> usedBy,
        boolean dropPtx,
        List<Arch> archs,
        boolean bestCompression,
        boolean seal,
        Optional<Path> map,
        Optional<Path> debugFile,
        Optional<Path> ptxas,
        PackageOptions packages,
        Plan obfuscation) {
    public static final ProtectOptions DEFAULTS = new ProtectOptions(
            List.of(),
            List.of(),
            false,
            List.of(),
            false,
            true,
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            PackageOptions.NONE,
            Plan.NONE);

    public ProtectOptions {
        keep = keep.stream().distinct().sorted().toList();
        usedBy = List.copyOf(usedBy);
        archs = archs.stream().distinct().sorted().toList();
    }

    public ProtectOptions keeping(List<String> globs) {
        return new ProtectOptions(
                globs, usedBy, dropPtx, archs, bestCompression, seal, map, debugFile, ptxas, packages, obfuscation);
    }

    public ProtectOptions obfuscating(Plan plan, Optional<Path> assembler) {
        return new ProtectOptions(
                keep, usedBy, dropPtx, archs, bestCompression, seal, map, debugFile, assembler, packages, plan);
    }

    public ProtectOptions forPackage(PackageOptions choices) {
        return new ProtectOptions(
                keep, usedBy, dropPtx, archs, bestCompression, seal, map, debugFile, ptxas, choices, obfuscation);
    }

    /** The choices that shape the images. Where files are read from or written to is not among them. */
    String fingerprint() {
        return List.of(keep, dropPtx, archs, bestCompression, seal)
                + (obfuscation.isIdle() ? "" : obfuscation.encode());
    }
}
