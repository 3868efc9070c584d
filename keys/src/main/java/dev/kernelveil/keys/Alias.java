package dev.kernelveil.keys;

/** The shape of the meaningless names that protect gives, which anyone can recognise. */
public final class Alias {
    public static final String PREFIX = "kv";
    public static final String DIGITS = "abcdefghijklmnopqrstuvwxyz234567";
    public static final int LENGTH = 14;

    /** How a file starts that says what each alias stands for. */
    public static final String MAP_MARKER = "kernelveil-map ";

    private Alias() {}

    public static boolean standsAt(String text, int start) {
        return text.startsWith(PREFIX, start)
                && start + LENGTH <= text.length()
                && text.substring(start, start + LENGTH).chars().allMatch(c -> DIGITS.indexOf(c) >= 0);
    }

    public static boolean isOne(String name) {
        return name.length() == LENGTH && standsAt(name, 0);
    }
}
