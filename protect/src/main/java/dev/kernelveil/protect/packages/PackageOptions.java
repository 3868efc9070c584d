package dev.kernelveil.protect.packages;

import java.util.List;

/**
 * The choices that only a package has. A glob matches a file's path in the package, or its name.
 *
 * @param accept files that may ship with GPU code that cannot be sealed; what can be protected in them still is
 * @param exclude files that keep their bytes, whatever they hold
 */
public record PackageOptions(List<String> accept, List<String> exclude) {
    public static final PackageOptions NONE = new PackageOptions(List.of(), List.of());

    public PackageOptions {
        accept = List.copyOf(accept);
        exclude = List.copyOf(exclude);
    }

    boolean accepts(PackagedFile file) {
        return accept.stream().anyMatch(file::matches);
    }

    public boolean excludes(PackagedFile file) {
        return exclude.stream().anyMatch(file::matches);
    }
}
