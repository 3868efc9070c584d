package dev.kernelveil.ptx;

/**
 * A module-level byte array that holds NUL-terminated printable text.
 *
 * @param onlyAssertPlace whether its address provably goes nowhere but into the file or function argument of
 *     {@code __assertfail}, so that changing the text changes only that message
 */
public record PtxText(String variable, String text, boolean onlyAssertPlace) {}
