package dev.kernelveil.audit;

import java.util.Locale;

/** From the least to the most severe. {@code INFO} states a fact, and fails no gate. */
public enum Severity {
    INFO,
    LOW,
    MEDIUM,
    HIGH;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
