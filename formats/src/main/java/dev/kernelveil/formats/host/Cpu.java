package dev.kernelveil.formats.host;

/** A processor, with the calling convention that its system uses. */
public enum Cpu {
    X86_64,
    X86_64_WINDOWS,
    AARCH64
}
