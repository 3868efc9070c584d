package dev.kernelveil.ptx;

/**
 * A module-level name.
 *
 * @param defined false for a name that is only declared. An {@code .extern .shared} array counts as defined, since
 *     nothing outside the module knows its name
 * @param size the bytes of a variable, or 0
 * @param align the declared alignment of a variable, else that of its type; 0 for a function
 */
public record PtxSymbol(String name, Kind kind, boolean defined, boolean managed, long size, int align) {
    public enum Kind {
        KERNEL,
        FUNCTION,
        GLOBAL,
        CONSTANT,
        SHARED,
        LOCAL,
        TEXTURE,
        SURFACE,
        SAMPLER
    }
}
