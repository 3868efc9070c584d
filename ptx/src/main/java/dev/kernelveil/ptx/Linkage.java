package dev.kernelveil.ptx;

/** Which other modules see a name. */
public enum Linkage {
    /** No linking directive: this module alone. */
    INTERNAL,
    EXTERN,
    VISIBLE,
    WEAK,
    COMMON
}
