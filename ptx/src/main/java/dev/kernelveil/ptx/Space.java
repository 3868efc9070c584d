package dev.kernelveil.ptx;

/** The state space of a variable. */
public enum Space {
    REG,
    SREG,
    PARAM,
    LOCAL,
    SHARED,
    GLOBAL,
    CONST,
    TEX
}
