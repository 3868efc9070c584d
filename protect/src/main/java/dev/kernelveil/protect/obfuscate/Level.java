package dev.kernelveil.protect.obfuscate;

import dev.kernelveil.formats.BadInputException;
import java.util.Arrays;
import java.util.Locale;

/** How hard a function is made to read. */
public enum Level {
    NONE,
    LIGHT,
    STRONG,
    VM;

    public static Level parse(String text) {
        return Arrays.stream(values())
                .filter(level -> level.toString().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(
                        () -> new BadInputException("'" + text + "' is not a level; use none, light, strong or vm"));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
