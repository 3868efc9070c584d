package dev.kernelveil.keys;

/** The shape of the meaningless names that protect gives, which anyone can recognise. */
public final class Alias {
    public static final String PREFIX = "kv";
    public static final String DIGITS = "abcdefghijklmnopqrstuvwxyz234567";
    public static final int LENGTH = 14;

    /** An alias that replaces a text is cut to that length, but no further than to this. */
    public static final int SHORTEST = 6;

    /** How a file starts that says what each alias stands for. */
    public static final String MAP_MARKER = "kernelveil-map ";

    private Alias() {}

    /** Where an alias that starts at {@code start} would end. */
    public static int endAt(String text, int start) {
        int end = start;
        int limit = text.startsWith(PREFIX, start) ? Math.min(text.length(), start + LENGTH) : start;
        while (end < limit && DIGITS.indexOf(text.charAt(end)) >= 0) {
            end++;
        }
        return end;
    }

    public static boolean isOne(String name) {
        return name.length() == LENGTH && endAt(name, 0) == LENGTH;
    }

    public static boolean isStandIn(String text) {
        return text.length() >= SHORTEST && endAt(text, 0) == text.length();
    }
}
