package dev.kernelveil.formats;

/** One field of a binary {@link Layout}: an unsigned little-endian number, or a run of bytes. */
public record Field(int offset, int size) {}
